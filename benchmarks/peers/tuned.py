"""Layers in plain PyTorch, tuned for speed."""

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


class SparseInput(torch.nn.Module):
    """A first product that keeps its features sparse and drops out only the stored values."""

    def __init__(self, x: Tensor, width: int, dropout: float) -> None:
        super().__init__()
        self.x = with_index_type(x.to_sparse_csr(), torch.int32)
        self.transposed = with_index_type(x.t().contiguous().to_sparse_csr(), torch.int32)
        self.order = self.x.col_indices().argsort(stable=True)
        self.weight = torch.nn.Parameter(0.05 * torch.randn(x.size(1), width))
        self.dropout = dropout

    def forward(self, _: Tensor) -> Tensor:
        kept = F.dropout(self.x.values(), self.dropout)
        x, transposed = with_values(self.x, kept), with_values(self.transposed, kept[self.order])
        return SparseLinear.apply(self.weight, x, transposed)


class SparseInputGCN(torch.nn.Module):
    def __init__(self, x: Tensor, width: int) -> None:
        super().__init__()
        self.lin = SparseInput(x, width, 0.5)
        self.bias = torch.nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor, a: Tensor) -> Tensor:
        return SymmetricSpmm.apply(a, self.lin(x)) + self.bias


class TunedSAGE(torch.nn.Module):
    """Sums on the narrower side, and divides by the degree afterwards."""

    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.lin = torch.nn.Linear(fan_in, fan_out, bias=False)
        self.root = torch.nn.Linear(fan_in, fan_out)
        self.share: Tensor | None = None

    def forward(self, x: Tensor, a: Tensor) -> Tensor:
        if self.share is None:
            self.share = a.crow_indices().diff().clamp(min=1).reciprocal().unsqueeze(1).to(a.dtype)
        if self.lin.in_features < self.lin.out_features:
            return self.lin(SymmetricSpmm.apply(a, x) * self.share) + self.root(x)
        return torch.addcmul(self.root(x), SymmetricSpmm.apply(a, self.lin(x)), self.share)


class Pattern:
    """Edges sorted by target, and int32 CSR in both directions."""

    def __init__(self, edges: Tensor, n: int) -> None:
        ones = torch.ones(edges.size(1), device=edges.device)
        coo = torch.sparse_coo_tensor(edges.flip(0), ones, (n, n)).coalesce()
        self.target, self.source = coo.indices()
        self.csr = with_index_type(coo.to_sparse_csr(), torch.int32)
        self.transposed = with_index_type(coo.t().coalesce().to_sparse_csr(), torch.int32)
        self.order = self.source.argsort(stable=True)


class WeightedHeads(torch.autograd.Function):
    """A sparse product for each head, with nothing stored for each edge and feature."""

    @staticmethod
    def forward(ctx: Any, pattern: Pattern, weights: Tensor, h: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(weights, h)
        products = [with_values(pattern.csr, w) @ x for w, x in zip(weights, h, strict=True)]
        return torch.cat(products, 1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        pattern, (weights, h) = ctx.pattern, ctx.saved_tensors
        of_weights, of_h = torch.empty_like(weights), torch.empty_like(h)
        for head, part in enumerate(grad.chunk(len(h), 1)):
            g = part.contiguous()
            dots = torch.sparse.sampled_addmm(pattern.csr, g, h[head].t(), beta=0)
            of_weights[head] = dots.values()
            of_h[head] = with_values(pattern.transposed, weights[head][pattern.order]) @ g
        return None, of_weights, of_h


class TunedGAT(torch.nn.Module):
    """Scores are [heads, edges], so that each head's weights are a CSR matrix's values."""

    def __init__(
        self,
        pattern: Pattern,
        fan_in: int,
        fan_out: int,
        heads: int = 1,
        dropout: float = 0,
        sparse_input: Tensor | None = None,
    ) -> None:
        super().__init__()
        width = heads * fan_out
        self.lin = (
            torch.nn.Linear(fan_in, width, bias=False)
            if sparse_input is None
            else SparseInput(sparse_input, width, dropout)
        )
        self.att = torch.nn.Parameter(0.1 * torch.randn(heads, fan_out, 2))
        self.bias = torch.nn.Parameter(torch.zeros(width))
        self.pattern, self.heads, self.dropout = pattern, heads, dropout

    def forward(self, x: Tensor, _: Tensor) -> Tensor:
        source, target = self.pattern.source, self.pattern.target
        h = self.lin(x).view(len(x), self.heads, -1).transpose(0, 1).contiguous()
        sent, own = torch.bmm(h, self.att).unbind(2)
        scores = F.leaky_relu(sent.index_select(1, source) + own.index_select(1, target), 0.2)
        with torch.no_grad():
            index = target.expand_as(scores)
            largest = torch.zeros_like(own).scatter_reduce_(1, index, scores, "amax")
        powers = (scores - largest.index_select(1, target)).exp()
        totals = torch.zeros_like(own).index_add(1, target, powers)
        weights = F.dropout(powers / totals.index_select(1, target), self.dropout)
        return WeightedHeads.apply(self.pattern, weights, h) + self.bias
