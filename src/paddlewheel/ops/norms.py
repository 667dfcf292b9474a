"""The norms of vectors and matrices."""

from __future__ import annotations

import math

from paddlewheel.core.errors import InvalidArgument, Unimplemented
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import reduction
from paddlewheel.ops.arithmetic import abs, sqrt
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.reduction import Axes
from paddlewheel.ops.rules import INEXACT, as_type, require_kind, wrap_axes


@composite(inline=True, widens=True)
def vector_norm(x: Tensor, p: float, axes: Axes, keepdim: bool) -> Tensor:
    """Where the norm is 0, so is its gradient."""
    require_kind(x, INEXACT)
    if isinstance(p, str):
        raise InvalidArgument(f"`p` is {p!r}, but for vectors it must be a number")
    sizes = abs(x)
    if math.isinf(p):
        return (reduction.amax if p > 0 else reduction.amin)(sizes, axes, keepdim)
    if p in (0, 1):
        return reduction.sum(sizes if p else as_type(sizes != 0, sizes.dtype), axes, None, keepdim)
    total = reduction.sum(sizes**p, axes, None, keepdim)
    if p < 0:
        return total ** (1 / p)
    nonzero = where(total == 0, 1, total)
    return where(total == 0, 0, sqrt(nonzero) if p == 2 else nonzero ** (1 / p))


@composite(inline=True, widens=True)
def induced_norm(x: Tensor, p: float | str, axes: Axes, keepdim: bool) -> Tensor:
    """The largest sum of a column for 1, of a row for infinity; the smallest if `p` is negative."""
    if p in (2, -2, "nuc"):
        raise Unimplemented(f"the matrix norm with p={p!r} needs singular values, which are not available")
    if isinstance(p, str) or math.fabs(p) not in (1, math.inf):
        raise InvalidArgument(f"`p` is {p!r}, but for matrices it must be 'fro', 1, -1, inf or -inf")
    rows, columns = wrap_axes(axes, x.ndim)
    sums = vector_norm(x, 1, (columns if math.isinf(p) else rows,), True)
    return (reduction.amax if p > 0 else reduction.amin)(sums, axes, keepdim)
