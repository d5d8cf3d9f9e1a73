"""Writes tests/files/imported.zip: each model of zoo.py from each exporter, and what it gives.

A model is exported on one graph. NAME.npz has two others, the second with no edge, and PyTorch's
results on them in float64, with the gradients of the sum of sin(outputs).

Needs: pip install torch==2.13.* torch_geometric==2.7.* onnx onnxruntime onnxscript
"""

import copy
import io
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from exporters import EXPORTERS, Inputs
from odd_files import odd_files
from zoo import CASES, Case, make_inputs

TARGET = Path(__file__).resolve().parents[2] / "tests" / "files" / "imported.zip"


def inputs_of(case: Case, nodes: int, edges: int) -> Inputs:
    inputs = make_inputs(nodes, edges)
    return {name: inputs[name] for name in case.inputs}


def built(case: Case) -> nn.Module:
    """No weight is left at 0 or 1, where a lost term would not show."""
    model = case.build().eval()
    for name, value in model.state_dict().items():
        if value.is_floating_point():
            value += 0.2 * (torch.rand_like(value) - (0 if "var" in name else 0.5))
    return model


def results(model: nn.Module, inputs: Inputs) -> dict[str, Tensor]:
    model = copy.deepcopy(model).double()
    wide = {name: x.double() if x.is_floating_point() else x for name, x in inputs.items()}
    first = next(iter(wide.values())).requires_grad_()
    torch.set_default_dtype(torch.float64)
    outputs = model(*wide.values())
    torch.set_default_dtype(torch.float32)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    torch.stack([out.sin().sum() for out in outputs if out.is_floating_point()]).sum().backward()
    return {
        **{f"input.{name}": x for name, x in inputs.items()},
        **{f"output.{i}": out.detach() for i, out in enumerate(outputs)},
        **{f"grad.{name}": p.grad for name, p in model.named_parameters() if p.grad is not None},
        "input_grad": first.grad,
    }


def require_faithful(onnx_file: bytes, expected: bytes) -> None:
    """PyTorch's exporters get some layers wrong, as ONNX Runtime shows."""
    arrays, session = np.load(io.BytesIO(expected)), onnxruntime.InferenceSession(onnx_file)
    feed = {port.name: arrays[f"input.{port.name}"] for port in session.get_inputs()}
    for i, out in enumerate(session.run(None, feed)):
        if not np.allclose(out, arrays[f"output.{i}"], atol=1e-4):
            raise ValueError("ONNX Runtime's results differ from PyTorch's")


def files_of(name: str, case: Case) -> dict[str, bytes]:
    torch.manual_seed(0)
    model, example = built(case), inputs_of(case, 7, 13)
    arrays = results(model, inputs_of(case, 11, 29))
    no_edges = results(model, inputs_of(case, 6, 0))
    arrays |= {f"no_edges.{key}": value for key, value in no_edges.items() if "grad" not in key}
    expected = io.BytesIO()
    np.savez(expected, **{key: value.numpy() for key, value in arrays.items()})
    files = {f"{name}.npz": expected.getvalue()}
    for suffix, export in EXPORTERS.items():
        if case.only_as_pt2 and suffix != "pt2":
            continue
        try:
            content = export(model, example)
            if suffix.endswith("onnx"):
                require_faithful(content, expected.getvalue())
            files[f"{name}.{suffix}"] = content
        except Exception as error:  # noqa: BLE001 (exporters fail in many ways)
            print(f"{name}.{suffix} is left out: {str(error).strip().splitlines()[0][:150]}")
    return files


def main(*names: str) -> None:
    """With names, only those models are exported again."""
    warnings.filterwarnings("ignore")
    onnxruntime.set_default_logger_severity(4)
    files: dict[str, bytes] = {}
    if names and TARGET.exists():
        with zipfile.ZipFile(TARGET) as old:
            files = {n: old.read(n) for n in old.namelist() if n.split(".")[0] not in names}
    for name in names or [*CASES, "odd"]:
        files |= odd_files() if name == "odd" else files_of(name, CASES[name])
    with zipfile.ZipFile(TARGET, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main(*sys.argv[1:])
