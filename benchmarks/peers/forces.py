"""PyG's SchNet with vesin's neighbour search: forces on copper, and training on those of ethanol."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch_geometric.nn.models import SchNet

from measure import Bench, Step

CUTOFF = 5.0


def schnet(device: torch.device) -> SchNet:
    """In place of positions, it takes the edges and their lengths."""
    model = SchNet(128, 128, 3, 50, CUTOFF, interaction_graph=lambda graph, _: graph)
    del model.readout  # a plain sum needs no batch size, which would break the compiled graph
    model.readout = lambda energies, *_, **__: energies.sum()
    return model.to(device)


def forces(bench: Bench) -> None:
    import ase.build
    import vesin

    crystal = ase.build.bulk("Cu", a=3.61, cubic=True) * (10, 10, 10)
    crystal.rattle(0.05)
    z = torch.tensor(crystal.numbers, device=bench.device)
    pos = torch.tensor(crystal.positions, dtype=torch.float32, device=bench.device)
    cell = torch.tensor(crystal.cell.array, dtype=torch.float32, device=bench.device)
    search = vesin.NeighborList(cutoff=CUTOFF, full_list=True)

    def make_step(compiled: bool) -> Step:
        model = schnet(bench.device).eval().requires_grad_(False)

        def energy_of(pos: Tensor, edges: Tensor, shifts: Tensor) -> Tensor:
            vectors = pos[edges[0]] - pos[edges[1]] + shifts @ cell
            return model(z, (edges, vectors.norm(dim=1)))

        torch.compiler.reset()
        forward = torch.compile(energy_of, dynamic=True) if compiled else energy_of

        def step() -> object:
            i, j, shifts = search.compute(crystal.positions, crystal.cell.array, True, "ijS")
            edges = torch.from_numpy(np.stack([j, i]).astype(np.int64)).to(bench.device)
            leaf = pos.detach().requires_grad_()
            energy = forward(leaf, edges, torch.from_numpy(shifts).to(pos))
            return energy, -torch.autograd.grad(energy, leaf)[0]

        return step

    bench.report("eager", partial(make_step, False))
    bench.report("compiled", partial(make_step, True))


def forces_train(bench: Bench) -> None:
    import ase.io
    import vesin

    root = Path(os.environ.get("GNN_DATA_DIR", "."))
    frames = ase.io.read(root / "atoms/ethanol/train.xyz", ":32")
    z = torch.tensor(np.concatenate([frame.numbers for frame in frames]), device=bench.device)
    pos, wanted = (
        torch.tensor(np.concatenate(rows), dtype=torch.float32, device=bench.device)
        for rows in ([f.positions for f in frames], [f.get_forces() for f in frames])
    )
    # One search serves all frames, if they lie far apart.
    apart = np.concatenate([frame.positions + [20 * k, 0, 0] for k, frame in enumerate(frames)])
    search = vesin.NeighborList(cutoff=CUTOFF, full_list=True)

    def find_edges() -> Tensor:
        i, j = search.compute(apart, np.zeros((3, 3)), False, "ij")
        return torch.from_numpy(np.stack([j, i]).astype(np.int64)).to(bench.device)

    def make_step(compiled: bool) -> Step:
        model = schnet(bench.device)
        weights = dict(model.named_parameters())
        optimizer = torch.optim.Adam(weights.values(), fused=True)

        def forces_of(weights: dict[str, Tensor], pos: Tensor, edges: Tensor) -> Tensor:
            leaf = pos.detach().requires_grad_()
            lengths = (leaf[edges[0]] - leaf[edges[1]]).norm(dim=1)
            energy = torch.func.functional_call(model, weights, (z, (edges, lengths)))
            return -torch.autograd.grad(energy, leaf, create_graph=True)[0]

        forward: Callable[..., Tensor] = forces_of
        if compiled:
            # torch.compile has no second derivatives, so the first is traced beforehand.
            traced = make_fx(forces_of)(weights, pos, find_edges())
            for node in traced.graph.find_nodes(
                op="call_function", target=torch.ops.aten.detach.default
            ):
                node.replace_all_uses_with(node.args[0])
                traced.graph.erase_node(node)
            traced.recompile()
            torch.compiler.reset()
            forward = torch.compile(traced)

        def step() -> None:
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(forward(weights, pos, find_edges()), wanted).backward()
            optimizer.step()

        return step

    bench.report("eager", partial(make_step, False), calls=3)
    bench.report("traced and compiled", partial(make_step, True), calls=3)
