"""The three ways out of PyTorch. Each leaves out the stack traces, which name local files."""

import io
from collections.abc import Callable

import onnx
import torch
from torch import Tensor, nn

Inputs = dict[str, Tensor]


def free_axis(name: str) -> int:
    return 1 if name == "edge_index" else 0


def exported(model: nn.Module, inputs: Inputs) -> torch.export.ExportedProgram:
    shapes = torch.export.ShapesCollection()
    for name, value in inputs.items():
        shapes[value] = {free_axis(name): torch.export.Dim.AUTO}
    return torch.export.export(model, tuple(inputs.values()), dynamic_shapes=shapes)


def saved(program: torch.export.ExportedProgram) -> bytes:
    for node in program.graph.nodes:
        for key in ["stack_trace", "nn_module_stack", "torch_fn", "from_node", "source_fn_stack"]:
            node.meta.pop(key, None)
    program.example_inputs = None
    file = io.BytesIO()
    torch.export.save(program, file)
    return file.getvalue()


def without_notes(model: onnx.ModelProto) -> bytes:
    graph = model.graph
    del graph.value_info[:]
    for part in [graph, *graph.node, *graph.input, *graph.output, *graph.initializer]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return bytes(model.SerializeToString())


def as_pt2(model: nn.Module, inputs: Inputs) -> bytes:
    return saved(exported(model, inputs))


def as_core_aten(model: nn.Module, inputs: Inputs) -> bytes:
    return saved(exported(model, inputs).run_decompositions())


def as_onnx(model: nn.Module, inputs: Inputs) -> bytes:
    program = torch.onnx.export(exported(model, inputs), input_names=list(inputs), verbose=False)
    return without_notes(program.model_proto)


def as_traced_onnx(model: nn.Module, inputs: Inputs) -> bytes:
    file = io.BytesIO()
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        file,
        dynamo=False,
        opset_version=18,
        input_names=list(inputs),
        dynamic_axes={name: {free_axis(name): f"{name}_rows"} for name in inputs},
    )
    return without_notes(onnx.load_from_string(file.getvalue()))


EXPORTERS: dict[str, Callable[[nn.Module, Inputs], bytes]] = {
    "pt2": as_pt2,
    "core.pt2": as_core_aten,
    "onnx": as_onnx,
    "traced.onnx": as_traced_onnx,
}
