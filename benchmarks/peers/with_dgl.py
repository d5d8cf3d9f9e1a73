"""The same workloads in DGL, which needs a PyTorch of its own."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import dgl
import torch
import torch.nn.functional as F
from dgl.nn import GATConv, GraphConv, SAGEConv
from torch import Tensor

from full_graph import train
from graphs import Graph, planetoid, shaped
from measure import Bench
from training import Recipe


class OnGraph(torch.nn.Module):
    def __init__(self, conv: torch.nn.Module, graph: Any) -> None:
        super().__init__()
        self.conv, self.graph = conv, graph

    def forward(self, x: Tensor, _: Tensor) -> Tensor:
        return self.conv(self.graph, x).flatten(1)


def layers_of(model: str, graph: Graph, heads: int, dropout: float) -> list[torch.nn.Module]:
    edges = graph.edges if model == "sage" else graph.edges_with_loops()
    joined = dgl.graph((edges[0], edges[1]), num_nodes=len(graph.x)).int()
    layers: list[torch.nn.Module] = []
    for a, b in pairwise(graph.widths):
        shares = 1 if b == graph.widths[-1] else heads
        make: dict[str, Callable[[], torch.nn.Module]] = {
            "gcn": partial(GraphConv, a, b),
            "sage": partial(SAGEConv, a, b, "mean"),
            "gat": partial(GATConv, a, b // shares, shares, attn_drop=dropout),
        }
        layers.append(OnGraph(make[model](), joined))
    return layers


def citation(name: str, model: str, bench: Bench) -> None:
    graph = planetoid(name, bench.device)
    if model == "gat":
        graph.widths[1] = 64
    activation, dropout = (F.elu, 0.6) if model == "gat" else (F.relu, 0.5)
    recipe = Recipe(partial(layers_of, model, graph, 8, dropout), activation, dropout, True)
    train(bench, "dgl", recipe, graph, graph.edges, calls=3)


def arxiv(model: str, bench: Bench) -> None:
    graph = shaped("arxiv", bench.device)
    train(bench, "dgl", Recipe(partial(layers_of, model, graph, 4, 0)), graph, graph.edges)


WORKLOADS: dict[str, Callable[[Bench], None]] = {
    "cora-gcn": partial(citation, "cora", "gcn"),
    "citeseer-gcn": partial(citation, "citeseer", "gcn"),
    "cora-gat": partial(citation, "cora", "gat"),
    "arxiv-gcn": partial(arxiv, "gcn"),
    "arxiv-sage": partial(arxiv, "sage"),
    "arxiv-gat": partial(arxiv, "gat"),
}
