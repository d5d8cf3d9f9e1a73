"""The workloads that are not a model's training step."""

from functools import partial

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from measure import Bench, Step


def spgrad(bench: Bench) -> None:
    n, entries = 110_000, 860_000
    index = torch.randint(n, (2, entries), device=bench.device)

    def operands(dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        random = partial(torch.randn, device=bench.device, dtype=dtype)
        return random(entries), random(n, 200, requires_grad=True)

    def native(dtype: torch.dtype, csr: bool) -> Step:
        values, dense = operands(dtype)
        a = torch.sparse_coo_tensor(index, values, (n, n)).coalesce()
        a = (a.to_sparse_csr() if csr else a).requires_grad_()
        return lambda: torch.autograd.grad(torch.sparse.mm(a, dense).sum(), (a, dense))

    def scattered(dtype: torch.dtype) -> Step:
        values, dense = operands(dtype)
        values.requires_grad_()

        def step() -> None:
            out = torch.zeros_like(dense).index_add(0, index[0], dense[index[1]] * values[:, None])
            torch.autograd.grad(out.sum(), (values, dense))

        return step

    for dtype in (torch.float32, torch.float16) if bench.cuda else (torch.float32,):
        bench.report(f"coo {dtype}", partial(native, dtype, False))
        bench.report(f"csr {dtype}", partial(native, dtype, True))
        bench.report(f"gather and scatter {dtype}", partial(scattered, dtype))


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


def latency(bench: Bench) -> None:
    x = torch.randn(1000, 64, device=bench.device)
    layers = [Interaction(64).to(bench.device) for _ in range(4)]

    def step() -> None:
        with torch.inference_mode():
            h, edges = x, torch.randint(1000, (2, 8000), device=bench.device)
            for layer in layers:
                h = layer(h, edges)
        bench.synchronize()

    bench.report("pyg", lambda: step, 20)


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
