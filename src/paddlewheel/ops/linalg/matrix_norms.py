"""The norms of matrices, and condition numbers."""

from __future__ import annotations

import math

from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matrices import matrix_dims
from paddlewheel.ops.linalg.singular_values import svdvals
from paddlewheel.ops.linalg.solvers import inverse
from paddlewheel.ops.linalg.vector_norms import frobenius_norm, p_norm, vector_norm
from paddlewheel.ops.math.reduction import Axes
from paddlewheel.ops.rules import require_choice, wrap_axes
from paddlewheel.ops.shape.manipulation import order_after_moving
from paddlewheel.ops.shape.views import reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


@composite(internal=True, inline=True, widens=True)
def matrix_norm(x: Tensor, p: float | str, axes: Axes, keepdim: bool) -> Tensor:
    matrix_dims(x)
    require_choice(p, _ORDERS, "p")
    if len(axes) != 2:
        raise InvalidArgument(f"`axis` is {list(axes)}, but must name two axes")
    if p == "fro":
        return frobenius_norm(x, axes, keepdim)
    axes = wrap_axes(axes, x.ndim)
    stacked = transpose(x, order_after_moving(x.ndim, axes, (x.ndim - 2, x.ndim - 1)))
    sizes = svdvals(stacked) if p in ("nuc", 2, -2) else p_norm(stacked, 1, -2 if p in (1, -1) else -1)
    out = vector_norm(sizes, 1 if isinstance(p, str) else math.copysign(math.inf, p), (-1,), False)
    return (
        reshape_to(out, tuple(1 if i in axes else size for i, size in enumerate(x.dims))) if keepdim else out
    )


@composite(internal=True, inline=True, widens=True)
def condition_number(x: Tensor, p: float | str) -> Tensor:
    require_choice(p, _ORDERS, "p")
    if p not in (2, -2):
        return matrix_norm(x, p, (-2, -1), False) * matrix_norm(inverse(x), p, (-2, -1), False)
    values = svdvals(x)
    largest, smallest = (vector_norm(values, order, (-1,), False) for order in (math.inf, -math.inf))
    if values.dims[-1] == 0:
        return largest
    top, bottom = (largest, smallest) if p == 2 else (smallest, largest)
    return where(largest == 0, math.inf if p == 2 else 0, top / bottom)
