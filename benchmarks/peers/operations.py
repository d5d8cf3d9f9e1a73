"""The workloads that are not a model's training step."""

from functools import partial

import torch
import torch_geometric.typing
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import MessagePassing

from graphs import shaped, with_index_type
from measure import Bench, Step


def spgrad(bench: Bench) -> None:
    n, entries = 110_000, 860_000
    index = torch.randint(n, (2, entries), device=bench.device)

    def operands(dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        random = partial(torch.randn, device=bench.device, dtype=dtype)
        return random(entries), random(n, 200, requires_grad=True)

    def native(dtype: torch.dtype, index_type: torch.dtype | None) -> Step:
        values, dense = operands(dtype)
        a = torch.sparse_coo_tensor(index, values, (n, n)).coalesce()
        a = (with_index_type(a.to_sparse_csr(), index_type) if index_type else a).requires_grad_()
        return lambda: torch.autograd.grad(torch.sparse.mm(a, dense).sum(), (a, dense))

    def scattered(dtype: torch.dtype) -> Step:
        values, dense = operands(dtype)
        values.requires_grad_()

        def step() -> None:
            out = torch.zeros_like(dense).index_add(0, index[0], dense[index[1]] * values[:, None])
            torch.autograd.grad(out.sum(), (values, dense))

        return step

    for dtype in (torch.float32, torch.float16) if bench.cuda else (torch.float32,):
        name, calls = "" if dtype == torch.float32 else " fp16", 10 if bench.cuda else 1
        bench.report(f"csr int32{name}", partial(native, dtype, torch.int32), calls)
        bench.report(f"csr{name}", partial(native, dtype, torch.int64), calls)
        bench.report(f"coo{name}", partial(native, dtype, None), calls)
        bench.report(f"gather and scatter{name}", partial(scattered, dtype), calls)


def matmul(bench: Bench) -> None:
    def square() -> Step:
        a, b = torch.randn(2, 2048, 2048, device=bench.device)
        out = torch.empty_like(a)
        return lambda: torch.mm(a, b, out=out)

    bench.report("cuBLAS" if bench.cuda else "MKL", square, 10 if bench.cuda else 1)


def mlp(width: int) -> torch.nn.Module:
    linear = torch.nn.Linear
    return torch.nn.Sequential(linear(2 * width, width), torch.nn.ReLU(), linear(width, width))


class Interaction(MessagePassing):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.edge, self.node = mlp(width), mlp(width)

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        return x + self.node(torch.cat([x, self.propagate(edges, x=x)], 1))

    def message(self, x_i: Tensor, x_j: Tensor) -> Tensor:
        return self.edge(torch.cat([x_i, x_j], 1))

    def tuned(self, x: Tensor, edges: Tensor) -> Tensor:
        """Both of the edges' products are taken for each node: one before the gather, one after."""
        first, last = self.edge[0], self.edge[2]
        of_target, of_source = first.weight.chunk(2, 1)
        own, sent = torch.addmm(first.bias, x, of_target.t()), x @ of_source.t()
        messages = own.index_select(0, edges[1]).add_(sent.index_select(0, edges[0])).relu_()
        sums = torch.zeros_like(x).index_add_(0, edges[1], messages)
        counts = torch.bincount(edges[1], minlength=len(x)).to(x.dtype)
        received = torch.addmm(torch.outer(counts, last.bias), sums, last.weight.t())
        return x + self.node(torch.cat([x, received], 1))


def latency(bench: Bench) -> None:
    x = torch.randn(1000, 64, device=bench.device)
    layers = [Interaction(64).to(bench.device) for _ in range(4)]

    def step(tuned: bool) -> None:
        with torch.inference_mode():
            h, edges = x, torch.randint(1000, (2, 8000), device=bench.device)
            for layer in layers:
                h = layer.tuned(h, edges) if tuned else layer(h, edges)
        bench.synchronize()

    bench.report("tuned", lambda: partial(step, True), 20)
    bench.report("pyg", lambda: partial(step, False), 20)


def embedding(bench: Bench) -> None:
    def lazy_adam(rows: int) -> Step:
        table = torch.nn.Embedding(rows, 128, sparse=True, device=bench.device)
        optimizer = torch.optim.SparseAdam(table.parameters())

        def step() -> None:
            optimizer.zero_grad()
            table(torch.randint(rows, (8192,), device=bench.device)).square().sum().backward()
            optimizer.step()

        return step

    for rows in (100_000, 10_000_000):
        bench.report(f"SparseAdam, {rows} rows", partial(lazy_adam, rows), 10)


def spmm(bench: Bench) -> None:
    """The geometric mean over the widths, through MKL or cuSPARSE with int32 indices."""
    graph = shaped("arxiv", bench.device)
    n = len(graph.x)
    values = torch.rand(graph.edges.size(1), device=bench.device)
    coo = torch.sparse_coo_tensor(graph.edges.flip(0), values, (n, n))
    a = with_index_type(coo.coalesce().to_sparse_csr(), torch.int32)

    def product(width: int) -> Step:
        return partial(torch.matmul, a, torch.randn(n, width, device=bench.device))

    for width in (16, 41, 64, 128, 256):
        bench.report(f"csr, width {width}", partial(product, width), 20 if bench.cuda else 1)


def sampling(bench: Bench) -> None:
    """pyg-lib's compiled sampler, with no features. A sample is 64 batches."""
    if not torch_geometric.typing.WITH_PYG_LIB or bench.cuda:
        return
    graph = shaped("products", bench.device)
    data = Data(edge_index=graph.edges, num_nodes=len(graph.x))
    batches = 64

    def epoch(workers: int) -> Step:
        loader = NeighborLoader(
            data,
            [25, 10],
            input_nodes=torch.arange(batches * 1024),
            batch_size=1024,
            shuffle=True,
            is_sorted=True,
            num_workers=workers,
            persistent_workers=workers > 0,
        )
        return lambda: sum(1 for _ in loader)

    bench.report("pyg-lib", partial(epoch, 0), steps_per_call=batches)
    workers = torch.get_num_threads()
    bench.report(f"pyg-lib, {workers} workers", partial(epoch, workers), steps_per_call=batches)
