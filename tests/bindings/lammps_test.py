"""Runs `pair_style gnn` in the real LAMMPS, against `gnn predict` and against PyTorch.

usage: lammps_test.py LMP PLUGIN GNN_PROGRAM [MPIRUN...]
"""

import itertools
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass, replace
from pathlib import Path

LMP, PLUGIN, PROGRAM, *MPIRUN = sys.argv[1:]
FILES = Path(__file__).resolve().parents[1] / "files"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
KCAL_PER_MOL = 4184 / 96485.33212
# LAMMPS's own factor from eV/Å³ to bar.
BAR = 1.6021765e6
IMPORTED = "cutoff 3 layers 2 energy_unit eV elements H,O"
HAS_PLUGIN_COMMAND = "PLUGIN" in subprocess.check_output([LMP, "-h"], text=True).split()


@dataclass
class System:
    symbols: list
    pos: list
    # Rows, in LAMMPS's lower triangular form.
    cell: list
    periodic: tuple = (True, True, True)

    def xyz(self, energy=0.0, forces=None):
        lattice = " ".join(repr(value) for row in self.cell for value in row)
        pbc = " ".join("FT"[axis] for axis in self.periodic)
        rows = zip(self.symbols, self.pos, forces or self.pos, strict=True)
        return "\n".join(
            [
                str(len(self.pos)),
                (
                    f'Lattice="{lattice}" Properties=species:S:1:pos:R:3:forces:R:3 '
                    f'energy={energy} pbc="{pbc}"'
                ),
                *(" ".join([symbol, *map(repr, [*pos, *force])]) for symbol, pos, force in rows),
                "",
            ]
        )

    def commands(self, units="metal", types="C H O"):
        (x, _, _), (xy, y, _), (xz, yz, z) = self.cell
        order = types.split()
        lines = [
            f"clear\nunits {units}",
            "boundary " + " ".join("fp"[axis] for axis in self.periodic),
            f"region box prism 0 {x} 0 {y} 0 {z} {xy} {xz} {yz}",
            f"create_box {len(order)} box\nmass * 10",
        ]
        for symbol, (a, b, c) in zip(self.symbols, self.pos, strict=True):
            lines.append(f"create_atoms {order.index(symbol) + 1} single {a} {b} {c} remap yes")
        return "\n".join([*lines, ""])


@dataclass
class Result:
    energy: float
    forces: list
    energies: list
    # xx, yy, zz, xy, xz, yz
    virial: list


def lattice(counts, cell, seed=0):
    """Atoms near the points of a grid."""
    chance = random.Random(seed)
    pos = []
    for place in itertools.product(*map(range, counts)):
        parts = [(i + chance.uniform(0.35, 0.65)) / n for i, n in zip(place, counts, strict=True)]
        pos.append([math.fsum(parts[i] * cell[i][axis] for i in range(3)) for axis in range(3)])
    return System(["HCO"[i % 3] for i in range(len(pos))], pos, cell)


def box(x, y, z):
    return [[x, 0, 0], [0, y, 0], [0, 0, z]]


# Thinner than the cutoff of 3 Å, so that atoms meet their own images.
SMALL = lattice((2, 1, 2), [[3.4, 0, 0], [0.7, 2.3, 0], [-0.9, 0.5, 3.7]])


def gnn(arguments):
    subprocess.run([PROGRAM, *arguments.split()], cwd=FOLDER, check=True, capture_output=True)


def predicted(system, model):
    (FOLDER / "in.xyz").write_text(system.xyz())
    gnn(f"predict --checkpoint {model} --dataset in.xyz --out out.xyz")
    _, comment, *lines = (FOLDER / "out.xyz").read_text().splitlines()
    info = {key: a or b for key, a, b in re.findall(r'(\w+)=(?:"([^"]*)"|(\S+))', comment)}
    properties = info["Properties"].split(":")
    widths = map(int, properties[2::3])
    starts = dict(zip(properties[::3], itertools.accumulate(widths, initial=0), strict=False))

    def column(name, width):
        return [float(word) for line in lines for word in line.split()[starts[name] :][:width]]

    virial = [float(info["virial"].split()[i]) for i in (0, 4, 8, 1, 2, 5)]
    return Result(float(info["energy"]), column("forces", 3), column("energies", 1), virial)


def lammps(script, ranks=1):
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    command = [LMP, "-in", "script", "-log", "none"]
    if HAS_PLUGIN_COMMAND:
        script = f"plugin load {PLUGIN}\n{script}"
    else:
        command = ["env", f"LD_PRELOAD={PLUGIN}", *command]
    if ranks > 1:
        command = [*MPIRUN, "-n", str(ranks), *command]
    else:
        # Open MPI then starts no daemon and probes no network, which would take most of the time.
        environment |= {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1"}
        environment |= {"OMPI_MCA_btl": "self"}
    (FOLDER / "script").write_text(script)
    return subprocess.run(
        command, cwd=FOLDER, env=environment, capture_output=True, text=True, check=False
    )


def style(model, keywords="", types="C H O"):
    return f"pair_style gnn {keywords}\npair_coeff * * {model} {types}\n"


def measure(name, steps=0):
    """Commands that run, and write what `measured` reads."""
    return f"""
        compute energy all pe/atom
        compute stress all stress/atom NULL virial
        compute virial all pressure NULL virial
        thermo_style custom step pe etotal c_virial[*]
        dump atoms all custom {steps or 1} {name}.dump id x y z fx fy fz c_energy c_stress[*]
        dump_modify atoms sort id format float %.17g
        run {steps}
        print "$(pe) {" ".join(f"$(c_virial[{i}]*vol)" for i in range(1, 7))}" file {name}.txt
        """


def measured(name):
    """The result, the positions, and the sum of the atoms' virials."""
    energy, *virial = map(float, (FOLDER / f"{name}.txt").read_text().split())
    lines = (FOLDER / f"{name}.dump").read_text().split("ITEM: ATOMS")[-1].splitlines()[1:]
    rows = [[float(word) for word in line.split()] for line in lines]
    forces = [value for row in rows for value in row[4:7]]
    result = Result(energy, forces, [row[7] for row in rows], [part / BAR for part in virial])
    of_atoms = [-math.fsum(row[8 + i] for row in rows) / BAR for i in range(6)]
    return result, [row[1:4] for row in rows], of_atoms


def setUpModule():
    chance = random.Random(0)
    frames = [lattice((2, 1, 2), SMALL.cell, seed) for seed in range(6)]
    forces = [[chance.gauss(0, 1) for _ in range(3)] for _ in range(4)]
    (FOLDER / "train.xyz").write_text("".join(one.xyz(-4000.5, forces) for one in frames))
    for name, model, flags in [
        ("painn", "painn", "--cutoff 3 --precision fp64"),
        ("schnet", "schnet", "--cutoff 3"),
        ("bohr", "schnet", "--cutoff 3 --precision fp64 --energy-unit kcal/mol --length-unit bohr"),
    ]:
        config = {"model": {"name": model, "hidden": 8, "layers": 2, "gaussians": 6}, "epochs": 1}
        (FOLDER / "config.json").write_text(json.dumps(config))
        gnn(f"train --config config.json --dataset train.xyz --checkpoint {name}.h5 {flags}")


def tearDownModule():
    SCRATCH.cleanup()


class PairStyleTest(unittest.TestCase):
    def run_lammps(self, script, ranks=1):
        outcome = lammps(script, ranks)
        self.assertEqual(outcome.returncode, 0, outcome.stdout[-2000:] + outcome.stderr)
        return outcome.stdout

    def assert_close(self, actual, expected, tolerance, factor=1.0):
        largest = max(map(abs, expected))
        self.assertGreater(largest, 1e-4)
        error = max(abs(a - factor * b) for a, b in zip(actual, expected, strict=True))
        self.assertLess(error, tolerance * factor * largest)

    def assert_as_predicted(self, name, system, model, tolerance=1e-9):
        result, pos, virial_of_atoms = measured(name)
        expected = predicted(replace(system, pos=pos), model)
        self.assertAlmostEqual(result.energy, expected.energy, delta=10 * tolerance)
        self.assert_close(result.energies, expected.energies, tolerance / 100)
        self.assert_close(result.forces, expected.forces, tolerance)
        self.assert_close(result.virial, expected.virial, tolerance)
        self.assert_close(virial_of_atoms, expected.virial, tolerance)

    def test_equals_gnn_predict(self):
        slab = replace(SMALL, periodic=(True, False, True))
        molecule = System(
            [*SMALL.symbols, "O"],
            [[x + 1, y, z] for x, y, z in SMALL.pos],
            box(9, 9, 9),
            (False,) * 3,
        )
        molecule.pos.append([8.5, 8.5, 8.5])
        cases = [
            (SMALL, "painn.h5", "C H O", 1e-9),
            (SMALL, "schnet.h5", "O C H", 1e-4),
            (slab, "painn.h5", "H O C O", 1e-9),
            (molecule, "painn.h5", "C H O", 1e-9),
        ]
        self.run_lammps(
            "".join(
                system.commands(types=types) + style(model, types=types) + measure(i)
                for i, (system, model, types, _) in enumerate(cases)
            )
        )
        for i, (system, model, _, tolerance) in enumerate(cases):
            with self.subTest(i):
                self.assert_as_predicted(i, system, model, tolerance)

    def test_conserves_energy_while_neighbours_change(self):
        system = lattice((3, 2, 2), box(6, 5, 5))
        out = self.run_lammps(
            system.commands()
            + style("painn.h5")
            + """neighbor 0.2 bin\nneigh_modify delay 0\nvelocity all create 2000 1
            timestep 0.0005\nfix move all nve\nthermo_style custom etotal\nrun 0
            variable start equal $(etotal:%.17g)\nvariable drift equal abs(etotal-v_start)/atoms
            fix drifts all vector 1 v_drift"""
            + measure("moved", 100)
            + 'print "drift $(max(f_drifts))"'
        )
        self.assertGreater(int(re.findall(r"Neighbor list builds = (\d+)", out)[-1]), 5)
        self.assertLess(float(re.findall(r"drift (\S+)", out)[-1]), 1e-4)
        self.assert_as_predicted("moved", system, "painn.h5")

    @unittest.skipUnless(MPIRUN, "there is no mpirun")
    def test_two_ranks_equal_one(self):
        wide = lattice((14, 2, 2), [[28, 0, 0], [1, 4.5, 0], [-1, 0.5, 4.2]])
        lopsided = replace(wide, symbols=wide.symbols[:12], pos=wide.pos[:12])
        systems = [wide, SMALL, lopsided]
        moving = (
            "neighbor 0.1 bin\nneigh_modify delay 0\nvelocity all create 3000 1\nfix move all nve"
        )
        self.run_lammps(
            "".join(
                system.commands() + style("painn.h5") + moving + measure(i, 10)
                for i, system in enumerate(systems)
            ),
            ranks=2,
        )
        for i, system in enumerate(systems):
            with self.subTest(i):
                self.assert_as_predicted(i, system, "painn.h5")

    def test_converts_units(self):
        bohr = 0.529177210903
        in_angstroms = replace(
            SMALL,
            pos=[[bohr * value for value in row] for row in SMALL.pos],
            cell=[[bohr * value for value in row] for row in SMALL.cell],
        )
        cases = [
            (SMALL, "real", "painn.h5", 1 / KCAL_PER_MOL, 1),
            (in_angstroms, "metal", "bohr.h5", KCAL_PER_MOL, bohr),
            (in_angstroms, "real", "bohr.h5", 1, bohr),
        ]
        self.run_lammps(
            "".join(
                system.commands(units) + style(model) + measure(i)
                for i, (system, units, model, _, _) in enumerate(cases)
            )
        )
        for i, (_, units, model, energy, length) in enumerate(cases):
            result, expected = measured(i)[0], predicted(SMALL, model)
            self.assert_close([result.energy], [expected.energy], 1e-9, energy)
            self.assert_close(result.forces, expected.forces, 1e-8, energy / length)
            # LAMMPS's factor from kcal/mol/Å³ to atmospheres.
            pressure = 68568.415 / BAR if units == "real" else 1
            self.assert_close(result.virial, expected.virial, 1e-8, energy * pressure)

    def test_runs_an_imported_model_beside_another_style(self):
        expected = json.loads((FILES / "potential.json").read_text())
        system = System([*"HOHOH", "Ar"], [*expected["pos"], [1, 1, 1]], box(4, 4, 4))
        self.run_lammps(
            system.commands(types="O Ar H")
            + f"""pair_style hybrid gnn {IMPORTED} zero 2\npair_coeff * * zero
            pair_coeff * * gnn {FILES}/potential.pt2 O NULL H"""
            + measure("imported")
        )
        result = measured("imported")[0]
        self.assertAlmostEqual(result.energy, expected["energy"], places=10)
        self.assert_close(result.forces, [*itertools.chain(*expected["forces"]), 0, 0, 0], 1e-10)

    def test_refuses_bad_input(self):
        start, imported = SMALL.commands(), FILES / "potential.pt2"
        for script, words in [
            (start + style("painn.h5", types="C H N"), "never saw the element N; it knows H, C, O"),
            (start + style("painn.h5", types="C H Q"), "'Q' is no element"),
            (start + style("painn.h5", types="C H"), "each of the 3 atom types"),
            (start + style("painn.h5", types="C H NULL") + "run 0", "All pair coeffs are not set"),
            (SMALL.commands("si") + style("painn.h5"), "must be metal or real, got si"),
            (start + style("absent.h5"), "absent.h5"),
            (start + style("painn.h5", "cutoff 4"), "cutoff does not apply to a checkpoint"),
            (start + style("painn.h5", "precision bf16"), "half precision"),
            (start + style("painn.h5") + "pair_style gnn\nrun 0", "needs a pair_coeff after it"),
            (start + style("painn.h5", "skin 1"), "no keyword 'skin'"),
            (start + style(imported), "needs the keyword cutoff"),
            (start + style(imported, IMPORTED), "never saw the element C"),
        ]:
            with self.subTest(words):
                outcome = lammps(script)
                self.assertNotEqual(outcome.returncode, 0)
                self.assertIn(words, outcome.stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
