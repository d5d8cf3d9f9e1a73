"""The graphs that the peers train on."""

import os
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.io import read_planetoid_data
from torch_geometric.nn.conv.gcn_conv import gcn_norm

# nodes, undirected pairs, skew, layer widths
SHAPES = {
    "arxiv": (169_343, 1_166_243, 2.3, [128, 256, 256, 40]),
    "reddit": (232_965, 57_307_946, 1.45, [602, 256, 41]),
    "products": (2_449_029, 61_859_140, 1.6, [100, 256, 256, 47]),
}


@dataclass(frozen=True)
class Graph:
    x: Tensor
    edges: Tensor
    y: Tensor
    train: Tensor
    widths: list[int]

    def edges_with_loops(self) -> Tensor:
        loops = torch.arange(len(self.x), device=self.x.device).repeat(2, 1)
        return torch.cat([self.edges, loops], 1)

    def normalized_csr(self, index: torch.dtype) -> Tensor:
        n = len(self.x)
        edges, weight = gcn_norm(self.edges, None, n)
        coo = torch.sparse_coo_tensor(edges.flip(0), weight, (n, n))
        return with_index_type(coo.coalesce().to_sparse_csr(), index)


def with_index_type(a: Tensor, index: torch.dtype) -> Tensor:
    rows, columns = a.crow_indices().to(index), a.col_indices().to(index)
    return torch.sparse_csr_tensor(rows, columns, a.values(), a.shape)


def planetoid(name: str, device: torch.device) -> Graph:
    folder = Path(os.environ["GNN_DATA_DIR"]) / "planetoid"
    data = read_planetoid_data(str(folder), name).to(device)
    x = data.x / data.x.sum(1, keepdim=True).clamp(min=1)
    widths = [x.size(1), 16, int(data.y.max()) + 1]
    return Graph(x, data.edge_index, data.y, data.train_mask.nonzero().view(-1), widths)


def shaped(name: str, device: torch.device) -> Graph:
    n, pairs, skew, widths = SHAPES[name]
    ends = (torch.rand(2, pairs, device=device, dtype=torch.float64) ** skew * n).long()
    ends = torch.randperm(n, device=device)[ends]
    ends = ends[:, ends[0] != ends[1]]
    keys = torch.cat([ends[0] * n + ends[1], ends[1] * n + ends[0]]).unique()
    return Graph(
        x=torch.randn(n, widths[0], device=device),
        edges=torch.stack([keys % n, keys // n]),
        y=torch.randint(widths[-1], (n,), device=device),
        train=torch.arange(n // 2, device=device),
        widths=widths,
    )
