"""Models that call the ATen ops which no layer of the zoo does. Each returns many tensors."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Outputs = tuple[Tensor, ...]


def arithmetic(_: nn.Module, x: Tensor, edge_index: Tensor) -> Outputs:
    a, b, positive = x[:, :2], x[:, 2:], x.abs() + 0.5
    whole, mask = edge_index - 4, x > 0
    unary = [torch.tan, torch.erf, torch.sinh, torch.cosh, torch.atan, torch.asin, torch.acos]
    steps = [torch.sign, torch.floor, torch.ceil, torch.round, torch.trunc]
    return (
        *(function(x.tanh() * 0.9) for function in [*unary, torch.expm1, torch.sin, torch.square]),
        *(function(positive) for function in [torch.log2, torch.log10, torch.rsqrt]),
        *(function(x * 3) for function in steps),
        torch.add(a, b, alpha=2) - torch.sub(a, b, alpha=3) + torch.rsub(a, b, alpha=2),
        torch.addcmul(a, a, b, value=2) + torch.addcdiv(a, b, positive[:, :2], value=3),
        torch.lerp(a, b, 0.25) + torch.maximum(a, b) - torch.min(a, b) + torch.atan2(a, b),
        positive**x + 2**x + x.clamp(max=0.5) + x.clamp(min=b[:, :1]) + x.clamp_max(0.1),
        x % 0.7 + x.fmod(0.7) + torch.div(x, 0.3, rounding_mode="trunc").detach(),
        whole // 3 + whole % -3 + whole.fmod(3) + torch.div(whole, 3, rounding_mode="trunc"),
        whole / 4 + whole * 0.5 + whole**2 + whole.relu() + whole.abs() + (~whole),
        (mask & (x < 1)) | (~mask ^ (x >= -1)) | torch.logical_and(x <= 0, x != x[0]),
        mask + mask * 2 + x.isnan() + x.isinf() + x.isfinite() + torch.logical_not(x),
        torch.where(mask, x, 0.5) + torch.where(mask, 1.0, x) + x.masked_fill(mask, a[0, 0]),
        torch.nan_to_num(torch.where(mask, x, torch.inf), posinf=3),
    )


def reductions(_: nn.Module, x: Tensor, edge_index: Tensor) -> Outputs:
    return (
        x.prod(1) + x.amin(1) + x.logsumexp(1) + x.var(1, unbiased=False) + x.std(1),
        x.sum(0, keepdim=True) + x.amax(0) + x.min() + x.var() + x.cumsum(0) + x.mean((0, 1)),
        *x.min(1, keepdim=True),
        x.argmax(1) + x.argmin(1) + x.argmax(),
        (x > 0).any(1) + 2 * (x > -1).all(1) + (x > 0).sum(1) + (x > 9).any(),
        x.norm(1, dim=1) + torch.linalg.norm(x, dim=1) + x.norm() + x.norm(torch.inf, dim=1),
        *x.sort(1, descending=True),
        *x.topk(2, largest=False),
        x.argsort(0) + torch.bucketize(x.detach(), x[0].detach().sort()[0], right=True),
        F.one_hot(edge_index[0] % 3, 3) + (edge_index[0] > 2).cumsum(0)[:, None],
        x.size(0) ** 0.5 * x / max(x.size(0) // 2, 1) + x.numel() % 3,
    )


class Dense(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bilinear, self.cell = nn.Bilinear(4, 4, 2), nn.LSTMCell(4, 4)
        self.norms = nn.ModuleList([nn.RMSNorm(4, 1e-5), nn.LayerNorm(4, bias=False)])
        self.square_norm, self.own_norm = nn.LayerNorm((2, 2)), nn.InstanceNorm1d(4, affine=True)
        self.attention, self.table = nn.MultiheadAttention(4, 2), nn.Embedding(3, 4, padding_idx=1)

    def forward(self, x: Tensor, edge_index: Tensor) -> Outputs:
        activations = [F.selu, F.celu, F.mish, F.logsigmoid, F.hardtanh, F.relu6, F.hardswish]
        return (
            *(function(x) for function in [*activations, *self.norms]),
            F.hardsigmoid(x.detach()),  # PyTorch's gradient of it has a sixth in fp32.
            F.gelu(x, approximate="tanh") + F.celu(x, 0.5) + F.softplus(x, 2),
            self.bilinear(x, x.cos()),
            *self.cell(x, (x.sin(), x.cos())),
            self.square_norm(x.view(-1, 2, 2)),
            self.own_norm(x.t()[None]),
            F.batch_norm(x, None, None, training=True),
            self.attention(x, x, x, need_weights=False)[0],
            self.table(edge_index[0] % 3),
            torch.einsum("ni,nj->ij", x, x) / 9 + torch.outer(x[0], x[1]) + x[0].dot(x[1]),
            torch.addmm(x[0], x, x[:1].t() * x[:1], beta=2, alpha=0.5),
            torch.linalg.cross(x[:, :3], x[:, 1:]),
            torch.cdist(x, x[:2] + 1) + F.cosine_similarity(x, x.cos())[:, None],
        )


def rearranged(_: nn.Module, x: Tensor, edge_index: Tensor) -> Outputs:
    cube = x.unflatten(1, (2, -1))
    return (
        cube.movedim(0, 2).flatten(0, 1).T + cube.mT.reshape_as(x) + x.narrow(1, 1, 1),
        *x.chunk(2, 1),
        *cube.unbind(2),
        x[::2].roll(1, 1) + x.tile(2)[::2, 3:7],
        F.pad(x, (1, 2), value=3.0) + F.pad(x, (2, 1), mode="reflect"),
        x.triu(1) + x.tril(-1) + torch.eye(4)[2] + torch.linspace(0, 1.5, 4),
        x.repeat_interleave(2, 1) + torch.ones_like(x[:, :1]) + torch.arange(0, 2, 0.25),
        (x * 3).long().to(x.dtype) + x.new_full((4,), 2) + torch.empty_like(x).fill_(1),
        edge_index.type_as(x) + edge_index.int().unsqueeze(0).squeeze(0),
    )


def indexed(_: nn.Module, x: Tensor, edge_index: Tensor) -> Outputs:
    source, target = edge_index
    cube, columns = x.view(-1, 2, 2), source % 4
    messages = x[source] * torch.arange(source.size(0))[:, None].cos()
    everywhere = target[:, None].expand_as(messages)
    mixed = (everywhere + torch.arange(4)) % x.size(0)
    return (
        x[source, columns] + x[-1 - source, 0],
        cube[source, :, columns % 2] + cube[:, columns % 2, target % 2].sum(0)[:, None],
        x[edge_index] + x.gather(0, mixed) + x.gather(0, everywhere),
        x[x > 0] + x.masked_select(x > 0),
        *(x.scatter_reduce(0, everywhere, messages, how) for how in ["mean", "amax", "prod"]),
        x.scatter_reduce(0, mixed, messages, "amin", include_self=False),
        x.index_reduce(0, target, messages, "mean", include_self=False),
        x.index_add(1, columns, x[:, columns] ** 2, alpha=0.1) + x.index_fill(0, source, 2),
        x.index_put((target, columns), x[source, 0], accumulate=True),
        x.select_scatter(x[:, 0] * 2, 1, 3) + x.scatter(0, mixed, 0.5),
        torch.bincount(target, minlength=x.size(0)).sum() + torch.where(x[:, 0] > 0)[0],
    )


class Further(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.groups, self.slope = nn.GroupNorm(2, 4), nn.PReLU(4)
        self.linear = nn.utils.parametrizations.weight_norm(nn.Linear(4, 3))
        self.gru = nn.GRU(4, 2, num_layers=2, bidirectional=True)

    def forward(self, x: Tensor, edge_index: Tensor) -> Outputs:
        a, b, zeros = x[:, 0], x[:, 1], x - x.detach()
        wide = torch.stack([x[0], x[1], x[2]])
        sums, constant = edge_index.new_zeros(5), torch.tensor([1.0, 2.0])
        torch.cumsum(torch.arange(4), 0, out=sums[1:])
        constant += x[0, :2]
        with torch.autocast("cpu", enabled=False):
            product = self.linear(x)
        return (
            self.groups(x) + self.slope(zeros) + F.relu6(zeros) + x.sinc() + x.sigmoid().logit(),
            *self.gru(wide[:, None]),
            sums,
            constant,
            product,
            torch.hstack([a, b]) + torch.vstack([a, b]).ravel(),
            torch.column_stack([a, b]) + F.glu(x) + torch.logaddexp(a, b)[:, None],
            torch.diag_embed(x).diagonal(0, 1, 2)
            + wide.diagonal(2).sum()
            + wide.diagonal(-1).sum(),
            *torch.broadcast_tensors(a[:, None], x[0]),
            *torch.var_mean(x, 1),
            F.pairwise_distance(x, x.cos()) + torch.linalg.vecdot(x, x) + (x > 0).count_nonzero(1),
            wide.take_along_dim(x.argsort(1)[:1], 1),
            F.scaled_dot_product_attention(x[None], x[None], x[None], is_causal=True),
            # These are negative zeros, whose sum is a positive one.
            torch.atan2(zeros.detach()[:, 0], (zeros.detach() * -x.abs()).sum(1)).detach(),
        )
