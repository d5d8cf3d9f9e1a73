"""Checks what each folder includes, and that each source is listed in a CMakeLists.txt.

The linker checks the same order for symbols: see cmake/targets.cmake.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The subfolders of gnn/.
CORE = [
    "base",
    "backend",
    "core",
    "autograd",
    "ops",
    "indexing",
    "linalg",
    "backprop",
    "ranks",
    "nn",
]
LIBRARY = [
    "sparse",
    "layers",
    "data",
    "io",
    "datasets",
    "distributed",
    "train",
    "importer",
    "pipeline",
]
PROGRAMS = ["cli", "bindings", "examples", "benchmarks"]
ORDER = [*CORE, *LIBRARY, "include", *PROGRAMS, "tests"]
UMBRELLA = "include/gnn/gnn.h"
C_HEADER = "bindings/include/gnn/c_api.h"
PUBLIC_HEADERS = {
    str(header.relative_to(folder)): str(header.relative_to(ROOT))
    for folder in [ROOT / "include", *ROOT.glob("*/include")]
    for header in folder.rglob("*.h")
}
INCLUDE = re.compile(r'^#include ([<"])(.+)[>"]', re.MULTILINE)


def folder_of(path: str) -> str:
    parts = path.split("/")
    if parts[0] != "gnn":
        return parts[0]
    return parts[3] if parts[1] == "include" else parts[2]


def fault_in_including(path: str, header: str) -> str | None:
    """Both are paths from the root."""
    folder, other = folder_of(path), folder_of(header)
    if ORDER.index(other) > ORDER.index(folder) or (folder, other) == ("data", "layers"):
        return f"{folder} may not include {header}"
    if header in PUBLIC_HEADERS.values() or other in PROGRAMS or folder == "tests":
        return None
    if path in PUBLIC_HEADERS.values() or folder in PROGRAMS:
        return f"{header} is not public"
    is_own_source = path.startswith(f"{header.split('/')[0]}/src/")
    if "/internal/" not in header and not is_own_source:
        return f"{header} is private; other folders and internal/ may include only internal/"
    return None


def faults_of_includes(path: str) -> Iterator[str]:
    for bracket, name in INCLUDE.findall((ROOT / path).read_text()):
        if name in PUBLIC_HEADERS or (bracket == '"' and "/" in name):
            header = PUBLIC_HEADERS.get(name, name)
            if name.startswith("../"):
                header = str((ROOT / path).parent.joinpath(name).resolve().relative_to(ROOT))
            if fault := fault_in_including(path, header):
                yield fault
        elif path in PUBLIC_HEADERS.values() and not re.fullmatch("[a-z_]+", name):
            yield f"a public header may not include {name}"


def is_listed(source: Path) -> bool:
    lists = [folder / "CMakeLists.txt" for folder in source.parents]
    words = re.split(r"[\s()]+", next(file for file in lists if file.exists()).read_text())
    names = {str(source.relative_to(folder)) for folder in source.parents} | {source.stem}
    return not names.isdisjoint(words)


def faults_of(path: str) -> Iterator[str]:
    if path == C_HEADER:
        return
    yield from faults_of_includes(path)
    if path.endswith((".cpp", ".cu")) and not is_listed(ROOT / path):
        yield "its CMakeLists.txt does not list it"
    if (
        "/include/" in path
        and f"<{path.split('/include/')[1]}>" not in (ROOT / UMBRELLA).read_text()
    ):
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
