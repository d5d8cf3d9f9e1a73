"""Writes tests/files/checkpoints/: the forms in which PyTorch's users save their models.

Most hold the weights of tests/files/GCN.pt, so run scripts/file_fixtures.py first.
Needs: pip install torch==2.13.* torch_geometric==2.7.*
"""

import argparse
import collections
import datetime
import enum
import functools
import json
from pathlib import Path, PurePosixPath
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import nn
from torch_geometric.nn import models

FILES = Path(__file__).resolve().parents[1] / "tests" / "files"
FOLDER = FILES / "checkpoints"


class Stage(enum.Enum):
    FIT = 1


class AttributeDict(dict[str, Any]):
    """As Lightning keeps its hyperparameters."""


class KeywordsOnly:
    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, int]]:
        return (), {"size": 1}


def save(value: object, name: str, protocol: int = 2, legacy: bool = False) -> None:
    # The old format holds each Module class's source code, and its path on this machine.
    source = (["class Net: ..."], 0, "net.py")
    with mock.patch("torch.serialization.get_source_lines_and_file", return_value=source):
        torch.save(
            value,
            FOLDER / name,
            pickle_protocol=protocol,
            _use_new_zipfile_serialization=not legacy,
        )


def gcn(trained: bool = True) -> Any:
    arguments = json.loads((FILES / "GCN.json").read_text())
    del arguments["model"]
    model = models.GCN(**arguments)
    if trained:
        model.load_state_dict(torch.load(FILES / "GCN.pt"))
    return model


def stepped_adam(model: Any) -> Any:
    optimizer = torch.optim.Adam(model.parameters(), lr=0)
    torch.stack([parameter.sum() for parameter in model.parameters()]).sum().backward()
    optimizer.step()
    return optimizer


def write_training_runs() -> None:
    model = gcn()
    run = {
        "model": "GCN",
        "args": argparse.Namespace(data=PurePosixPath("cora"), stage=Stage.FIT),
        "scores": [np.float64(0.5), np.arange(3, dtype="f2"), np.array(["a", None])],
        "seen": ({1, 2}, frozenset("a"), collections.deque([1.5]), bytearray(b"\xff"), 1j),
        "random": (np.random.default_rng(0).bit_generator.state, 7**1000),
        "others": (datetime.date(2020, 1, 1), functools.partial(max, 1), KeywordsOnly()),
        "spectrum": torch.ones(2, dtype=torch.complex64),
        "adjacency": torch.eye(2).to_sparse(),
        "net": model.state_dict(),
    }
    for protocol, legacy in [(2, True), (3, False), (4, True), (5, False)]:
        save(run, f"run_{protocol}.pt", protocol, legacy)
    save((model.state_dict(), stepped_adam(model).state_dict(), 3), "tuple.pt")
    hyper_parameters = AttributeDict(criterion=nn.BCEWithLogitsLoss(pos_weight=torch.ones(1)))
    state = nn.ModuleDict({"model": model}).state_dict()
    save({"hyper_parameters": hyper_parameters, "state_dict": state}, "lightning.ckpt")


def write_models() -> None:
    save(gcn(), "whole_gcn.pt")
    inner = gcn()
    inner.convs[1] = torch.compile(inner.convs[1])
    save(torch.compile(nn.DataParallel(inner)).state_dict(), "wrapped.pt")
    pair = nn.ModuleDict({"student": gcn(trained=False), "teacher": gcn()})
    save(pair.state_dict(), "two_models.pt")
    save({"model": gcn(trained=False).state_dict(), "ema": gcn().state_dict()}, "with_average.pt")


def write_small_modules() -> None:
    """Small enough for the fuzzer. Element i of the shared storage is i."""
    values = torch.arange(6.0)
    layer = nn.Linear(2, 1, bias=False)
    layer.weight = nn.Parameter(values[:2].view(1, 2))
    module = nn.Module()
    module.first = module.again = layer
    module.scale = nn.Parameter(values[2:3])
    module.mean = nn.Buffer(values[3:4])
    module.register_buffer("cache", values[4:5], persistent=False)
    module.plain = {"rows": [values[5:]], "owner": module}
    assert list(module.state_dict()) == ["scale", "mean", "first.weight", "again.weight"]
    save(module, "small_zip.pt", 4)
    save(module, "small_legacy_2.pt", 2, legacy=True)
    save(module, "small_legacy_5.pt", 5, legacy=True)
    save(torch.fx.symbolic_trace(nn.Sequential(layer)), "traced.pt")
    unreadable = {
        "sparse": torch.eye(2).to_sparse(),
        "complex": torch.ones(2, dtype=torch.complex64),
        "float8": torch.ones(2).to(torch.float8_e4m3fn),
        "meta": torch.ones(2, device="meta"),
    }
    for name, tensor in unreadable.items():
        save({"w": tensor}, f"{name}.pt")
    save(nn.LazyLinear(2).state_dict(), "lazy.pt")


if __name__ == "__main__":
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)
    write_training_runs()
    write_models()
    write_small_modules()
