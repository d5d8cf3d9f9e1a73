"""The workloads that train on a whole graph. The tuned peer goes first, in case time runs out."""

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
TUNED_ON_GPU = ("fp16", "cudagraph", "fp16 cudagraph")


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
    _, hidden, classes = graph.widths
    tuned = Recipe(
        lambda: [SparseInputGCN(graph.x, hidden), TunedGCN(hidden, classes)], in_place=True
    )
    train(bench, "tuned", tuned, graph, graph.normalized_csr(torch.int32), ["cudagraph"], 100)
    pyg = Recipe(chain(partial(GCNConv, cached=True), graph.widths), drop_input=True)
    switches = ("fp16", "cudagraph", "compile", "compile cudagraph")
    train(bench, "pyg", pyg, graph, graph.edges, switches, 100 if bench.cuda else 5)


def cora_gat(bench: Bench) -> None:
    graph = planetoid("cora", bench.device)
    features, _, classes = graph.widths
    looped = graph.edges_with_loops()

    def tuned() -> list[torch.nn.Module]:
        pattern = Pattern(looped, len(graph.x))
        first = TunedGAT(pattern, features, 8, heads=8, dropout=0.6, sparse_input=graph.x)
        return [first, TunedGAT(pattern, 64, classes, dropout=0.6)]

    def recipe(add_self_loops: bool) -> Recipe:
        gat = partial(GATConv, dropout=0.6, add_self_loops=add_self_loops)
        return Recipe(lambda: [gat(features, 8, heads=8), gat(64, classes)], F.elu, 0.6, True)

    calls = 100 if bench.cuda else 5
    train(bench, "tuned", Recipe(tuned, F.elu, 0.6), graph, looped, ["cudagraph"], 4 * calls)
    train(bench, "pyg", recipe(True), graph, graph.edges, calls=calls)
    train(bench, "pyg with loops given", recipe(False), graph, looped, ["compile cudagraph"], calls)


def shaped_gcn(name: str, bench: Bench) -> None:
    graph = shaped(name, bench.device)
    tuned = Recipe(chain(TunedGCN, graph.widths), in_place=True)
    train(bench, "tuned", tuned, graph, graph.normalized_csr(torch.int32), TUNED_ON_GPU)
    csr = Recipe(chain(partial(GCNConv, normalize=False), graph.widths))
    train(bench, "pyg csr", csr, graph, graph.normalized_csr(torch.int64))
    if name == "arxiv":  # On the larger shapes, one row per edge does not fit in memory.
        pyg = Recipe(chain(partial(GCNConv, cached=True), graph.widths))
        train(bench, "pyg", pyg, graph, graph.edges, PYG_ON_GPU)


def arxiv_sage(bench: Bench) -> None:
    graph = shaped("arxiv", bench.device)
    ones = torch.ones(graph.edges.size(1), device=bench.device)
    coo = torch.sparse_coo_tensor(graph.edges.flip(0), ones, (len(graph.x), len(graph.x)))
    csr = coo.coalesce().to_sparse_csr()
    tuned = Recipe(chain(TunedSAGE, graph.widths), in_place=True)
    train(bench, "tuned", tuned, graph, with_index_type(csr, torch.int32), TUNED_ON_GPU)
    recipe = Recipe(chain(SAGEConv, graph.widths))
    train(bench, "pyg csr", recipe, graph, csr)
    if bench.cuda:  # A row for each edge is too much for a small host.
        train(bench, "pyg", recipe, graph, graph.edges, PYG_ON_GPU)


def arxiv_gat(bench: Bench) -> None:
    graph = shaped("arxiv", bench.device)
    looped = graph.edges_with_loops()

    def layers(layer: Callable[..., torch.nn.Module]) -> list[torch.nn.Module]:
        return [layer(128, 64, heads=4), layer(256, 64, heads=4), layer(256, 40)]

    tuned = partial(layers, partial(TunedGAT, Pattern(looped, len(graph.x))))
    train(bench, "tuned", Recipe(tuned, in_place=True), graph, looped, ["cudagraph"])
    if bench.cuda:  # A row for each edge is too much for a small host.
        pyg = partial(layers, partial(GATConv, add_self_loops=False))
        train(bench, "pyg", Recipe(pyg), graph, looped, PYG_ON_GPU)
