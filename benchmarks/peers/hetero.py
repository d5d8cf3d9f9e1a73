"""Two layers of relational GraphSAGE, by PyG's to_hetero and by its RGCNConv."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn import RGCNConv, SAGEConv, to_hetero

from graphs import with_index_type
from measure import Bench, Step
from training import captured

TYPES, NODES, RELATIONS, EDGES, WIDTH = 4, 50_000, 40, 50_000, 64
NAMES = [f"n{t}" for t in range(TYPES)]
ENDS = [(r // TYPES % TYPES, r % TYPES) for r in range(RELATIONS)]


class TwoLayers(torch.nn.Module):
    def __init__(self, make: Callable[[], torch.nn.Module]) -> None:
        super().__init__()
        self.first, self.second = make(), make()


class Sage(TwoLayers):
    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        return self.second(F.dropout(self.first(x, edges).relu(), 0.5), edges)


class Relational(TwoLayers):
    def forward(self, x: Tensor, edges: Tensor, types: Tensor) -> Tensor:
        return self.second(F.dropout(self.first(x, edges, types).relu(), 0.5), edges, types)


def adjacency(edges: Tensor) -> Tensor:
    ones = torch.ones(EDGES, device=edges.device)
    coo = torch.sparse_coo_tensor(edges.flip(0), ones, (NODES, NODES))
    return with_index_type(coo.coalesce().to_sparse_csr(), torch.int32)


def training(device: torch.device, switches: str) -> Step:
    """`switches` may name rgcn, csr, fp16, compile and cudagraph."""
    half, capture = "fp16" in switches, "cudagraph" in switches
    torch.compiler.reset()
    x = [torch.randn(NODES, WIDTH, device=device) for _ in NAMES]
    edges = [torch.randint(NODES, (2, EDGES), device=device) for _ in ENDS]
    labels = torch.randint(WIDTH, (TYPES, NODES // 2), device=device)
    inputs: tuple[object, ...]
    if "rgcn" in switches:
        model = Relational(partial(RGCNConv, WIDTH, WIDTH, RELATIONS, is_sorted=True))
        offsets = torch.tensor(ENDS, device=device).unsqueeze(-1) * NODES
        types = torch.arange(RELATIONS, device=device).repeat_interleave(EDGES)
        inputs = (torch.cat(x), torch.cat(list(torch.stack(edges) + offsets), 1), types)
    else:
        relations = [(NAMES[s], f"r{r}", NAMES[t]) for r, (s, t) in enumerate(ENDS)]
        model = to_hetero(Sage(partial(SAGEConv, WIDTH, WIDTH)), (NAMES, relations))
        graphs = map(adjacency, edges) if "csr" in switches else edges
        inputs = (dict(zip(NAMES, x, strict=True)), dict(zip(relations, graphs, strict=True)))
    model.to(device)
    optimizer = torch.optim.Adam(
        model.parameters(), lr=0.01, weight_decay=5e-4, fused=True, capturable=capture
    )
    run = torch.compile(model, dynamic=False) if "compile" in switches else model

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast(
            device.type, torch.float16 if half else None, enabled=half, cache_enabled=False
        ):
            out = run(*inputs)
            parts = out.values() if isinstance(out, dict) else out.split(NODES)
            losses = [F.cross_entropy(z[: len(y)], y) for z, y in zip(parts, labels, strict=True)]
        torch.stack(losses).mean().backward()
        optimizer.step()

    return captured(step) if capture else step


def hetero(bench: Bench) -> None:
    peers = ["pyg", "pyg csr", "pyg compile", "pyg rgcn", "pyg rgcn compile"]
    if bench.cuda:
        peers += ["pyg compile cudagraph", "pyg fp16", "pyg fp16 compile cudagraph"]
    for peer in peers:
        bench.report(peer, partial(training, bench.device, peer))
