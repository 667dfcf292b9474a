"""The diagonals of matrices, as views, and their sums."""

from __future__ import annotations

import numpy as np

from paddlewheel.core.dims import differ, larger, smaller
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.ir import Array, TensorType
from paddlewheel.core.op import composite, primitive
from paddlewheel.core.tensor import Operand, Tensor
from paddlewheel.ops.creation import iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.reduction import over, reduce_sum
from paddlewheel.ops.rules import wrap_axes
from paddlewheel.ops.views import box, regroup, transpose


def _diagonal_strides(strides: tuple[int, ...]) -> tuple[int, ...]:
    return (*strides[:-2], strides[-2] + strides[-1])


def _with_diagonal(others: Operand, diagonal: Tensor) -> Tensor:
    size = diagonal.dims[-1]
    return where(positions((size, size), 0) == iota(size), regroup(diagonal, (*diagonal.dims, 1)), others)


@primitive(
    aliases=True,
    restride=lambda layout: layout._replace(
        shape=layout.shape[:-1], strides=_diagonal_strides(layout.strides)
    ),
    scatter=_with_diagonal,
    gradient_rule=lambda g, out, x: _with_diagonal(0, g),
)
def main_diagonal(x: Tensor) -> TensorType:
    """Of the square matrices on the last two axes."""
    if x.ndim < 2 or differ(x.dims[-2], x.dims[-1]):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must hold square matrices")
    return TensorType(x.dims[:-1], x.dtype)


@main_diagonal.kernel
def _(x: Array) -> Array:
    """NumPy's own `diagonal` is read-only."""
    return np.lib.stride_tricks.as_strided(x, x.shape[:-1], _diagonal_strides(x.strides))


@composite(aliases=True)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The two axes go, and the diagonal becomes the last one. A positive `offset` is above the main one."""
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have at least 2 axes")
    axes = wrap_axes((axis1, axis2), x.ndim)
    matrices = transpose(x, (*(axis for axis in range(x.ndim) if axis not in axes), *axes))
    *batch, rows, columns = matrices.dims
    row, column = max(-offset, 0), max(offset, 0)
    size = larger(smaller(rows - row, columns - column), 0)
    return main_diagonal(
        box(matrices, (0,) * len(batch) + (row, column), (*batch, size, size), (1,) * x.ndim)
    )


@composite()
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return over(reduce_sum, diagonal(x, offset, axis1, axis2), (-1,), keepdim=False)
