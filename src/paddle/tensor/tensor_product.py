"""Contracting two tensors over pairs of axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddle._arguments import as_axes, as_axis, is_list, require_tensors
from paddlewheel.ir.dims import broadcast, product
from paddlewheel.ops.rules import wrap_axes
from paddlewheel.ops.shape import views
from paddlewheel.ops.shape.manipulation import move_axes
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def _contracted_axes(axes: Any, rank: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The many spellings of `tensordot`'s axes as one list for each operand. The first has `rank` axes."""
    axes = axes.tolist() if isinstance(axes, Tensor | np.ndarray) else axes
    if not isinstance(axes, list | tuple):
        if not 0 <= as_axis(axes) <= rank:
            raise InvalidArgument(f"`axes` is {axes}, but must be from 0 to {rank}", "tensordot")
        return tuple(range(rank - axes, rank)), tuple(range(axes))
    is_nested = bool(axes) and is_list(axes[0])
    left, right = map(as_axes, [*axes, ()][:2] if is_nested else (axes, ()))
    return left + right[len(left) :], right + left[len(right) :]


def tensordot(x: Tensor, y: Tensor, axes: Any = 2, name: str | None = None) -> Tensor:
    """The sum of products over pairs of axes, which broadcast.

    `axes` is a count (the last of `x` and the first of `y`), one list for both, or a list for each. A shorter
    list goes on as the longer one does.
    """
    require_tensors("tensordot", x=x, y=y)
    left, right = _contracted_axes(axes, x.ndim)
    count, split = len(left), x.ndim - len(left)
    if count > min(x.ndim, y.ndim):
        raise InvalidArgument(f"shapes {list(x.dims)} and {list(y.dims)} lack {count} axes", "tensordot")
    x = move_axes(x, wrap_axes(left, x.ndim), range(split, x.ndim))
    y = move_axes(y, wrap_axes(right, y.ndim), range(count))
    rows, inner, columns = x.dims[:split], broadcast(x.dims[split:], y.dims[:count]), y.dims[count:]
    first = views.reshape_to(views.broadcast_to(x, rows + inner), (product(rows), product(inner)))
    second = views.reshape_to(views.broadcast_to(y, inner + columns), (product(inner), product(columns)))
    return views.reshape_to(first @ second, rows + columns)
