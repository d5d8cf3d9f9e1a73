"""Compiles the C++ blocks of README.md and docs/*.md, without linking them.

docs/writing-an-op.md says how a block gets its context. Given a folder, this leaves the extracted
files there, so that the programs among them can be built and run.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(
    r"^(?: *<!-- context: (?P<context>[^\n]*) -->\n+)? *```(?:cpp|c\+\+)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
FILE_NAME = re.compile(r"// ([\w/]+\.(?:h|cpp|cu))\n")
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
# A fragment often ends by naming a result that the reader is to go on with.
FLAGS = ["-std=c++20", "-fsyntax-only", "-fopenmp", "-DGNN_WITH_CUDA=1", "-Wall", "-Wno-unused"]


@dataclass
class Block:
    page: Path
    line: int
    context: str
    code: str

    @property
    def is_program(self) -> bool:
        return "int main(" in self.code

    @property
    def file(self) -> str | None:
        """None for a fragment."""
        if named := FILE_NAME.match(self.code):
            return named[1]
        return f"{self.page.stem}_{self.line}.cpp" if self.is_program else None

    def placed(self, code: str) -> str:
        """Makes the compiler's messages point into the page."""
        return f'#line {self.line} "{self.page}"\n{code}'

    def as_method(self, name: str) -> str:
        """A layer's method can also hold what a model's members say, such as add<>()."""
        includes = "".join(f"{line}\n" for line in INCLUDE.findall(self.code))
        return (
            f"{includes}namespace manual {{ struct {name} : gnn::MessagePassing {{ void run() {{\n"
            f"{self.context} {{\n{self.placed(INCLUDE.sub('', self.code))}}} }} }}; }}\n"
        )


def read_blocks() -> Iterator[Block]:
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for found in BLOCK.finditer(text):
            line = text.count("\n", 0, found.start("code")) + 1
            yield Block(page.relative_to(ROOT), line, found["context"] or "", found["code"])


def write_sources(blocks: list[Block], folder: Path) -> list[Path]:
    """Returns the programs, and one source for all the rest, since the headers take the time."""
    programs: list[Path] = []
    fragments = '#include "docs/tooling/context.h"\n'
    files = '#include "tests/emulator/cuda_language.h"\n'
    for number, block in enumerate(blocks):
        if block.file is None:
            fragments += block.as_method(f"Fragment{number}")
            continue
        path = folder / block.file
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x") as file:  # so that no block replaces another of the same name
            file.write(block.placed(block.code))
        if block.is_program:
            programs.append(path)
        else:
            files += f'#include "{path}"\n'
    rest = folder / "rest_of_the_manual.cpp"
    rest.write_text(fragments + files)
    return [*programs, rest]


def check(folder: Path) -> int:
    blocks = list(read_blocks())
    sources = write_sources(blocks, folder)
    roots = [path for top in (ROOT, folder) for path in [top, *top.glob("*/include")]]
    includes = [f"-I{path}" for path in [ROOT / "include", *roots]]
    status = subprocess.call(["g++", *FLAGS, "-Werror", *includes, *sources], cwd=ROOT)
    print(f"the manual: {len(blocks)} blocks of C++ {'do not all ' if status else ''}compile")
    return status


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(check(Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()))
