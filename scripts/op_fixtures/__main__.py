"""Writes tests/gnn/op_fixtures.json: PyTorch's results and derivatives in float64, for table.py.

Run `python scripts/op_fixtures` with torch 2.13 and torch_geometric 2.7.
"""

import copy
import json
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from inputs import Input, distinct
from table import MODULES, OPS

TARGET = Path(__file__).resolve().parents[2] / "tests/gnn/op_fixtures.json"


def encoded(tensor: Tensor) -> list[Any]:
    """Its kind, its shape and its values."""
    kind = "f" if tensor.is_floating_point() else "b" if tensor.dtype == torch.bool else "i"
    values = [float(f"{value:.15g}") for value in tensor.flatten().tolist()]
    return [kind, list(tensor.shape), [int(v) if v.is_integer() else v for v in values]]


def flattened(results: Any) -> list[Tensor]:
    if isinstance(results, Tensor):
        return [results]
    return [tensor for part in results for tensor in flattened(part)]


def gradients(results: list[Tensor], leaves: list[Tensor]) -> list[Tensor]:
    """Of a weighted sum of all results, whose weights the test knows too."""
    total = sum(0 * leaf.sum() for leaf in leaves)
    for i, result in enumerate(results):
        weights = ((torch.arange(result.numel()) * 7 + i) % 11 - 4) / 8
        total = total + (result * weights.reshape(result.shape)).sum()
    return list(torch.autograd.grad(total, leaves, create_graph=True)) if leaves else []


def fixture(
    inputs: list[Tensor], module: nn.Module, call: Callable[[list[Tensor]], Any]
) -> dict[str, Any]:
    state = {name: encoded(value) for name, value in module.state_dict().items()}
    leaves = [x.requires_grad_() for x in inputs if x.is_floating_point()]
    leaves += [parameter for _, parameter in sorted(module.named_parameters())]
    results = flattened(call(inputs))
    first = gradients(results, leaves)
    return {
        "inputs": [encoded(x) for x in inputs],
        "state": state,
        "results": [encoded(x) for x in results],
        "first": [encoded(x) for x in first],
        "second": [encoded(x) for x in gradients(first, leaves)],
        "buffers": {name: encoded(value) for name, value in module.named_buffers()},
    }


def fixtures(
    name: str, makers: list[Input], module: nn.Module, call: Callable[..., Any]
) -> list[dict[str, Any]]:
    """With N at 4, and then at 0 if it occurs."""
    torch.manual_seed(zlib.crc32(name.encode()))
    for parameter in module.double().parameters():
        parameter.data = distinct(parameter.shape) / 2
    cases = []
    for n in (4, 0):
        inputs = [make(n) for make in makers]
        if n > 0 or any(x.numel() == 0 for x in inputs):
            fresh = copy.deepcopy(module)
            cases.append(fixture(inputs, fresh, partial(call, fresh)))
    return cases


def main() -> None:
    torch.set_default_dtype(torch.float64)
    entries = {
        name: fixtures(name, makers, nn.Identity(), lambda _, x, op=op: op(x))
        for name, (makers, op) in OPS.items()
    } | {name: fixtures(name, *row) for name, row in MODULES.items()}
    lines = (f'"{name}":{json.dumps(e, separators=(",", ":"))}' for name, e in entries.items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")


main()
