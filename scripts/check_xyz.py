"""Checks extended XYZ and neighbour lists against ASE, in both directions.

    python scripts/check_xyz.py build/bin/atoms_and_neighbors [FILE.xyz...]

ASE writes tests/files/ase.xyz anew. The example reads that and each FILE, counts each atom's
neighbours, and writes the frames out. ASE must then read all that it read before, and count alike.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator
from ase.constraints import FixAtoms
from ase.neighborlist import neighbor_list

FIXTURE = Path(__file__).resolve().parent.parent / "tests/files/ase.xyz"
CUTOFF = 5.0


def fixture_frames() -> list[Atoms]:
    slab = Atoms(
        "CuO",
        positions=[[0, 0.1, 1000.3], [-1.5, 2, 3]],
        cell=[[3, 0, 0], [1, 4, 0], [0, 0, 0]],
        pbc=[True, True, False],
        tags=[7, -8],
        constraint=FixAtoms([0]),
        info={
            "virial": np.arange(9.0).reshape(3, 3),
            "kpts": np.array([4, 4, 1]),
            "time": 2.0,
            "relaxed": True,
            "extra": {"a": [1, "b c"]},
            "my-key": 3,
            "note": 'it\'s "done" = 1',
        },
    )
    slab.new_array("site", np.array(["top", "fcc"]))
    slab.new_array("x", np.array([0.5, 1.5]))
    slab.calc = SinglePointCalculator(
        slab, energy=-4209.395215196984, forces=[[1, 2, 3], [-1, -2, -3]], stress=[1, 2, 3, 4, 5, 6]
    )
    return [slab, Atoms("H"), Atoms()]


def contents(atoms: Atoms) -> dict[str, object]:
    results = atoms.calc.results if atoms.calc else {}
    return {
        **atoms.arrays,
        **{key: str(value) if key == "spacegroup" else value for key, value in atoms.info.items()},
        **results,
        "cell": atoms.cell.array,
        "pbc": atoms.pbc,
        "constraints": str(atoms.constraints),
    }


def check(program: str, path: Path, out: Path) -> None:
    subprocess.run([program, path, out], check=True, stdout=subprocess.DEVNULL)
    frames = ase.io.read(path, ":")
    for before, after in zip(frames, ase.io.read(out, ":"), strict=True):
        targets = neighbor_list("i", before, CUTOFF) if len(before) else np.zeros(0, int)
        counts = np.bincount(targets, minlength=len(before))
        np.testing.assert_equal(contents(after), {**contents(before), "neighbors": counts})
    print(f"{path}: {len(frames)} frames agree")


def main() -> None:
    ase.io.write(FIXTURE, fixture_frames())
    with tempfile.TemporaryDirectory() as folder:
        for path in [FIXTURE, *map(Path, sys.argv[2:])]:
            check(sys.argv[1], path, Path(folder) / "out.xyz")


if __name__ == "__main__":
    main()
