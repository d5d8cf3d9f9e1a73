"""Writes the files in tests/files/ with NumPy, PyTorch and PyG, as their users would save them.

Needs: pip install torch==2.13.* torch_geometric==2.7.* safetensors scipy
"""

import gzip
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import scipy.sparse
import torch
from torch_geometric.nn import models

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "files"
MODELS: dict[str, dict[str, Any]] = {
    "GCN": {"norm": "batch_norm"},
    "GraphSAGE": {"jk": "cat", "dropout": 0.5},
    "GIN": {"norm": "layer_norm", "train_eps": True},
    "GAT": {"heads": 2, "edge_dim": 2, "v2": True, "share_weights": True},
    "EdgeCNN": {"act": "elu"},
}


def write_numbers() -> None:
    """Element (i, j, k) is 12 i + 4 j + k, in every type, byte order and memory order."""
    values = np.arange(24).reshape(2, 3, 4)
    arrays: dict[str, Any] = {
        f"{code}_{name}_{order}": np.array(values, mark + code, order=order)
        for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
        for name, mark in [("little", "<"), ("big", ">")]
        for order in "CF"
    }
    np.savez_compressed(FOLDER / "numbers.npz", **arrays)


def write_weights() -> None:
    base = torch.arange(12.0).reshape(3, 4)
    state = {
        "base": base,
        "transposed": base.t(),
        "corner": base[1:, 1::2],
        "repeated": base[2, 3].expand(2),
        "half": base[0].half(),
        "brain": base[1].bfloat16(),
        "double": base[2].double(),
        "count": torch.tensor(2**40),
        "flags": base[0] > 1,
        "none": torch.zeros(0, 3),
        "parameter": torch.nn.Parameter(-base[0, 1:]),
    }
    torch.save(state, FOLDER / "views.pt")
    packed = {name: value.detach().contiguous().clone() for name, value in state.items()}
    safetensors.torch.save_file(packed, FOLDER / "views.safetensors")
    layer = torch.nn.Linear(2, 1)
    run = {
        "epoch": 3,
        "seen": {Path("graph.npz")},
        "best": np.float64(0.5),
        "model_state_dict": layer.state_dict(),
        "optimizer": torch.optim.Adam(layer.parameters()).state_dict(),
    }
    torch.save(run, FOLDER / "training_run.pt")
    torch.save({"huge": torch.zeros(1).expand(2**20, 2**20)}, FOLDER / "expanded.pt")
    torch.save(layer, FOLDER / "whole_model.pt")
    torch.save(layer.state_dict(), FOLDER / "legacy.pt", _use_new_zipfile_serialization=False)


def write_models() -> None:
    """Each model's arguments, weights, and outputs in float64 on graph.npz."""
    x, edges = torch.randn(20, 5), torch.randint(20, (2, 60))
    weight, attr = torch.rand(60), torch.randn(60, 2)
    np.savez(FOLDER / "graph.npz", x=x, edge_index=edges, edge_weight=weight, edge_attr=attr)
    for name, options in MODELS.items():
        arguments = {"in_channels": 5, "hidden_channels": 4, "num_layers": 2, "out_channels": 3}
        model = getattr(models, name)(**arguments, **options)
        with torch.no_grad():
            for parameter in model.parameters():
                parameter.add_(0.1 * torch.randn_like(parameter))
            model(x, edges, weight, attr)  # moves the running statistics
            (FOLDER / f"{name}.json").write_text(json.dumps({"model": name} | arguments | options))
            torch.save(model.state_dict(), FOLDER / f"{name}.pt")
            out = model.double().eval()(x.double(), edges, weight.double(), attr.double())
        np.save(FOLDER / f"{name}.npy", out)


def write_zips() -> None:
    """A triangle and a single edge, in each layout."""
    tu = {
        "A": "1, 2\n4, 5\n2, 3\n3, 1\n",
        "graph_indicator": "1\n1\n1\n2\n2\n",
        "graph_labels": "1\n-1\n",
        "node_labels": "3\n4\n5\n3\n3\n",
    }
    with zipfile.ZipFile(FOLDER / "tu.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in tu.items():
            archive.writestr(zipfile.ZipInfo(f"TOY/TOY_{name}.txt"), text)
        archive.writestr(zipfile.ZipInfo("__MACOSX/TOY/._TOY_A.txt"), "\0")
    ogb = {
        "raw/edge": "0,1\n1,2\n2,0\n0,1\n",
        "raw/edge-feat": "1\n2\n3\n4\n",
        "raw/node-feat": "1,2\n3,4\n5,6\n7,8\n9,0\n",
        "raw/num-node-list": "3\n2\n",
        "raw/num-edge-list": "3\n1\n",
        "raw/graph-label": "1.0,\n,0.0\n",
        "split/scaffold/train": "1\n",
        "split/scaffold/test": "0\n",
    }
    with zipfile.ZipFile(FOLDER / "ogb.zip", "w") as archive:
        for name, text in ogb.items():
            packed = gzip.compress(text.encode(), mtime=0)
            archive.writestr(zipfile.ZipInfo(f"toy/{name}.csv.gz"), packed)
    matrix = scipy.sparse.csr_matrix([[0, 2, 0], [0, 0, 1], [0, 0, 0]])
    parts: dict[str, Any] = {
        f"{prefix}_{part}": getattr(matrix, part)
        for prefix in ["adj", "attr"]
        for part in ["data", "indices", "indptr", "shape"]
    }
    parts |= {"labels": np.int8([2, 0, 1]), "names": ["a", "b", "c"], "edge_attr": None}
    np.savez(FOLDER / "csr.npz", **parts)
    scipy.sparse.save_npz(FOLDER / "scipy.npz", matrix)


if __name__ == "__main__":
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)
    write_numbers()
    write_weights()
    write_models()
    write_zips()
