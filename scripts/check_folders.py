"""Checks that each folder includes only those before it, and that public headers stay clean."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORE = ["base", "backend", "core", "autograd", "ops", "linalg", "backprop", "ranks", "nn"]
LIBRARY = [*CORE, "sparse", "layers", "data", "io", "datasets", "train", "pipeline"]
PROGRAMS = ["cli", "examples", "benchmarks"]
ORDER = [*LIBRARY, *PROGRAMS, "tests"]
UMBRELLA = "train/include/gnn/gnn.h"
# The command line reads and writes files as the library does, and these are no promise to users.
SHARED_WITH_CLI = {
    "gnn/src/base/config.h",
    "gnn/src/base/names.h",
    "gnn/src/base/text.h",
    "io/src/file.h",
}
PUBLIC_HEADERS = {
    str(header.relative_to(folder)): str(header.relative_to(ROOT))
    for folder in ROOT.glob("*/include")
    for header in folder.rglob("*.h")
}
INCLUDE = re.compile(r'^#include ([<"])(.+)[>"]', re.MULTILINE)


def folder_of(path: str) -> str:
    """Takes a path from the root, or the name of a public header."""
    parts = PUBLIC_HEADERS.get(path, path).split("/")
    if parts[0] != "gnn":
        return parts[0]
    return parts[{"include": 3, "src": 2}[parts[1]]]


def faults_of(path: str) -> Iterator[str]:
    folder = folder_of(path)
    is_public = "/include/" in path
    for bracket, name in INCLUDE.findall((ROOT / path).read_text()):
        is_private = bracket == '"'
        if not is_private and not name.startswith("gnn/"):
            if is_public and not re.fullmatch("[a-z_]+", name):
                yield f"a public header may not include {name}"
            continue
        if is_private and "/" not in name:  # a header in the same folder
            continue
        if path == UMBRELLA or (folder == "cli" and name in SHARED_WITH_CLI):
            continue
        other = folder_of(name)
        if ORDER.index(other) > ORDER.index(folder) or (folder, other) == ("data", "layers"):
            yield f"{folder} may not include {name}"
        elif is_private and other in LIBRARY and (is_public or folder in PROGRAMS):
            yield f"{name} is private to the library"
    if is_public and path != UMBRELLA:
        name = path.split("/include/")[1]
        if f"<{name}>" not in (ROOT / UMBRELLA).read_text():
            yield f"{UMBRELLA} does not include it"


def main() -> int:
    paths = [
        str(path.relative_to(ROOT))
        for folder in ["gnn", *ORDER[len(CORE) :]]
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in {".h", ".cpp", ".cu", ".cuh"}
    ]
    faults = [f"{path}: {fault}" for path in paths for fault in faults_of(path)]
    print("\n".join(faults) or f"folder order: {len(paths)} files are in order")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
