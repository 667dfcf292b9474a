"""Clipping gradients by their norm."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from paddlewheel.ops.casting import as_wide
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import abs, add, scale, sqrt, square
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True)
def norm_limiter(x: Sequence[Tensor], max_norm: float) -> Tensor:
    """The factor, at most 1, that brings the joint L2 norm of the tensors down to `max_norm`."""
    return limiter_for(joint_squared_norm(x), max_norm)


@composite(internal=True, inline=True)
def joint_squared_norm(x: Sequence[Tensor]) -> Tensor:
    return reduce(add, [reduction.sum(square(abs(as_wide(part)))) for part in x])


def limiter_for(squared_norm: Tensor, max_norm: float) -> Tensor:
    norm = sqrt(squared_norm)
    return where(norm <= max_norm, 1, max_norm / norm)


@composite(internal=True, inline=True)
def scale_in_place(x: Tensor, factor: Tensor) -> None:
    write(x, scale(x, factor))


@composite(widens=True)
def clip_by_norm(x: Tensor, max_norm: float) -> Tensor:
    return x * norm_limiter((x,), max_norm)
