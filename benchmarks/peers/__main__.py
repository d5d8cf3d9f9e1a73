"""Times PyTorch Geometric, and tuned PyTorch, on the workloads of gnn-bench."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module

import torch

import full_graph
import operations
from edge_networks import edge_network
from forces import forces, forces_train
from hetero import hetero
from measure import Bench
from neighbors import nearest_neighbors, neighbors

WORKLOADS: dict[str, Callable[[Bench], None]] = {
    "cora-gcn": partial(full_graph.citation_gcn, "cora"),
    "citeseer-gcn": partial(full_graph.citation_gcn, "citeseer"),
    "cora-gat": full_graph.cora_gat,
    "arxiv-gcn": partial(full_graph.shaped_gcn, "arxiv"),
    "arxiv-sage": full_graph.arxiv_sage,
    "arxiv-gat": full_graph.arxiv_gat,
    "reddit-gcn": partial(full_graph.shaped_gcn, "reddit"),
    "products-gcn": partial(full_graph.shaped_gcn, "products"),
    "mesh": partial(edge_network, "mesh", False),
    "mesh-train": partial(edge_network, "mesh", True),
    "tracking": partial(edge_network, "tracking", False),
    "tracking-train": partial(edge_network, "tracking", True),
    "forces": forces,
    "forces-train": forces_train,
    "hetero": hetero,
    "neighbors": partial(neighbors, False),
    "neighbors-periodic": partial(neighbors, True),
    "neighbors-knn": nearest_neighbors,
    "spmm": operations.spmm,
    "sampling": operations.sampling,
    "spgrad": operations.spgrad,
    "matmul": operations.matmul,
    "latency": operations.latency,
    "embedding": operations.embedding,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="GNN_DATA_DIR names the folder that holds planetoid/."
    )
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--only", default="", help="time only the peers whose name has this text")
    parser.add_argument("--dgl", action="store_true", help="time DGL in place of the others")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore")
    workloads = import_module("with_dgl").WORKLOADS if arguments.dgl else WORKLOADS
    for name in filter(workloads.__contains__, arguments.workloads):
        workloads[name](Bench(name, torch.device(arguments.device), arguments.only))


main()
