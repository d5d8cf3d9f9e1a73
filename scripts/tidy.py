"""Runs clang-tidy on the sources of build/, or on those changed since the commit given."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from changed import changed_since

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
# One instruction set stands for all that Highway compiles.
ONE_TARGET = "-DHWY_COMPILE_ONLY_STATIC"


def originals(source: Path) -> set[str]:
    """The project's files that a source stands for. The build generates some that include them."""
    if not source.is_relative_to(BUILD):
        return {str(source.relative_to(ROOT))}
    included = re.findall(r'#include "(.+)"', source.read_text())
    return {str((ROOT / name).resolve().relative_to(ROOT)) for name in included}


def precompile(command: dict[str, str]) -> None:
    """Puts clang's form of a precompiled header beside GCC's, where clang-tidy finds it."""
    words = shlex.split(command["command"])
    header = command["file"].removesuffix(".cxx")
    flags = [*words[1 : words.index("-Winvalid-pch")], ONE_TARGET, "-fpch-instantiate-templates"]
    clang = ["clang++-22", *flags, "-w", "-xc++-header", header, "-o", f"{header}.pch"]
    subprocess.run(clang, check=True)


def passes(source: Path) -> bool:
    flags = [f"--extra-arg={ONE_TARGET}", "--extra-arg=-Wno-ignored-gch"]
    command = ["clang-tidy-22", f"-p={BUILD}", "--quiet", *flags]
    result = subprocess.run([*command, str(source)], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    # clang-tidy cannot parse CUDA 13, so kernels are read through the emulated GPU's wrappers.
    files = {Path(c["file"]).resolve() for c in commands}
    sources = sorted(file for file in files if file.name.endswith((".cpp", "_cxx.cxx")))
    if len(sys.argv) > 1:
        changed = changed_since(sys.argv[1])
        sources = [source for source in sources if originals(source) & changed]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(precompile, [c for c in commands if c["file"].endswith("pch.hxx.cxx")]))
        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: {len(sources)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
