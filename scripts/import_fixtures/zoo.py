"""The models that are exported: PyG's layers and models, and some that users write."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

import aten_ops

WIDTH, EDGE_WIDTH, GRAPHS = 4, 3, 3
PLAIN = ("x", "edge_index")
WEIGHTED = (*PLAIN, "edge_weight")
WITH_ATTR = (*PLAIN, "edge_attr")


def make_inputs(nodes: int, edges: int) -> dict[str, Tensor]:
    """The last node gets no message. One edge is a loop, and one comes twice."""
    index = torch.stack([torch.randint(nodes, (edges,)), torch.randint(nodes - 1, (edges,))])
    if edges > 2:
        index[0, 0] = index[1, 0]
        index[:, 1] = index[:, 2]
    return {
        "x": torch.randn(nodes, WIDTH),
        "x_0": torch.randn(nodes, WIDTH),
        "pos": torch.randn(nodes, 3),
        "z": torch.randint(5, (nodes,)),
        "edge_index": index,
        "edge_weight": torch.rand(edges) + 0.5,
        "edge_attr": torch.randn(edges, EDGE_WIDTH),
        "edge_type": torch.arange(edges) % 2,
        "batch": torch.arange(nodes) * GRAPHS // nodes,
    }


@dataclass
class Case:
    build: Callable[[], nn.Module]
    inputs: tuple[str, ...] = PLAIN
    only_as_pt2: bool = False


class Called(nn.Module):
    """Calls a layer as `function` says."""

    def __init__(self, layer: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.layer, self.function = layer, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(self.layer, *inputs)


def mlp(inputs: int, *rest: nn.Module) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 5), nn.ReLU(), nn.Linear(5, WIDTH), *rest)


class Interaction(nn.Module):
    """Two blocks of a mesh simulator, in plain PyTorch. It has two outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = mlp(EDGE_WIDTH, nn.LayerNorm(WIDTH))
        self.edge_nns = nn.ModuleList(mlp(3 * WIDTH, nn.LayerNorm(WIDTH)) for _ in range(2))
        self.node_nns = nn.ModuleList(mlp(2 * WIDTH, nn.LayerNorm(WIDTH)) for _ in range(2))

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: Tensor) -> tuple[Tensor, Tensor]:
        edge_attr = self.encoder(edge_attr)
        for edge_nn, node_nn in zip(self.edge_nns, self.node_nns, strict=True):
            source, target = edge_index[0], edge_index[1]
            message = edge_nn(torch.cat([x[target], x[source], edge_attr], 1))
            sums = torch.zeros_like(x).scatter_add_(0, target[:, None].expand_as(message), message)
            x, edge_attr = x + node_nn(torch.cat([x, sums], 1)), edge_attr + message
        return x, edge_attr


class Potential(nn.Module):
    """An energy from positions, with a radial basis and a cutoff."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(5, WIDTH)
        self.register_buffer("centers", torch.linspace(0, 3, 6))
        self.filter = nn.Sequential(nn.Linear(6, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Softplus(), nn.Linear(WIDTH, 1))

    def forward(self, pos: Tensor, z: Tensor, edge_index: Tensor) -> Tensor:
        source, target = edge_index[0], edge_index[1]
        distance = (pos[target] - pos[source] + 0.25).norm(dim=-1)
        basis = torch.exp(-0.5 * (distance.view(-1, 1) - self.centers.view(1, -1)) ** 2)
        weights = self.filter(basis) * (0.5 * torch.cos(distance / 2) + 0.5).unsqueeze(-1)
        x = self.embedding(z)
        return self.head(x + scatter(x[source] * weights, target, 0, x.size(0))).sum()


def attention(linear: nn.Module, x: Tensor, edge_index: Tensor) -> Tensor:
    source, target = edge_index[0], edge_index[1]
    scores = (linear(x)[source] * x[target]).sum(-1, keepdim=True) * 30
    weights = softmax(scores, target, num_nodes=x.size(0))
    return torch.zeros_like(x).index_add_(0, target, weights * x[source])


def written_norm(linear: nn.Module, x: Tensor, edge_index: Tensor) -> Tensor:
    message = linear(x[edge_index[0]] - x[edge_index[1]])
    centered = message - message.mean(-1, keepdim=True)
    message = centered / torch.sqrt(centered.pow(2).mean(-1, keepdim=True) + 1e-5)
    return scatter(F.gelu(message), edge_index[1], 0, x.size(0), reduce="mean")


def in_place(linear: nn.Module, x: Tensor, edge_index: Tensor) -> Tensor:
    """Writes through views, which their bases must see."""
    out = linear(x)
    first = out[:, 0]
    out[:, 1:3] *= 2
    out[:, 0] = x[:, 3]
    out.t()[3].add_(1)
    out[edge_index[0], 2] = 1.5
    return out + first.unsqueeze(1)


def pooled(conv: nn.Module, x: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
    x = conv(x, edge_index)
    pools = [pyg.global_add_pool, pyg.global_mean_pool, pyg.global_max_pool]
    return torch.cat([pool(x, batch, GRAPHS) for pool in pools], 1).log_softmax(-1)


def with_size(norm: nn.Module, x: Tensor, batch: Tensor) -> Any:
    return norm(x, batch, GRAPHS)


def aggregated(aggr: nn.Module, x: Tensor, batch: Tensor) -> Any:
    return aggr(x, batch, dim_size=GRAPHS)


def with_normals(conv: nn.Module, x: Tensor, pos: Tensor, edge_index: Tensor) -> Any:
    return conv(x, pos, -pos.abs(), edge_index)


def pna() -> nn.Module:
    aggregators, scalers = ["mean", "min", "max", "std"], ["identity", "amplification"]
    return pyg.PNAConv(4, 4, aggregators, scalers, torch.tensor([1, 3, 2]), EDGE_WIDTH, towers=2)


CASES = {
    "GCNConv": Case(lambda: pyg.GCNConv(4, 5)),
    "GCNConv_weighted": Case(lambda: pyg.GCNConv(4, 5), WEIGHTED),
    "SAGEConv": Case(lambda: pyg.SAGEConv(4, 5, normalize=True)),
    "SAGEConv_max": Case(lambda: pyg.SAGEConv(4, 5, aggr="max")),
    "SAGEConv_several": Case(lambda: pyg.SAGEConv(4, 5, aggr=["min", "var", "mul"])),
    "GraphConv": Case(lambda: pyg.GraphConv(4, 5), WEIGHTED),
    "GATConv": Case(lambda: pyg.GATConv(4, 3, heads=2)),
    "GATv2Conv": Case(lambda: pyg.GATv2Conv(4, 3, 2, False, edge_dim=3), WITH_ATTR),
    "TransformerConv": Case(lambda: pyg.TransformerConv(4, 3, 2, beta=True, edge_dim=3), WITH_ATTR),
    "GINConv": Case(lambda: pyg.GINConv(mlp(4), train_eps=True)),
    "GINEConv": Case(lambda: pyg.GINEConv(mlp(4), edge_dim=3), WITH_ATTR),
    "EdgeConv": Case(lambda: pyg.EdgeConv(mlp(8))),
    "ChebConv": Case(lambda: pyg.ChebConv(4, 5, K=3)),
    "SGConv": Case(lambda: pyg.SGConv(4, 5, K=2)),
    "SSGConv": Case(lambda: pyg.SSGConv(4, 5, alpha=0.2, K=2)),
    "APPNP": Case(lambda: pyg.APPNP(K=2, alpha=0.1)),
    "TAGConv": Case(lambda: pyg.TAGConv(4, 5, K=2)),
    "ARMAConv": Case(lambda: pyg.ARMAConv(4, 5, num_stacks=2, num_layers=2)),
    "AGNNConv": Case(pyg.AGNNConv),
    "GCN2Conv": Case(lambda: pyg.GCN2Conv(4, 0.1, 0.5, 1), ("x", "x_0", "edge_index")),
    "GatedGraphConv": Case(lambda: pyg.GatedGraphConv(5, 2)),
    "ResGatedGraphConv": Case(lambda: pyg.ResGatedGraphConv(4, 5)),
    "NNConv": Case(lambda: pyg.NNConv(4, 2, nn.Linear(3, 8), aggr="mean"), WITH_ATTR),
    "CGConv": Case(lambda: pyg.CGConv(4, 3, batch_norm=True), WITH_ATTR),
    "GMMConv": Case(lambda: pyg.GMMConv(4, 5, dim=3, kernel_size=2), WITH_ATTR),
    "GENConv": Case(lambda: pyg.GENConv(4, 5, learn_t=True, msg_norm=True, norm="layer")),
    "FiLMConv": Case(lambda: pyg.FiLMConv(4, 5)),
    "FeaStConv": Case(lambda: pyg.FeaStConv(4, 5, heads=2)),
    "LEConv": Case(lambda: pyg.LEConv(4, 5), WEIGHTED),
    "LGConv": Case(pyg.LGConv),
    "MFConv": Case(lambda: pyg.MFConv(4, 5, max_degree=2)),
    "MixHopConv": Case(lambda: pyg.MixHopConv(4, 2)),
    "ClusterGCNConv": Case(lambda: pyg.ClusterGCNConv(4, 5, diag_lambda=0.5)),
    "GeneralConv": Case(lambda: pyg.GeneralConv(4, 5, 3, heads=2, attention=True), WITH_ATTR),
    "EGConv": Case(lambda: pyg.EGConv(4, 4, ["symnorm", "max"], num_heads=2, num_bases=2)),
    "FAConv": Case(lambda: pyg.FAConv(4), ("x", "x_0", "edge_index")),
    "DirGNNConv": Case(lambda: pyg.DirGNNConv(pyg.SAGEConv(4, 5))),
    "AntiSymmetricConv": Case(lambda: pyg.AntiSymmetricConv(4)),
    "WLConvContinuous": Case(pyg.WLConvContinuous),
    "PNAConv": Case(pna, WITH_ATTR),
    "RGCNConv": Case(lambda: pyg.RGCNConv(4, 5, 2, num_bases=2), (*PLAIN, "edge_type")),
    "FastRGCNConv": Case(lambda: pyg.FastRGCNConv(4, 5, 2), (*PLAIN, "edge_type")),
    "PointNetConv": Case(lambda: pyg.PointNetConv(mlp(7), mlp(4)), ("x", "pos", "edge_index")),
    "PointTransformerConv": Case(
        lambda: pyg.PointTransformerConv(4, 5), ("x", "pos", "edge_index")
    ),
    "GCN": Case(lambda: pyg.GCN(4, 5, 2, 3, norm="batch_norm", dropout=0.5)),
    "GraphSAGE": Case(lambda: pyg.GraphSAGE(4, 5, 2, 3, jk="max", act="gelu")),
    "GIN": Case(lambda: pyg.GIN(4, 5, 2, 3, jk="cat", norm="layer_norm")),
    "GAT": Case(lambda: pyg.GAT(4, 4, 2, 3, heads=2, act="elu")),
    "EdgeCNN": Case(lambda: pyg.EdgeCNN(4, 5, 2, 3, act="prelu")),
    "GraphNorm": Case(lambda: Called(pyg.GraphNorm(4), with_size), ("x", "batch")),
    "InstanceNorm": Case(lambda: Called(pyg.InstanceNorm(4), with_size), ("x", "batch")),
    "AttentionalAggregation": Case(
        lambda: Called(pyg.AttentionalAggregation(nn.Linear(4, 1)), aggregated), ("x", "batch")
    ),
    "Set2Set": Case(lambda: Called(pyg.Set2Set(4, 2), aggregated), ("x", "batch"), True),
    "PPFConv": Case(lambda: Called(pyg.PPFConv(mlp(8)), with_normals), ("x", "pos", "edge_index")),
    "pools": Case(lambda: Called(pyg.SAGEConv(4, 2), pooled), (*PLAIN, "batch")),
    "interaction": Case(Interaction, WITH_ATTR),
    "potential": Case(Potential, ("pos", "z", "edge_index")),
    "attention": Case(lambda: Called(nn.Linear(4, 4), attention)),
    "written_norm": Case(lambda: Called(nn.Linear(4, 4), written_norm)),
    "in_place": Case(lambda: Called(nn.Linear(4, 4), in_place)),
    "aten_arithmetic": Case(lambda: Called(nn.Linear(1, 1), aten_ops.arithmetic), only_as_pt2=True),
    "aten_reductions": Case(lambda: Called(nn.Linear(1, 1), aten_ops.reductions), only_as_pt2=True),
    "aten_further": Case(aten_ops.Further, only_as_pt2=True),
    "aten_dense": Case(aten_ops.Dense, only_as_pt2=True),
    "aten_rearranged": Case(lambda: Called(nn.Linear(1, 1), aten_ops.rearranged), only_as_pt2=True),
    "aten_indexed": Case(lambda: Called(nn.Linear(1, 1), aten_ops.indexed), only_as_pt2=True),
}
