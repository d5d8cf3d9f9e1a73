"""Writes the networks of `mesh` and `tracking` to FOLDER from each exporter, for gnn-bench --model.

python benchmarks/peers/export.py FOLDER
"""

import sys
from pathlib import Path

import torch

from edge_networks import SIZES, Network, traced_onnx

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, (_, _, width, blocks) in SIZES.items():
    model = Network(width, blocks, tuned=False).eval()
    example = (torch.randn(7, 11), torch.randint(7, (2, 13)), torch.randn(13, 3))
    free = [{axis: torch.export.Dim.AUTO} for axis in (0, 1, 0)]
    program = torch.export.export(model, example, dynamic_shapes=free)
    torch.export.save(program, folder / f"{name}.pt2")
    torch.onnx.export(program, f=folder / f"{name}.onnx", verbose=False)
    (folder / f"{name}.traced.onnx").write_bytes(traced_onnx(model, example))
