"""Compiles each source that build/ has in a unity group by itself, with no code generated.

In a group, a file can lean on what its neighbours include or define. This finds those that do, and
so shows that -DGNN_UNITY_BUILD=OFF compiles. A commit narrows it to what has changed since.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from changed import changed_since

ROOT = Path(__file__).resolve().parents[1]


def lone_commands() -> Iterator[list[str]]:
    changed = changed_since(sys.argv[1]) if len(sys.argv) > 1 else None
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        if Path(entry["file"]).parent.name != "Unity":
            continue
        words = shlex.split(entry["command"])
        for source in re.findall(r'#include "(.+)"', Path(entry["file"]).read_text()):
            if changed is None or str(Path(source).relative_to(ROOT)) in changed:
                yield [*words[: words.index("-o")], "-fsyntax-only", source]


def passes(command: list[str]) -> bool:
    return subprocess.call(command, cwd=ROOT / "build") == 0


def main() -> int:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, lone_commands()))
    print(f"compiled alone: {len(results)} files, {results.count(False)} with errors")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
