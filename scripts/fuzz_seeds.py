"""Writes each fuzz target's first inputs into FOLDER/TARGET/, as tests/fuzz/targets.cpp reads them.

python3 scripts/fuzz_seeds.py FOLDER
"""

import gzip
import io
import struct
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
Files = Mapping[str, str | bytes]
NODES = "id,age,height,topic,split\n1,30,1.5,a,train\n2,41,1.75,b,val\n3,5,2,,test\n"


def encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def bundle(first: str | bytes = "", others: Files | None = None, options: str = "-") -> bytes:
    files = {"options": options, **(others or {})}
    parts = [f"\n==> {name} <==\n".encode() + encoded(content) for name, content in files.items()]
    return encoded(first) + b"".join(parts)


def fixtures(*patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in TESTS.glob(pattern))


def zipped_and_not(*patterns: str) -> list[bytes]:
    """A zip's checksums stop most changes, so its members also stand in a folder."""
    seeds = []
    for path in fixtures(*patterns):
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        seeds += [path.read_bytes(), bundle(others=members)]
    return seeds


def npy(code: str, shape: tuple[int, ...], *values: float, fortran: bool = False) -> bytes:
    letters = {"b1": "?", "i1": "b", "i4": "i", "i8": "q", "u8": "Q", "f2": "e", "f4": "f"}
    header = f"{{'descr': '{code}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    data = struct.pack(f"{code[0]}{len(values)}{letters.get(code[1:], 'd')}", *values)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def pickle_seeds() -> list[bytes]:
    plain = fixtures("io/fixtures/*.pickle", "datasets/fixtures/ind.*")
    torch = zipped_and_not("files/views.pt", "files/training_run.pt", "files/expanded.pt")
    torch += zipped_and_not("files/whole_model.pt", "files/checkpoints/small_zip.pt")
    plain += fixtures("files/legacy.pt", "files/checkpoints/small_legacy_*.pt")
    # One view and no memo, so that most changes fall on its offset, shape and strides.
    view = (
        b"\x80\2}U\1wctorch._utils\n_rebuild_tensor_v2\n("
        b"(U\7storagectorch\nCharStorage\nU\x010U\3cpuK\6tQ"
        b"K\0K\2K\3\x86K\3K\1\x86\x89}tRs."
    )
    small = bundle(others={"w/data.pkl": view, "w/data/0": "abcdef"})
    return [small, *(path.read_bytes() for path in plain), *torch]


def npy_seeds() -> list[bytes]:
    edges = npy("<i8", (2, 3), 0, 1, 2, 1, 0, 3)
    graphs = {"edge_index": edges, "y": npy("<f8", (2, 2), 0, 1, 1, 1)}
    layouts = [
        {
            "edges": npy(">i4", (2, 2), 0, 1, 2, 3, fortran=True),
            "x": npy("<f2", (4, 1), 1, 2, 3, 4),
            "y": npy("<i1", (4,), 0, 1, -1, 2),
            "edge_weight": npy("<f4", (2, 1), 0.5, 2),
            "train_masks": npy("<b1", (2, 4), 1, 1, 0, 0, 0, 1, 1, 0),
            "val_idx": npy("<u8", (1,), 3),
        },
        graphs | {"ptr": npy("<i4", (3,), 0, 2, 4), "edge_attr": npy("<i1", (3,), 1, 2, 3)},
        graphs | {"batch": npy("<i1", (4,), 0, 0, 1, 1), "num_nodes": npy("<i8", (), 4)},
    ]
    return [
        bundle(edges, {"nodes.csv": NODES}),
        npy(">f8", (3, 3), 0, 1, 0, 2, 0, 0, 0, 0, 1, fortran=True),
        *(bundle(others={f"{name}.npy": one for name, one in each.items()}) for each in layouts),
        *zipped_and_not("files/csr.npz", "files/scipy.npz"),
    ]


def safetensors_seeds() -> list[bytes]:
    seeds = [path.read_bytes() for path in fixtures("files/*.safetensors")]
    for dtype, width in {"F64": 8, "BF16": 2, "U64": 8, "I16": 2, "BOOL": 1}.items():
        entry = f'{{"dtype":"{dtype}","shape":[2,1],"data_offsets":[0,{2 * width}]}}'
        header = f'{{"__metadata__":{{"format":"pt"}},"w":{entry}}}'.encode()
        seeds.append(struct.pack("<Q", len(header)) + header + bytes(range(2 * width)))
    return seeds


def matrix_market_seeds() -> list[bytes]:
    texts = [
        f"%%MatrixMarket matrix {rest}"
        for rest in [
            "coordinate real general\n% a comment\n3 3 2\n1 2 0.5\n3 1 -2e1\n",
            "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
            "array integer skew-symmetric\r\n3 3\r\n1\r\n0\r\n2\r\n",
        ]
    ]
    packed = gzip.compress(texts[0].encode(), mtime=0)
    return [packed, bundle(texts[1], {"nodes.csv": NODES}, "lu"), *map(bundle, texts)]


def edge_list_seeds() -> list[bytes]:
    lists = [
        "source,target,weight\n1,2,0.5\n2,3,1\n",
        "# FromNodeId\tToNodeId\n1\t2\n3\t1\n",
        '\ufeffA title\r\nfrom;to;w\r\n"a;b";c;0,5\r\n"c\nd";Ann;2\r\n',
        "1 2 {'weight': np.float64(0.5)}\n2  3 {} # a note\n",
        ",0,1\n0,3.0,007\n1,2,3\n",
    ]
    masks = "node|x|label|train_mask|test_mask\n1|true|0.5|1|0\n2|false|NA|0|1\n"
    return [
        *map(bundle, lists),
        gzip.compress(lists[0].encode(), mtime=0),
        bundle(lists[0], {"nodes.csv": NODES}, "lfu"),
        bundle(lists[1], {"nodes.csv": masks}, "r"),
        bundle(lists[1], {"nodes.csv": "1 0\n2 1\n4 1\n"}, "n"),
    ]


def cells_seeds() -> list[bytes]:
    edges = (
        'txn_id,date,sender,receiver,amount\nt1,31/01/24 9:00 PM,a,b,"$1,200.5"\nt2,,b,Zoë,(7)\n'
    )
    columns = {
        "customer": ["a", "b", "Zoe\u0308", "#d"],
        "age": ["1.234,5 €", "n/a", "45 %", "0"],
        "joined": ["2024-02-29T01:30:00+01:00", "Feb 3, 2021", "", "10:00"],
        "vector": ["[1, 0]", "0.5 2", "", "3;4"],
        "tags": ["x|y", "y", "X|y", "x"],
        "shop_id": ["7", "07", "7", "9"],
        "topic": ["NA", "EU", "eu", "?"],
    }
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    nodes = "".join("\t".join(row) + "\n" for row in rows)
    return [
        bundle(edges, {"nodes.csv": nodes}, "g"),
        bundle(edges.encode("utf-16"), {"nodes.csv": nodes}, "lgu"),
        bundle("from;to;Größe\nBär;a;1,5\n".encode("cp1252"), {}, "ek"),
        bundle("userId,movieId,rating,timestamp\n1,1,4,1300000000\n2,1,3,1300000450\n", {}, "bw"),
        bundle("% sym positive\n1 2 3 20240131\n2 3 1 20240201\n", {"nodes.csv": NODES}, "i"),
        bundle('Source\tTarget\tType\n"a" b\t"c\tUndirected\nc\td"\tDirected\n'),
    ]


def related_tables_seeds() -> list[bytes]:
    music = {
        "Genre.csv": "GenreId,Name\n1,Rock\n2,Jazz\n",
        "albums.csv": "id,parent_id,Year\n1,,1990\n2,1,1995\n",
        "Track.csv": "TrackId,album_id,GenreId,After\n1,2,1,\n2,2.0,2,1\n3,9,2,2\n",
        "plays.csv": "user_id,track_id,rating,date\na,1,4.5,2024-01-31\nb,3,,2024-02-01\n",
    }
    shop = {
        "products.tsv": "sku\tprice\nx1\t1.5\nx2\t2\n",
        "sales.csv": "id;sku;shop_id;paid\n1;x2;7;yes\n2;x1;7;no\n",
        "stock.csv": "sku,count\nx2,5\n",
    }
    schema = """{"label": "Year", "tables": {"Genre": {"skip": true}, "user": {"implied": true},
"Track": {"key": "TrackId", "references": {"After": "Track", "GenreId": null}},
"plays": {"references": {"user_id": "user"}, "links": ["track_id", "user_id"], "time": "date",
"ignore": ["rating"]}}}"""
    return [
        bundle(others=music),
        bundle(others=music | {"label": "Track.GenreId"}),
        bundle(others=music | {"label": "rating"}),
        bundle(others=music | {"schema": schema}),
        bundle(others=shop | {"label": "sales.paid"}),
        bundle(others=shop | {"relation": "sales"}),
    ]


def triples_seeds() -> list[bytes]:
    train = "head\trelation\ttail\nNew York\tin\t#us\r\nBär\tis\t7\n"
    others = {"valid.txt": "a r b\n\nb  r a", "test.tsv": "Bär\tis\t7\na\tr\tc\n"}
    return [bundle(train, others), bundle(train.encode("cp1252"), others, "e")]


def xyz_seeds() -> list[bytes]:
    written = (TESTS / "files/ase.xyz").read_bytes()
    plain = "1\r\nBob's water\r\ncu +1 2. .3e1 x\r\n\n1\ni = 3, a= stress={1,2,3,4,5,6}\nH 0 0 0\nVEC1 2 0 0"
    numbers = "1\nLattice=[[1,0,0], [0,2,0], [0,0,3]] Properties='pos:R:3:Z:I:1' pbc=T\n0 0 0 79"
    return [written, gzip.compress(written, mtime=0), plain.encode(), numbers.encode()]


def graphml_seeds() -> list[bytes]:
    text = """<?xml version="1.0"?><graphml>
<key id="a" for="node" attr.name="label"><default>x</default></key><key id="w" attr.name="weight"/>
<graph edgedefault="undirected"><node id="1"><data key="a">y&amp;</data>
<graph><node id="2"/><edge source="2" target="1"/></graph></node>
<edge source="1" target="3" directed="true"><data key="w">2.5</data></edge></graph></graphml>"""
    return [bundle(text), bundle(text.encode("utf-16"), {}, "u"), b"graph [ node [ id 1 ] ]"]


def tu_seeds() -> list[bytes]:
    files = {
        "A": "1, 2\n3, 4\n2, 1\n",
        "graph_indicator": "1\n1\n2\n2\n",
        "graph_labels": "1\n-1\n",
        "graph_attributes": "0.5\nnan\n",
        "node_labels": "3, 0\n4, 1\n5, 0\n3, 0\n",
        "node_attributes": "0.5, 1\n1, 2\n2, 3\n3, 4\n",
        "edge_labels": "0\n1\n0\n",
        "edge_attributes": "1\n2\n3\n",
    }
    named = {f"T_{name}.txt": text for name, text in files.items()}
    return [bundle(others=named), bundle("", named, "ru"), *zipped_and_not("files/tu.zip")]


def ogb_seeds() -> list[bytes]:
    nodes = {
        "raw/edge": "0,1\n1,2\n",
        "raw/node-feat": "1,2\n3,4\n5,6.5\n",
        "raw/node-label": "1\nnan\n0\n",
        "raw/num-node-list": "3\n",
        "raw/num-edge-list": "2\n",
        "split/a/train": "0\n",
        "split/a/valid": "2\n",
        "split/b/train": "1\n",
    }
    graphs = {
        "edge": "0,1\n1,0\n",
        "edge-feat": "1\n2\n",
        "num-node-list": "2\n0\n2\n",
        "num-edge-list": "1\n0\n1\n",
        "graph-label": "1.0,\n,0.0\n1,1\n",
    }
    return [
        bundle("", {f"products/{name}.csv": text for name, text in nodes.items()}),
        bundle("", {f"{name}.csv": text for name, text in graphs.items()}, "u"),
        *zipped_and_not("files/ogb.zip"),
    ]


def exported_models(suffix: str) -> list[bytes]:
    with zipfile.ZipFile(TESTS / "files/imported.zip") as zoo:
        small = ("odd.", "in_place.", "attention.", "GraphNorm.", "GATConv.traced")
        return [zoo.read(n) for n in zoo.namelist() if n.startswith(small) and n.endswith(suffix)]


def pt2_seeds() -> list[bytes]:
    archives = [zipfile.ZipFile(io.BytesIO(model)) for model in exported_models(".pt2")]
    return [bundle(others={name: pt2.read(name) for name in pt2.namelist()}) for pt2 in archives]


def onnx_seeds() -> list[bytes]:
    return [bundle(model, {"weights.bin": bytes(12)}) for model in exported_models(".onnx")]


def saved_model_seeds() -> list[bytes]:
    return [path.read_bytes() for path in fixtures("files/imported_v1.safetensors")]


SEEDS = {
    "pickle": pickle_seeds,
    "npy": npy_seeds,
    "safetensors": safetensors_seeds,
    "pt2": pt2_seeds,
    "onnx": onnx_seeds,
    "saved_model": saved_model_seeds,
    "matrix_market": matrix_market_seeds,
    "edge_list": edge_list_seeds,
    "cells": cells_seeds,
    "related_tables": related_tables_seeds,
    "triples": triples_seeds,
    "xyz": xyz_seeds,
    "graphml": graphml_seeds,
    "tu": tu_seeds,
    "ogb": ogb_seeds,
}

if __name__ == "__main__":
    for target, make_seeds in SEEDS.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make_seeds()):
            (folder / f"seed-{number}").write_bytes(seed)
