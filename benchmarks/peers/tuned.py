"""GCN layers in plain PyTorch, tuned for speed."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from graphs import with_index_type


class SymmetricSpmm(torch.autograd.Function):
    """cuSPARSE or MKL both ways, with no transpose in the backward pass."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, x: Tensor) -> Tensor:
        ctx.a = a
        with torch.autocast(x.device.type, enabled=False):
            return a @ x.to(a.dtype)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.a @ grad.to(ctx.a.dtype)


class TunedGCN(torch.nn.Module):
    """Aggregates on the narrower side."""

    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.lin = torch.nn.Linear(fan_in, fan_out)

    def forward(self, x: Tensor, a: Tensor) -> Tensor:
        if self.lin.in_features < self.lin.out_features:
            return self.lin(SymmetricSpmm.apply(a, x))
        h = SymmetricSpmm.apply(a, F.linear(x, self.lin.weight))
        return h + self.lin.bias.to(h.dtype)


def with_values(a: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(a.crow_indices(), a.col_indices(), values, a.shape)


class SparseLinear(torch.autograd.Function):
    """Bag-of-words features times a weight, given both orientations of the features."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, x: Tensor, transposed: Tensor) -> Tensor:
        ctx.transposed = transposed
        return x @ weight

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed @ grad, None, None


class SparseInputGCN(torch.nn.Module):
    """A first layer that keeps its features sparse and drops out only the stored values."""

    def __init__(self, x: Tensor, width: int) -> None:
        super().__init__()
        self.x = with_index_type(x.to_sparse_csr(), torch.int32)
        self.transposed = with_index_type(x.t().contiguous().to_sparse_csr(), torch.int32)
        self.order = self.x.col_indices().argsort(stable=True)
        self.weight = torch.nn.Parameter(0.05 * torch.randn(x.size(1), width))
        self.bias = torch.nn.Parameter(torch.zeros(width))

    def forward(self, _: Tensor, a: Tensor) -> Tensor:
        kept = F.dropout(self.x.values(), 0.5)
        x, transposed = with_values(self.x, kept), with_values(self.transposed, kept[self.order])
        return SymmetricSpmm.apply(a, SparseLinear.apply(self.weight, x, transposed)) + self.bias
