"""What the rows of the table take. Each value is exact in every floating type."""

from collections.abc import Callable

import torch
from torch import Tensor

# A size that is 4, and for the empty inputs 0.
N = -1

# It takes that size.
Input = Callable[[int], Tensor]


def sizes(shape: tuple[int, ...], n: int) -> torch.Size:
    return torch.Size(n if size == N else size for size in shape)


def distinct(shape: torch.Size) -> Tensor:
    """In (-2, 2), with no two alike and none whole, so that nothing ties."""
    return ((torch.randperm(128)[: shape.numel()] - 63.5) / 32).reshape(shape)


def real(*shape: int) -> Input:
    return lambda n: distinct(sizes(shape, n))


def positive(*shape: int) -> Input:
    return lambda n: distinct(sizes(shape, n)).abs()


def ints(high: int, *shape: int) -> Input:
    return lambda n: torch.randint(high, sizes(shape, n))


def mask(*shape: int) -> Input:
    return lambda n: torch.randint(2, sizes(shape, n)) > 0


def given(values: list[int] | list[list[int]]) -> Input:
    return lambda _: torch.tensor(values)
