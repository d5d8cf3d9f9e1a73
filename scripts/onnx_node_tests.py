"""Writes ONNX's own tests of single ops to a folder: NAME/model.onnx and NAME/arrays.npz.

Needs: pip install onnx
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

TYPES = ["float16", "float32", "float64", "int32", "int64", "bool"]


def main(folder: Path) -> None:
    warnings.filterwarnings("ignore")
    for case in collect_testcases(None):
        inputs, outputs = case.data_sets[0]
        given = {f"input.{i:02}": value for i, value in enumerate(inputs)}
        given |= {f"output.{i:02}": value for i, value in enumerate(outputs)}
        arrays = {
            name: onnx.numpy_helper.to_array(value)
            if isinstance(value, onnx.TensorProto)
            else value
            for name, value in given.items()
        }
        if all(str(getattr(array, "dtype", "")) in TYPES for array in arrays.values()):
            (folder / case.name).mkdir(parents=True, exist_ok=True)
            onnx.save(case.model, folder / case.name / "model.onnx")
            np.savez(folder / case.name / "arrays.npz", **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
