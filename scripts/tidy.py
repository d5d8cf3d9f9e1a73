"""Runs clang-tidy on the sources of build/, or on those changed since the commit given."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
# clang-tidy cannot parse CUDA 13, so kernels are read through the emulated GPU's wrappers.
WRAPPERS = BUILD / "emulated"
# One instruction set stands for all that Highway compiles.
ONE_TARGET = "-DHWY_COMPILE_ONLY_STATIC"


def original(source: Path) -> str:
    if source.is_relative_to(WRAPPERS):
        return str(source.relative_to(WRAPPERS).with_suffix(""))
    return str(source.relative_to(ROOT))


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
    sources = sorted({Path(c["file"]).resolve() for c in commands if c["file"].endswith(".cpp")})
    if len(sys.argv) > 1:
        diff = ["git", "diff", "--name-only", sys.argv[1]]
        changed = subprocess.check_output(diff, cwd=ROOT, text=True).splitlines()
        sources = [source for source in sources if original(source) in changed]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(precompile, [c for c in commands if c["file"].endswith("pch.hxx.cxx")]))
        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: {len(sources)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
