"""Writes tests/files/released/: small runs of gnn 0.1.0, which every later release must repeat.

    python3 scripts/released_fixtures.py PATH/TO/gnn-0.1.0

It needs NumPy. The files must never be written again by a later release.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

KEPT = Path(__file__).resolve().parents[1] / "tests/files/released"
# A checkpoint keeps its data's absolute paths.
WORK = Path("/tmp/released")
NODES = 30
RANDOM = np.random.default_rng(0)

# The flags of the data, and those of the model.
PEOPLE = "--dataset edges.csv --nodes people.csv"
RUNS = {
    "scaled": (PEOPLE, "--label team --model gcn"),
    "regression": (PEOPLE, "--label pay --undirected --model gat"),
    "gatv2": (PEOPLE, "--label team --model gatv2"),
    "gin": (PEOPLE, "--label team --model gin"),
    "appnp": (PEOPLE, "--label team --model appnp"),
    "gcn2": (PEOPLE, "--label team --model gcn2"),
    "sampled": (PEOPLE, "--label team --model sage --fanout 2,2,2"),
    "graph_file": ("--dataset people.h5", ""),
    "words": ("--dataset edges.csv --nodes words.csv", ""),
    "names_not_kept": ("--dataset edges.csv --nodes long_names.csv", ""),
    "node_ids": ("--dataset edges.csv --nodes labels.txt", ""),
    "sparse": ("--dataset sparse.npz", "--model sage"),
    "degrees": ("--dataset bare_graphs.npz", ""),
    "categories": ("--dataset integer_graphs.npz", ""),
    "scaled_graphs": ("--dataset real_graphs.npz", "--model gine"),
}


def write_table(name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    lines = [header] * bool(header) + [",".join(map(str, row)) for row in rows]
    (WORK / name).write_text("\n".join(lines) + "\n")


def write_tables() -> None:
    ids = [f"n{i}" for i in range(NODES)]
    pairs = [(a, ids[RANDOM.integers(NODES)], RANDOM.integers(1, 9)) for a in [*ids, *ids, "new"]]
    write_table("edges.csv", "source,target,weight,kind", [(*p, "ab"[p[2] % 2]) for p in pairs])
    people = [
        (a, 20 + i, i % 3 == 0, "xyz"[i % 3], 7 + i % 4, f"{1000 + 37 * i}.5", ["red", "NA", "blue"][i % 5 % 3])
        for i, a in enumerate(ids)
    ]  # fmt: skip
    write_table("people.csv", "id,age,member,city,shop_id,pay,team", people)
    labels = [(a, i % 4 - 1) for i, a in enumerate(ids)]
    write_table("labels.txt", "", labels)
    names = {"words.csv": [f"w{c}" for c in range(100)]}
    names["long_names.csv"] = [letter * 7000 for letter in "abc"]
    for name, columns in names.items():
        counts = RANDOM.poisson(0.1 if len(columns) > 3 else 5, (NODES, len(columns)))
        rows = [(*label, *row) for label, row in zip(labels, counts, strict=True)]
        write_table(name, ",".join(["id", "label", *columns]), rows)


def write_arrays() -> None:
    nodes = np.arange(3 * NODES)
    np.savez_compressed(
        WORK / "sparse.npz",
        edge_index=RANDOM.integers(NODES, size=(2, 60)),
        attr_data=RANDOM.normal(size=NODES).astype("f4"),
        attr_indices=RANDOM.integers(5, size=NODES),
        attr_indptr=np.arange(NODES + 1),
        attr_shape=[NODES, 5],
        y=RANDOM.integers(2, size=(NODES, 3)),
    )
    edges = np.stack([nodes, nodes // 3 * 3 + RANDOM.integers(3, size=nodes.size)])
    classes, rows = np.arange(NODES) % 2, (nodes.size, 2)
    whole = {"x": RANDOM.integers(4, size=rows), "edge_attr": RANDOM.integers(3, size=rows)}
    real = {"x": RANDOM.normal(5, 2, rows), "edge_attr": RANDOM.normal(9, 3, rows)}
    kinds: dict[str, dict[str, Any]] = {"bare": {}, "integer": whole, "real": real}
    for name, features in kinds.items():
        arrays = {"edge_index": edges, "batch": nodes // 3, "y": classes, **features}
        np.savez_compressed(WORK / f"{name}_graphs.npz", allow_pickle=False, **arrays)


def gnn(arguments: str) -> str:
    command = [sys.argv[1], *arguments.split()]
    return subprocess.run(command, cwd=WORK, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    WORK.mkdir()
    write_tables()
    write_arrays()
    gnn("convert edges.csv people.h5 --nodes people.csv --label team")
    runs = {}
    for run, (data, model) in RUNS.items():
        gnn(f"train {data} {model} --hidden 2 --epochs 3 --checkpoint {run}.h5")
        gnn(f"predict --checkpoint {run}.h5 --out {run}.npy")
        scores = json.loads(gnn(f"eval --checkpoint {run}.h5 --json"))
        runs[run] = {"data": data, "val_loss": scores["val_loss"]}
    (WORK / "runs.json").write_text(json.dumps(runs, indent=1) + "\n")
    shutil.copytree(WORK, KEPT, dirs_exist_ok=True)
    shutil.rmtree(WORK)
