"""Writes tests/files/potential.pt2, with the signature that `pair_style gnn` takes, and in
potential.json a periodic cell with PyTorch's energy and forces for it, in float64.

Needs: pip install torch==2.13.*
"""

import itertools
import json
import math
from pathlib import Path

import torch
from torch import Tensor, nn

FILES = Path(__file__).resolve().parents[1] / "tests" / "files"
CUTOFF = 3.0
SIDE = 4.0


class Potential(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(9, 4)
        self.filters = nn.ModuleList([nn.Linear(1, 4), nn.Linear(1, 4)])
        self.out = nn.Linear(4, 1)

    def forward(self, z: Tensor, edge_index: Tensor, edge_vectors: Tensor) -> Tensor:
        distance = edge_vectors.norm(dim=1, keepdim=True)
        fade = torch.cos(distance * (math.pi / CUTOFF)) + 1
        h = self.embedding(z)
        for layer in self.filters:
            messages = h[edge_index[0]] * layer(distance) * fade
            h = torch.tanh(h.index_add(0, edge_index[1], messages))
        return self.out(h)


def edges_of(pos: Tensor) -> tuple[Tensor, Tensor]:
    ends, vectors = [], []
    for source, target in itertools.product(range(len(pos)), repeat=2):
        for shift in itertools.product([-SIDE, 0, SIDE], repeat=3):
            vector = pos[source] + torch.tensor(shift) - pos[target]
            if 0 < vector.norm() < CUTOFF:
                ends.append([source, target])
                vectors.append(vector)
    return torch.tensor(ends).T.contiguous(), torch.stack(vectors)


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    model = Potential().eval()
    z = torch.tensor([1, 8, 1, 8, 1])
    pos = (SIDE * torch.rand(len(z), 3)).requires_grad_()
    edge_index, vectors = edges_of(pos)
    energy = model(z, edge_index, vectors).sum()
    forces = -torch.autograd.grad(energy, pos)[0]
    results = {"pos": pos.tolist(), "energy": energy.item(), "forces": forces.tolist()}
    (FILES / "potential.json").write_text(json.dumps(results) + "\n")

    free = torch.export.Dim.AUTO
    inputs = (z, edge_index, vectors.detach())
    program = torch.export.export(model, inputs, dynamic_shapes=({0: free}, {1: free}, {0: free}))
    # These hold the paths of the machine that ran this.
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)
    torch.export.save(program, FILES / "potential.pt2")


if __name__ == "__main__":
    main()
