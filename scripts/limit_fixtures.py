"""Writes the files in tests/files/ that lie past a limit, or name another file.

Needs: pip install h5py
"""

import gzip
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import h5py

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "files"


def write_zip(name: str, members: dict[str, bytes]) -> None:
    with zipfile.ZipFile(FOLDER / name, "w") as archive:
        for member, content in members.items():
            archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED, 9)


def plain(file: h5py.File) -> None:
    file.create_dataset("x", data=[1, 2], compression="gzip", shuffle=True, fletcher32=True)
    file["node_ids"] = ["a", "b"]


def external_link(file: h5py.File) -> None:
    file["x"] = h5py.ExternalLink("plain.h5", "x")


def external_data(file: h5py.File) -> None:
    file.create_dataset("x", (2,), "i1", external="plain.h5")


def virtual(file: h5py.File) -> None:
    layout = h5py.VirtualLayout((2,), "i8")
    layout[:] = h5py.VirtualSource("plain.h5", "x", (2,))
    file.create_virtual_dataset("x", layout)


def plugin(file: h5py.File) -> None:
    file.create_dataset("x", data=[[0] * 100] * 2, compression="lzf")


def twice_deflated(file: h5py.File) -> None:
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_deflate(9)
    file.create_dataset("x", data=[1, 2], chunks=(2,), compression="gzip", dcpl=creation)


def large_shape(file: h5py.File) -> None:
    file.create_dataset("x", (2, 1 << 30), "f4", chunks=True)


def large_chunk(file: h5py.File) -> None:
    file.create_dataset("x", (2,), "f4", chunks=(1 << 29,), maxshape=(None,), compression="gzip")


def deep(file: h5py.File) -> None:
    file.create_group("/".join("a" * 20))


def long_path(file: h5py.File) -> None:
    file.create_group("a" * 70_000)


def shared_text(file: h5py.File) -> None:
    """Every string is the same long one, which is stored once."""
    count, reference_bytes = 4096, 16
    texts = file.create_dataset("node_ids", (count,), h5py.string_dtype(), chunks=(count,))
    texts[0] = "a" * 100_000
    file.flush()
    first = texts.id.read_direct_chunk((0,))[1][:reference_bytes]
    texts.id.write_direct_chunk((0,), first * count)


def graph_file(add: Callable[[h5py.File], None]) -> bytes:
    with tempfile.NamedTemporaryFile() as scratch:
        with h5py.File(scratch.name, "w", libver=("v108", "v110")) as file:
            file.attrs["gnn_graph_version"] = 1
            file["edge_index"] = [[0], [1]]
            add(file)
        return Path(scratch.name).read_bytes()


if __name__ == "__main__":
    comments = gzip.compress((b"#" * 1023 + b"\n") * 1024, mtime=0) * 2000
    write_zip("twice_compressed.zip", {"T_A.txt": b"", "T_graph_indicator.txt.gz": comments})
    others = [external_link, external_data, virtual, plugin]
    too_large = [twice_deflated, large_shape, large_chunk, deep, long_path, shared_text]
    cases = [plain, *others, *too_large]
    write_zip("hdf5_limits.zip", {f"{add.__name__}.h5": graph_file(add) for add in cases})
