"""Each op and dense module as PyTorch has it. tests/gnn/op_table.cpp has ours, by the same names."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import InstanceNorm

from inputs import Input, N, given, ints, mask, positive, real


def put_in_turn(x: Tensor, index: Tensor, values: Tensor) -> Tensor:
    """Where an index repeats, PyTorch's own result is not defined."""
    for position, value in zip(index, values, strict=True):
        x = x.index_put((position,), value)
    return x


def distances(a: Tensor, b: Tensor, p: float) -> Tensor:
    """torch.cdist, which has no second derivative itself."""
    result: Tensor = torch.linalg.vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, -1)
    torch.testing.assert_close(result, torch.cdist(a, b, p))
    return result


OPS: dict[str, tuple[list[Input], Callable[[list[Tensor]], Any]]] = {
    "sort": ([real(N, 4)], lambda x: torch.sort(x[0])),
    "sort down columns": ([real(N, 2, 3)], lambda x: torch.sort(x[0], 0, True)),
    "sort with ties": ([ints(3, 2, N)], lambda x: torch.sort(x[0], descending=True, stable=True)),
    "sort a number": ([real()], lambda x: torch.sort(x[0])),
    "argsort": ([real(3, N)], lambda x: torch.argsort(x[0], 0)),
    "topk": ([real(N, 5)], lambda x: torch.topk(x[0], 2)),
    "topk smallest": ([real(40, 2)], lambda x: torch.topk(x[0], 2, 0, False)),
    "unique": ([ints(4, N, 3)], lambda x: torch.unique(x[0], True, True, True)),
    "unique reals": ([real(N, 3)], lambda x: torch.unique(x[0].detach().round(), True, True, True)),
    "unique columns": ([ints(2, 2, 9)], lambda x: torch.unique(x[0], True, True, True, 1)),
    "unique slices": ([ints(2, 2, 1, 9)], lambda x: torch.unique(x[0], True, True, True, 2)),
    "searchsorted": (
        [ints(6, 7), ints(8, N, 2)],
        lambda x: torch.searchsorted(x[0].sort().values, x[1]),
    ),
    "searchsorted right in rows": (
        [real(N, 4)],
        lambda x: torch.searchsorted(x[0].round().sort().values, x[0].floor(), right=True),
    ),
    "cumsum": ([real(2, N, 3)], lambda x: torch.cumsum(x[0], 1)),
    "cumsum of rows": ([real(N, 4)], lambda x: torch.cumsum(x[0], -1)),
    "cumsum of a mask": ([mask(N, 3)], lambda x: torch.cumsum(x[0], 0)),
    "bincount": ([ints(4, N)], lambda x: torch.bincount(x[0], minlength=2)),
    "bincount with weights": (
        [ints(3, 7), real(7)],
        lambda x: torch.zeros(5).index_add(0, x[0], x[1]),
    ),
    "nonzero": ([ints(2, 2, N, 3)], lambda x: torch.nonzero(x[0])),
    "repeat_interleave": ([real(N, 2)], lambda x: torch.repeat_interleave(x[0], 2)),
    "repeat_interleave by counts": (
        [real(2, N), ints(3, N)],
        lambda x: torch.repeat_interleave(x[0], x[1], 1),
    ),
    "repeat_interleave counts alone": ([ints(3, N)], lambda x: torch.repeat_interleave(x[0])),
    "one_hot": ([ints(3, N, 2)], lambda x: F.one_hot(x[0], 4)),
    "one_hot of as many as occur": ([ints(3, 4)], lambda x: F.one_hot(x[0])),
    "index_put": (
        [real(4, 2), ints(3, N), real(N, 2)],
        lambda x: put_in_turn(x[0], x[1] - 2, x[2]),
    ),
    "index_put adds": (
        [real(3, 4), ints(3, N, 1), ints(4, 2), real(2)],
        lambda x: x[0].index_put((x[1], x[2]), x[3], True),
    ),
    "index_put by a mask": (
        [real(N, 3, 2), mask(N, 3), real(2)],
        lambda x: x[0].index_put((x[1],), x[2]),
    ),
    "index_add": (
        [real(2, 3), ints(3, N), real(2, N)],
        lambda x: x[0].index_add(1, x[1], x[2], alpha=0.3),
    ),
    "index_add of integers": (
        [ints(9, 3, 2), ints(3, N), ints(9, N, 2)],
        lambda x: x[0].index_add(0, x[1], x[2]),
    ),
    "masked_fill": ([real(N, 3), mask(3)], lambda x: x[0].masked_fill(x[1], 0.1)),
    "gather": ([real(N, 4), ints(4, N, 2)], lambda x: torch.gather(x[0], 1, x[1])),
    "split": ([real(N, 5)], lambda x: torch.split(x[0], 2, 1)),
    "one chunk": ([real(5, N)], lambda x: torch.chunk(x[0], 3)[1] ** 2),
    "flip": ([real(N, 2, 3)], lambda x: torch.flip(x[0], (0, -1))),
    "roll": ([real(N, 3)], lambda x: torch.roll(x[0], (7, -1), (0, 1))),
    "roll all": ([real(N, 3)], lambda x: torch.roll(x[0], -4)),
    "pad": ([real(N, 4)], lambda x: F.pad(x[0], (2, -1, 0, 1), value=0.1)),
    "pad by reflecting": ([real(1, 3, 4)], lambda x: F.pad(x[0], (2, 1, 1, 2), "reflect")),
    "pad by repeating": ([real(N, 2, 2)], lambda x: F.pad(x[0], (3, 1), "replicate")),
    "pad a cut in a circle": ([real(1, 2, 4)], lambda x: F.pad(x[0], (2, -1), "circular")),
    "pad in a circle": ([real(1, 2, 3)], lambda x: F.pad(x[0], (1, 2, 2, 0), "circular")),
    "triu": ([real(2, N, 3)], lambda x: torch.triu(x[0], -1)),
    "tril": ([ints(5, 3, N)], lambda x: torch.tril(x[0], 1)),
    "einsum bij,bjk->bik": (
        [real(N, 2, 3), real(N, 3, 2)],
        lambda x: torch.einsum("bij,bjk->bik", x),
    ),
    "einsum ij,kj": ([real(2, N), real(3, N)], lambda x: torch.einsum("ij,kj", x)),
    "einsum ii": ([real(N, N)], lambda x: torch.einsum("ii", x)),
    "einsum iji->ji": ([real(3, 2, 3)], lambda x: torch.einsum("iji->ji", x)),
    "einsum i,j->ji": ([real(N), real(2)], lambda x: torch.einsum("i,j->ji", x)),
    "einsum nhd,hd->nh": ([real(N, 2, 3), real(2, 3)], lambda x: torch.einsum("nhd,hd->nh", x)),
    "einsum ni,ni->n": ([real(N, 3), real(N, 3)], lambda x: torch.einsum("ni,ni->n", x)),
    "einsum ...ij,...j->...i": (
        [real(2, 1, 2, 3), real(N, 3)],
        lambda x: torch.einsum("...ij,...j->...i", x),
    ),
    "einsum bi,oij,bj->bo": (
        [real(N, 2), real(2, 2, 3), real(N, 3)],
        lambda x: torch.einsum("bi,oij,bj->bo", x),
    ),
    "einsum ab,cd->c": ([real(2, N), real(3, 2)], lambda x: torch.einsum("ab,cd->c", x)),
    "matmul broadcasts": ([real(N, 1, 2, 3), real(2, 3, 2)], lambda x: x[0] @ x[1]),
    "segment_matmul": (
        [real(5, 2), real(3, 2, 3)],
        lambda x: torch.cat([x[0][:2] @ x[1][0], x[0][2:] @ x[1][2]]),
    ),
    "cross": ([real(N, 3), real(1, 3)], lambda x: torch.linalg.cross(x[0], x[1])),
    "cross along a middle": (
        [real(2, 3, 2), real(2, 3, 2)],
        lambda x: torch.linalg.cross(x[0], x[1], dim=1),
    ),
    "cdist": ([real(2, N, 3), real(2, 3)], lambda x: distances(x[0], x[1], 2)),
    "cdist of order 3": ([real(N, 2), real(3, 2)], lambda x: distances(x[0], x[1], 3)),
    "vector_norm": ([real(2, N, 2)], lambda x: torch.linalg.vector_norm(x[0], 2, (0, 2))),
    "normalize": ([real(N, 3)], lambda x: F.normalize(x[0])),
    "normalize by sums": ([real(3, N)], lambda x: F.normalize(x[0], 1, 0)),
    "cosine_similarity": ([real(N, 3), real(1, 3)], lambda x: F.cosine_similarity(x[0], x[1])),
    "sin": ([real(N, 2)], lambda x: torch.sin(x[0])),
    "cos": ([real(N, 2)], lambda x: torch.cos(x[0])),
    "atan2": ([real(N, 2), real(2)], lambda x: torch.atan2(x[0], x[1])),
    "erf": ([real(N, 2)], lambda x: torch.erf(x[0])),
    "expm1": ([real(N, 2)], lambda x: torch.expm1(x[0])),
    "log1p": ([positive(N, 2)], lambda x: torch.log1p(x[0])),
    "gelu": ([real(N, 2)], lambda x: F.gelu(x[0])),
    "log_softmax": ([real(3, N)], lambda x: F.log_softmax(x[0], 0)),
    "cross_entropy": (
        [real(6, 3), ints(3, 6), positive(3)],
        lambda x: F.cross_entropy(x[0], x[1], x[2].detach(), ignore_index=1),
    ),
    "kl_div": ([real(4, 3), positive(4, 3)], lambda x: F.kl_div(x[0], x[1], reduction="batchmean")),
    "kl_div of logs": (
        [real(N, 2), real(N, 2)],
        lambda x: F.kl_div(x[0], x[1], reduction="none", log_target=True),
    ),
    "huber_loss": ([real(N, 2), real(N, 2)], lambda x: F.huber_loss(x[0], x[1], "sum", 0.7)),
    "smooth_l1_loss": ([real(4, 2), real(4, 2)], lambda x: F.smooth_l1_loss(x[0], x[1], beta=1.3)),
    "margin_ranking_loss": (
        [real(8), real(8), ints(2, 8)],
        lambda x: F.margin_ranking_loss(x[0], x[1], 2 * x[2] - 1, 0.3),
    ),
    "cosine_embedding_loss": (
        [real(6, 2), real(6, 2), ints(2, 6)],
        lambda x: F.cosine_embedding_loss(x[0], x[1], 2 * x[2] - 1, -0.3),
    ),
    "triplet_margin_loss": (
        [real(N, 2), real(N, 2), real(N, 2)],
        lambda x: F.triplet_margin_loss(x[0], x[1], x[2], reduction="none"),
    ),
}

MODULES: dict[str, tuple[list[Input], nn.Module, Callable[[nn.Module, list[Tensor]], Any]]] = {
    "GRUCell": ([real(N, 3), real(N, 2)], nn.GRUCell(3, 2), lambda m, x: m(x[0], x[1])),
    "LSTMCell": ([real(3)], nn.LSTMCell(3, 2, False), lambda m, x: m(x[0])),
    "GRU": (
        [real(3, 2, 3), real(4, 2, 2)],
        nn.GRU(3, 2, 2, bidirectional=True),
        lambda m, x: m(x[0], x[1]),
    ),
    "GRU of one sequence": ([real(3, 2)], nn.GRU(2, 2, batch_first=True), lambda m, x: m(x[0])),
    "LSTM": (
        [real(2, 3, 3), real(2, 2, 2), real(2, 2, 2)],
        nn.LSTM(3, 2, 2, batch_first=True),
        lambda m, x: m(x[0], (x[1], x[2])),
    ),
    "MultiheadAttention": (
        [real(3, 2, 4), real(2, 2, 4), real(3, 2)],
        nn.MultiheadAttention(4, 2),
        lambda m, x: m(x[0], x[1], x[1], attn_mask=x[2]),
    ),
    "MultiheadAttention with padding": (
        [real(2, 2, 4), real(2, 3, 2), real(2, 3, 3), given([[0, 0, 1], [0, 1, 1]])],
        nn.MultiheadAttention(4, 2, bias=False, kdim=2, vdim=3, batch_first=True),
        lambda m, x: m(x[0], x[1], x[2], x[3] > 0, average_attn_weights=False),
    ),
    "MultiheadAttention, causal": (
        [real(3, 4)],
        nn.MultiheadAttention(4, 2),
        lambda m, x: m(x[0], x[0], x[0], attn_mask=torch.ones(3, 3).triu(1) > 0),
    ),
    "PReLU": ([real(N, 2, 3)], nn.PReLU(2), lambda m, x: m(x[0])),
    "PReLU of one slope": ([real(N)], nn.PReLU(), lambda m, x: m(x[0])),
    "Bilinear": ([real(4, 2), real(4, 3)], nn.Bilinear(2, 3, 2), lambda m, x: m(x[0], x[1])),
    "RMSNorm": ([real(N, 3)], nn.RMSNorm(3, 1e-3), lambda m, x: m(x[0])),
    "InstanceNorm": (
        [real(7, 2), given([0, 0, 0, 1, 1, 1, 1])],
        InstanceNorm(2, affine=True, track_running_stats=True),
        lambda m, x: m(x[0], x[1]),
    ),
    "InstanceNorm of one graph": ([real(4, 2)], InstanceNorm(2), lambda m, x: m(x[0])),
}
