"""Neighbour searches: vesin within a radius, and SciPy's k-d tree for the nearest."""

from importlib import import_module

import numpy as np
import torch

from measure import Bench, Step

POINTS, SIDE, CUTOFF, NEAREST = 100_000, 100.0, 5.0, 16


def neighbors(periodic: bool, bench: Bench) -> None:
    """vesin keeps its buffers between calls, and neither sorts nor copies its result."""
    if bench.cuda:
        return
    points = np.random.default_rng(0).uniform(0, SIDE, (POINTS, 3))
    box = np.eye(3) * SIDE

    def make_step() -> Step:
        search = import_module("vesin").NeighborList(
            cutoff=CUTOFF, full_list=True, n_threads=torch.get_num_threads()
        )
        return lambda: search.compute(
            points, box, periodic, "ijS" if periodic else "ij", copy=False
        )

    bench.report("vesin", make_step)


def nearest_neighbors(bench: Bench) -> None:
    if bench.cuda:
        return
    points = np.random.default_rng(0).uniform(0, SIDE, (POINTS, 3))
    tree = import_module("scipy.spatial").KDTree
    # Each point finds itself too.
    bench.report(
        "scipy",
        lambda: lambda: tree(points).query(points, NEAREST + 1, workers=torch.get_num_threads()),
    )
