"""Which sources the slow checks of scripts/lint need to read."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


def changed_since(base: str) -> set[str]:
    """The files that differ from that commit's, and those that include one of them."""
    changed = {*git("diff", "--name-only", base), *git("ls-files", "-o", "--exclude-standard")}
    included_as = {path.split("include/")[-1] for path in changed}
    for path in git("ls-files", "*.cpp", "*.cu"):
        text = (ROOT / path).read_text() if (ROOT / path).exists() else ""
        if included_as.intersection(re.findall(r'#include [<"](.+)[>"]', text)):
            changed.add(path)
    return changed
