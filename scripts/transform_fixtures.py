"""Writes tests/files/transforms.pt: what PyG's transforms and edge masks give in float64.

Run it with torch 2.13 and torch_geometric 2.7. Inputs and parameters are multiples of 1/128, so
that every floating type holds them exactly.
"""

from pathlib import Path
from typing import Any

import torch
import torch_geometric.transforms as T
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.explain import AttentionExplainer, Explainer
from torch_geometric.explain.algorithm.utils import clear_masks, set_masks
from torch_geometric.nn import GAT, GCN, GraphSAGE

OUT = Path(__file__).resolve().parents[1] / "tests/files/transforms.pt"


def exact(*shape: int) -> Tensor:
    return torch.randint(-128, 129, shape) / 128


def make_graph() -> Data:
    """Two cycles of which one feeds the other, a pair, and a node with no edge."""
    pairs = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 6), (6, 3), (4, 3), (1, 0)]
    pairs += [(5, 3), (7, 8), (8, 7)]
    return Data(
        x=exact(10, 3),
        pos=exact(10, 3),
        y=torch.arange(10) % 3,
        edge_index=torch.tensor(pairs)[torch.randperm(len(pairs))].t().contiguous(),
        edge_weight=torch.randint(32, 129, (len(pairs),)) / 128,
        edge_attr=exact(len(pairs), 2),
        face=torch.tensor([[0, 1, 7], [1, 2, 2], [2, 5, 9]]),
    )


def transformed(graph: Data) -> dict[str, Data]:
    def only(*names: str) -> Data:
        return Data(**{name: graph[name] for name in names})

    def gdc(**options: Any) -> Data:
        result = T.GDC(**options)(Data(graph.x, graph.edge_index, graph.edge_weight))
        # PyG keeps zeros, which rounding also makes of either sign.
        kept = result.edge_attr.abs() > 1e-13
        return Data(edge_index=result.edge_index[:, kept], edge_attr=result.edge_attr[kept])

    plain = only("x", "pos", "y", "edge_index", "edge_weight", "edge_attr")
    return {
        "constant": T.Constant(0.5)(plain),
        "out_degree": T.OneHotDegree(4)(plain),
        "in_degree": T.OneHotDegree(4, in_degree=True, cat=False)(plain),
        "distance": T.Distance()(plain),
        "raw_distance": T.Distance(norm=False, cat=False)(plain),
        "cartesian": T.Cartesian()(plain),
        "cartesian_in_range": T.Cartesian(max_value=3, interval=(-1, 2))(plain),
        "normalize_scale": T.NormalizeScale()(plain),
        **{f"rotate_{axis}": T.RandomRotate((30, 30), axis)(plain) for axis in range(3)},
        "face_to_edge": T.FaceToEdge()(only("pos", "face")),
        "virtual_node": T.VirtualNode()(plain),
        "weak": T.LargestConnectedComponents(2)(plain),
        "strong": T.LargestConnectedComponents(connection="strong")(plain),
        "sign": T.SIGN(2)(plain),
        "walks": T.AddRandomWalkPE(5)(only("x", "edge_index")),
        "ppr": gdc(sparsification_kwargs={"method": "threshold", "avg_degree": 3}),
        "heat": gdc(
            normalization_in="row",
            normalization_out="sym",
            diffusion_kwargs={"method": "heat", "t": 2},
            sparsification_kwargs={"method": "topk", "k": 2, "dim": 0},
        ),
        "coeff": gdc(
            self_loop_weight=0.5,
            normalization_in="col",
            normalization_out="row",
            diffusion_kwargs={"method": "coeff", "coeffs": [0.5, 0.3, 0.2]},
            sparsification_kwargs={"method": "threshold", "eps": 0.06},
        ),
    }


def masked(graph: Data) -> dict[str, Tensor]:
    """Each model's parameters, and its output with the weights as an edge mask."""
    found = {}
    models = {
        "gcn": GCN(3, 4, 2, 3),
        "sage": GraphSAGE(3, 4, 2, 3),
        "gat": GAT(3, 4, 2, 3, heads=2),
    }
    for name, model in models.items():
        for key, parameter in model.named_parameters():
            parameter.data = found[f"{name}.model.{key}"] = exact(*parameter.shape)
        set_masks(model, graph.edge_weight, graph.edge_index, apply_sigmoid=False)
        found[f"{name}.out"] = model(graph.x, graph.edge_index).detach()
        clear_masks(model)
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(models["gat"], AttentionExplainer(), "model", config, None, "object")
    return found | {"gat.attention": explainer(graph.x, graph.edge_index).edge_mask.detach()}


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    graph = make_graph()
    found = masked(graph) | {f"input.{key}": value for key, value in graph}
    for name, result in transformed(graph).items():
        for key, value in result:
            if isinstance(value, Tensor) and not (key in graph and value is graph[key]):
                found[f"{name}.{key}"] = value
    torch.save({key: value.contiguous().clone() for key, value in found.items()}, OUT)


main()
