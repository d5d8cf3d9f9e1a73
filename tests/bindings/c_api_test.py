"""Calls libgnn_c through ctypes, with the standard library alone.

usage: c_api_test.py LIBRARY GNN_PROGRAM
"""

import ast
import ctypes
import io
import math
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_int32, c_int64, c_void_p
from pathlib import Path

LIBRARY, PROGRAM = sys.argv[1:3]
FILES = Path(__file__).resolve().parents[1] / "files"
ZOO = zipfile.ZipFile(FILES / "imported.zip")
FLOAT32, FLOAT64, INT64 = 0, 3, 4
C_TYPES = {FLOAT32: ctypes.c_float, FLOAT64: ctypes.c_double, INT64: c_int64}

gnn = ctypes.CDLL(LIBRARY)
for text in [gnn.gnn_last_error, gnn.gnn_model_input_name, gnn.gnn_model_output_name]:
    text.restype = c_char_p


class Array(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("dtype", c_int32),
        ("ndim", c_int32),
        ("shape", c_int64 * 8),
        ("on_gpu", c_int32),
        ("gpu", c_int32),
    ]

    def values(self):
        count = math.prod(self.shape[: self.ndim])
        return list((C_TYPES[self.dtype] * count).from_address(self.data))


def array_of(values, dtype, shape):
    elements = (C_TYPES[dtype] * len(values))(*values)
    array = Array(ctypes.addressof(elements), dtype, len(shape), (c_int64 * 8)(*shape))
    array.elements = elements
    return array


def read_npy(content):
    start = 10 + struct.unpack("<H", content[8:10])[0]
    header = ast.literal_eval(content[10:start].decode())
    dtype = {"<f4": FLOAT32, "<f8": FLOAT64, "<i8": INT64}[header["descr"]]
    elements = (C_TYPES[dtype] * math.prod(header["shape"])).from_buffer_copy(content[start:])
    return array_of(elements, dtype, header["shape"])


def arrays_of(model):
    npz = zipfile.ZipFile(io.BytesIO(ZOO.read(f"{model}.npz")))
    return {name.removesuffix(".npy"): read_npy(npz.read(name)) for name in npz.namelist()}


class CApi(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def ok(self, status):
        self.assertEqual(status, 0, gnn.gnn_last_error())

    def refused(self, status, words):
        self.assertEqual(status, 1)
        self.assertIn(words, gnn.gnn_last_error().decode())

    def close(self, actual, expected, allowed):
        pairs = zip(actual.values(), expected.values(), strict=True)
        self.assertLess(max(abs(a - b) for a, b in pairs), allowed)

    def open(self, path, precision=None):
        model = c_void_p()
        self.ok(gnn.gnn_model_open(str(path).encode(), None, precision, byref(model)))
        self.addCleanup(gnn.gnn_model_close, model)
        return model

    def session(self, model, arrays):
        session = c_void_p()
        self.ok(gnn.gnn_session_create(model, byref(session)))
        self.addCleanup(gnn.gnn_session_destroy, session)
        for name, array in arrays.items():
            if name.startswith("input."):
                self.ok(gnn.gnn_set_input(session, name[6:].encode(), byref(array)))
        return session

    def output(self, session, name=None):
        self.ok(gnn.gnn_run(session))
        out = Array()
        self.ok(gnn.gnn_get_output(session, name, byref(out)))
        return out

    def test_it_exports_nothing_else(self):
        table = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
        names = [line.split()[-1] for line in table.splitlines()]
        self.assertIn("gnn_run", names)
        self.assertEqual([name for name in names if not name.startswith("gnn_")], [])

    def test_outputs_and_gradients_are_pytorchs(self):
        model = self.open(ZOO.extract("GATConv.pt2", self.folder), b"fp64")
        names = [gnn.gnn_model_input_name(model, i) for i in range(3)]
        self.assertEqual(names, [b"x", b"edge_index", None])
        arrays = arrays_of("GATConv")
        session = self.session(model, arrays)
        self.ok(gnn.gnn_require_gradient(session, b"x", 1))
        out = self.output(session)
        self.close(out, arrays["output.0"], 1e-12)
        weights = array_of([math.cos(value) for value in out.values()], FLOAT64, out.shape[:2])
        gradient = array_of([0] * 44, FLOAT64, (11, 4))
        for _ in range(2):
            self.ok(gnn.gnn_backward(session, b"output", byref(weights)))
            self.ok(gnn.gnn_copy_gradient(session, b"x", byref(gradient)))
            self.close(gradient, arrays["input_grad"], 1e-6)

    def test_each_run_reads_the_callers_arrays_anew(self):
        arrays = arrays_of("SAGEConv")
        session = self.session(self.open(ZOO.extract("SAGEConv.pt2", self.folder)), arrays)
        edges = arrays["input.edge_index"].elements
        right = edges[:]
        edges[:] = [0] * len(right)
        self.output(session)
        edges[:] = right
        self.close(self.output(session), arrays["output.0"], 1e-5)

    def test_dlpack_carries_an_output_to_an_input_with_no_copy(self):
        arrays = arrays_of("LGConv")
        model = self.open(ZOO.extract("LGConv.pt2", self.folder))
        first, second = self.session(model, arrays), self.session(model, arrays)
        once, tensor = self.output(first), c_void_p()
        self.ok(gnn.gnn_get_output_dlpack(first, None, byref(tensor)))
        self.assertEqual(c_void_p.from_address(tensor.value).value, once.data)
        self.refused(gnn.gnn_set_input_dlpack(second, b"y", tensor), "no input 'y'")
        self.ok(gnn.gnn_set_input_dlpack(second, b"x", tensor))
        copy = array_of(once.values(), FLOAT32, once.shape[:2])
        self.ok(gnn.gnn_set_input(first, b"x", byref(copy)))
        self.close(self.output(first), self.output(second), 1e-30)

    def test_threads_share_a_model(self):
        model, arrays = self.open(ZOO.extract("GIN.pt2", self.folder)), arrays_of("GIN")

        def serve(session):
            for _ in range(20):
                self.close(self.output(session), arrays["output.0"], 1e-5)

        with ThreadPoolExecutor(3) as pool:
            list(pool.map(serve, [self.session(model, arrays) for _ in range(3)]))

    def test_a_checkpoint_predicts_as_the_command_line_does(self):
        graph, run, out = (self.folder / name for name in ["graph.npz", "run.h5", "out.npy"])
        pools = zipfile.ZipFile(io.BytesIO(ZOO.read("pools.npz")))
        with zipfile.ZipFile(graph, "w") as npz:
            for name, source in [("x", "x"), ("edge_index", "edge_index"), ("y", "batch")]:
                npz.writestr(f"{name}.npy", pools.read(f"input.{source}.npy"))
        for command in [["train", "--epochs", "2"], ["predict", "--out", out]]:
            flags = ["--dataset", graph, "--checkpoint", run, "--device", "cpu"]
            subprocess.run([PROGRAM, *command, *flags], check=True, capture_output=True)
        arrays = arrays_of("pools")
        del arrays["input.batch"]
        session = self.session(self.open(run), arrays)
        self.close(self.output(session), read_npy(out.read_bytes()), 1e-5)
        self.refused(gnn.gnn_require_gradient(session, b"x", 1), "no gradients")

    def test_mistakes_give_a_text_and_no_crash(self):
        model = c_void_p()
        self.refused(gnn.gnn_model_open(b"absent.pt2", None, None, byref(model)), "absent.pt2")
        self.refused(gnn.gnn_model_open(None, None, None, byref(model)), "the path is NULL")
        self.refused(gnn.gnn_run(None), "the session is NULL")
        arrays = arrays_of("GCNConv")
        model = self.open(ZOO.extract("GCNConv.pt2", self.folder))
        self.refused(gnn.gnn_run(self.session(model, {})), "lacks the inputs 'x', 'edge_index'")
        session = self.session(model, arrays)
        self.refused(gnn.gnn_get_output(session, None, byref(Array())), "until gnn_run")
        self.refused(gnn.gnn_set_input(session, b"x", byref(Array(dtype=9))), "9 is no dtype")
        self.refused(gnn.gnn_set_input(session, b"x", byref(Array(ndim=9))), "ndim")
        self.refused(gnn.gnn_set_input(session, b"x", byref(Array())), "null")
        self.refused(gnn.gnn_set_input_dlpack(session, b"x", None), "null")
        self.output(session)
        small = array_of([0], FLOAT32, (1,))
        self.refused(gnn.gnn_copy_output(session, None, byref(small)), "cannot hold")
        self.refused(gnn.gnn_backward(session, None, None), "gnn_require_gradient")
        arrays["input.edge_index"].elements[3] = 99
        self.refused(gnn.gnn_run(session), "99")
        self.refused(gnn.gnn_get_output(session, None, byref(Array())), "until gnn_run")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
