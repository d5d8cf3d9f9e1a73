"""Files that must be refused, or that need more than the zoo's models do."""

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from exporters import as_pt2, saved
from zoo import Called


def times(x: Tensor, factor: float) -> Tensor:
    return x * factor


scaled = torch.library.custom_op("mylib::scaled", times, mutates_args=())
scaled.register_fake(lambda x, factor: torch.empty_like(x))


class Tied(nn.Module):
    """It also has a block with no gradients, a constant, and named outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False)
        self.first.weight = self.second.weight = nn.Parameter(torch.tensor([[1.0, 3], [2, 4]]).t())

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            fixed = x * torch.tensor([10.0, 20.0])
        return {"twice": self.second(self.first(x)), "fixed": fixed + x}


class Counted(nn.Module):
    def forward(self, x: Tensor, count: int) -> Tensor:
        return x / count


def branched(_: nn.Module, x: Tensor, y: Tensor) -> Tensor:
    return x * 2 if y.size(0) > x.size(0) and x.size(0) % 2 else x * 3


def unseen_write(_: nn.Module, x: Tensor) -> Tensor:
    doubled = x * 2
    with torch.no_grad():
        doubled.clamp_(-1, 1)
    return doubled * x


def onnx_file(nodes: list[onnx.NodeProto], opset: int = 18, *weights: onnx.TensorProto) -> bytes:
    """From x to y, both fp32 vectors."""
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n"]) for name in "xy")
    graph = helper.make_graph(nodes, "graph", [x], [y], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    return bytes(model.SerializeToString())


def with_external_data(location: str) -> bytes:
    weight = onnx.numpy_helper.from_array(np.zeros(2, np.float32), "w")
    onnx.external_data_helper.set_external_data(weight, location, offset=4, length=8)
    weight.ClearField("raw_data")
    return onnx_file([helper.make_node("Add", ["x", "w"], ["y"])], 18, weight)


def odd_files() -> dict[str, bytes]:
    torch.manual_seed(0)
    x = {"x": torch.randn(3, 2)}
    lacking = [
        helper.make_node("Det", ["x"], ["a"]),
        helper.make_node("Cast", ["a"], ["b"], to=onnx.TensorProto.UINT8),
        helper.make_node("Scaled", ["b"], ["y"], domain="my.lib"),
    ]
    custom = helper.make_node("Scaled", ["x"], ["y"], domain="my.lib", factor=3.0)
    sequence = [
        helper.make_node("Constant", [], ["two"], value_int=2),
        helper.make_node("Constant", [], ["last"], value_int=-1),
        helper.make_node("SplitToSequence", ["x", "two"], ["parts"]),
        helper.make_node("SequenceAt", ["parts", "last"], ["y"]),
    ]
    relu = [helper.make_node("Relu", ["x"], ["y"])]
    files = {
        "fixed.pt2": saved(torch.export.export(nn.Linear(2, 2), (x["x"],))),
        "lacking.pt2": as_pt2(Called(nn.Identity(), lambda _, x: x.lgamma() + x.digamma()), x),
        "custom.pt2": as_pt2(Called(nn.Identity(), lambda _, x: scaled(x, 3.0)), x),
        "training.pt2": as_pt2(nn.BatchNorm1d(2), x),
        "dropout.pt2": as_pt2(nn.Dropout(0.5), x),
        "float64.pt2": as_pt2(Called(nn.Identity(), lambda _, x: x + 0.1), {"x": x["x"].double()}),
        "guarded.pt2": as_pt2(Called(nn.Identity(), branched), x | {"y": torch.randn(5)}),
        "counted.pt2": saved(torch.export.export(Counted(), (x["x"], 3))),
        "unseen_write.pt2": as_pt2(Called(nn.Identity(), unseen_write), x),
        "identity.pt2": as_pt2(nn.Flatten(0), x),
        "tied.pt2": as_pt2(Tied(), x),
        "lacking.onnx": onnx_file(lacking),
        "custom.onnx": onnx_file([custom]),
        "sequence.onnx": onnx_file(sequence),
        "opset_9.onnx": onnx_file(relu, 9),
        "opset_99.onnx": onnx_file(relu, 99),
        "external.onnx": with_external_data("weights.bin"),
        "external_above.onnx": with_external_data("inner/../../weights.bin"),
        "external_absolute.onnx": with_external_data("/nowhere/weights.bin"),
    }
    return {f"odd.{name}": content for name, content in files.items()}
