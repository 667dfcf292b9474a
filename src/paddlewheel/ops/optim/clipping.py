"""Clipping gradients by their norm."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from paddlewheel.ops.casting import as_wide
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.vector_norms import vector_norm
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import abs, add, scale, sqrt, square
from paddlewheel.ops.shape.manipulation import existing_axis, unsqueeze
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.tensor.views import write


@composite(internal=True, inline=True)
def norm_limiter(x: Sequence[Tensor], max_norm: float) -> Tensor:
    """The factor, at most 1, that brings the joint L2 norm of the tensors down to `max_norm`."""
    norm = sqrt(reduce(add, [reduction.sum(square(abs(as_wide(part)))) for part in x]))
    return where(norm <= max_norm, 1, max_norm / norm)


@composite(internal=True, inline=True)
def scale_in_place(x: Tensor, factor: Tensor) -> None:
    write(x, scale(x, factor))


@composite(widens=True)
def clip_by_norm(x: Tensor, max_norm: float) -> Tensor:
    return x * norm_limiter((x,), max_norm)


@composite(widens=True)
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    """Each slice on `axis` whose `p`-norm exceeds `max_norm` is scaled down to it."""
    if p <= 0 or max_norm < 0:
        raise InvalidArgument(f"`p` ({p}) must be positive, and `max_norm` ({max_norm}) must not be negative")
    axis = existing_axis(x, axis)
    slices = unsqueeze(x, (-1,))  # so that a vector too has an axis to reduce
    norm = vector_norm(slices, p, tuple(other for other in range(slices.ndim) if other != axis), True)
    exceeds = norm > max_norm
    return reshape_to(slices * where(exceeds, max_norm / where(exceeds, norm, 1), 1), x.dims)
