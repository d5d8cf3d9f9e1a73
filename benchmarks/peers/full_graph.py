"""The workloads that train on a whole graph."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from graphs import Graph, planetoid, shaped, with_index_type
from measure import Bench
from training import Recipe, training_step
from tuned import Pattern, SparseInputGCN, TunedGAT, TunedGCN, TunedSAGE

PYG_ON_GPU = ("fp16", "compile fp16")


def chain(
    layer: Callable[[int, int], torch.nn.Module], widths: list[int]
) -> Callable[[], list[torch.nn.Module]]:
    return lambda: [layer(a, b) for a, b in pairwise(widths)]


def train(
    bench: Bench,
    peer: str,
    recipe: Recipe,
    graph: Graph,
    adjacency: Tensor,
    gpu_switches: Sequence[str] = (),
    calls: int = 1,
) -> None:
    for switches in ["", *gpu_switches] if bench.cuda else [""]:
        make_step = partial(training_step, recipe, graph, adjacency, switches)
        bench.report(f"{peer} {switches}".strip(), make_step, calls)


def citation_gcn(name: str, bench: Bench) -> None:
    graph = planetoid(name, bench.device)
    pyg = Recipe(chain(partial(GCNConv, cached=True), graph.widths), drop_input=True)
    switches = ("fp16", "cudagraph", "compile", "compile cudagraph")
    train(bench, "pyg", pyg, graph, graph.edges, switches, 100 if bench.cuda else 5)
    _, hidden, classes = graph.widths
    tuned = Recipe(lambda: [SparseInputGCN(graph.x, hidden), TunedGCN(hidden, classes)])
    train(bench, "tuned", tuned, graph, graph.normalized_csr(torch.int32), ["cudagraph"], 100)


def cora_gat(bench: Bench) -> None:
    graph = planetoid("cora", bench.device)

    def recipe(add_self_loops: bool) -> Recipe:
        gat = partial(GATConv, dropout=0.6, add_self_loops=add_self_loops)
        features, _, classes = graph.widths
        return Recipe(lambda: [gat(features, 8, heads=8), gat(64, classes)], F.elu, 0.6, True)

    calls = 100 if bench.cuda else 5
    train(bench, "pyg", recipe(True), graph, graph.edges, calls=calls)
    looped = graph.edges_with_loops()
    train(bench, "pyg with loops given", recipe(False), graph, looped, ["compile cudagraph"], calls)

    def tuned() -> list[torch.nn.Module]:
        pattern, (features, _, classes) = Pattern(looped, len(graph.x)), graph.widths
        first = TunedGAT(pattern, features, 8, heads=8, dropout=0.6, sparse_input=graph.x)
        return [first, TunedGAT(pattern, 64, classes, dropout=0.6)]

    train(bench, "tuned", Recipe(tuned, F.elu, 0.6), graph, looped, ["cudagraph"], 4 * calls)


def shaped_gcn(name: str, bench: Bench) -> None:
    graph = shaped(name, bench.device)
    if name == "arxiv":  # On the larger shapes, one row per edge does not fit in memory.
        pyg = Recipe(chain(partial(GCNConv, cached=True), graph.widths))
        train(bench, "pyg", pyg, graph, graph.edges, PYG_ON_GPU)
    csr = Recipe(chain(partial(GCNConv, normalize=False), graph.widths))
    train(bench, "pyg csr", csr, graph, graph.normalized_csr(torch.int64))
    tuned = Recipe(chain(TunedGCN, graph.widths))
    train(bench, "tuned", tuned, graph, graph.normalized_csr(torch.int32), ["fp16"])


def arxiv_sage(bench: Bench) -> None:
    graph = shaped("arxiv", bench.device)
    recipe = Recipe(chain(SAGEConv, graph.widths))
    if bench.cuda:  # A row for each edge takes more than 20 GB.
        train(bench, "pyg", recipe, graph, graph.edges, PYG_ON_GPU)
    ones = torch.ones(graph.edges.size(1), device=bench.device)
    coo = torch.sparse_coo_tensor(graph.edges.flip(0), ones, (len(graph.x), len(graph.x)))
    train(bench, "pyg csr", recipe, graph, coo.coalesce().to_sparse_csr())
    csr = with_index_type(coo.coalesce().to_sparse_csr(), torch.int32)
    train(bench, "tuned", Recipe(chain(TunedSAGE, graph.widths)), graph, csr, ["fp16"])


def arxiv_gat(bench: Bench) -> None:
    graph = shaped("arxiv", bench.device)
    gat = partial(GATConv, add_self_loops=False)
    recipe = Recipe(lambda: [gat(128, 64, heads=4), gat(256, 64, heads=4), gat(256, 40)])
    if bench.cuda:  # A row for each edge takes more than 20 GB.
        train(bench, "pyg", recipe, graph, graph.edges_with_loops(), PYG_ON_GPU)

    def tuned() -> list[torch.nn.Module]:
        layer = partial(TunedGAT, Pattern(graph.edges_with_loops(), len(graph.x)))
        return [layer(128, 64, heads=4), layer(256, 64, heads=4), layer(256, 40)]

    train(bench, "tuned", Recipe(tuned), graph, graph.edges)
