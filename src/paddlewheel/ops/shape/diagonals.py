"""Reading, summing and filling the diagonals of matrices."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import Dims, differ, larger, shapes_differ, smaller
from paddlewheel.ir.dtypes import Number
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.creation.triangular import require_matrices
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.reduction import reduce_over, reduce_sum
from paddlewheel.ops.rules import wrap_axes
from paddlewheel.ops.shape.manipulation import existing_axis, move_axes
from paddlewheel.ops.shape.views import extract_slice, insert_slice, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Operand, Tensor


def _diagonal_strides(strides: tuple[int, ...]) -> tuple[int, ...]:
    return (*strides[:-2], strides[-2] + strides[-1])


def _with_diagonal(others: Operand, diagonal: Tensor) -> Tensor:
    """Square matrices with `diagonal` on the main diagonal, and `others` elsewhere."""
    size = diagonal.dims[-1]
    return where(positions((size, size), 0) == iota(size), reshape_to(diagonal, (*diagonal.dims, 1)), others)


@primitive(
    internal=True,
    aliases=True,
    restride=lambda layout: layout._replace(
        shape=layout.shape[:-1], strides=_diagonal_strides(layout.strides)
    ),
    scatter=_with_diagonal,
    gradient_rule=lambda g, out, x: _with_diagonal(0, g),
)
def main_diagonal(x: Tensor) -> TensorType:
    """A view of the main diagonals of the square matrices on the last two axes."""
    if x.ndim < 2 or differ(x.dims[-2], x.dims[-1]):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must hold square matrices")
    return TensorType(x.dims[:-1], x.dtype)


@main_diagonal.kernel
def _(x: Array) -> Array:
    """NumPy's own `diagonal` is read-only, and `as_strided` knows only NumPy's own dtypes."""
    raw = x.view(f"V{x.itemsize}")
    return np.lib.stride_tricks.as_strided(raw, x.shape[:-1], _diagonal_strides(x.strides)).view(x.dtype)


def _diagonal_square(x: Tensor, offset: int, axis1: int, axis2: int) -> tuple[Tensor, Dims, Dims]:
    """`x` with the two axes last, and the starts and sizes of the square slice around that diagonal."""
    require_matrices(x)
    matrices = move_axes(x, wrap_axes((axis1, axis2), x.ndim), (x.ndim - 2, x.ndim - 1))
    *batch, rows, columns = matrices.dims
    row, column = max(-offset, 0), max(offset, 0)
    size = larger(smaller(rows - row, columns - column), 0)
    return matrices, (0,) * len(batch) + (row, column), (*batch, size, size)


@composite(aliases=True)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The two axes go, and the diagonal becomes the last one. A positive `offset` is above the main one."""
    return main_diagonal(extract_slice(*_diagonal_square(x, offset, axis1, axis2), (1,) * x.ndim))


@composite()
def fill_diagonal_tensor(x: Tensor, y: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy of `x` with `y` in place of what `diagonal` gives."""
    matrices, corner, sizes = _diagonal_square(x, offset, dim1, dim2)
    if shapes_differ(y.dims, sizes[:-1]):
        raise InvalidArgument(f"`y` has shape {list(y.dims)}, but the diagonal has shape {list(sizes[:-1])}")
    steps = (1,) * x.ndim
    squares = _with_diagonal(extract_slice(matrices, corner, sizes, steps), as_type(y, x.dtype))
    filled = insert_slice(matrices, squares, corner, steps) if sizes != matrices.dims else squares
    return move_axes(filled, (x.ndim - 2, x.ndim - 1), wrap_axes((dim1, dim2), x.ndim))


@composite()
def fill_diagonal(x: Tensor, value: Operand = 0, offset: int = 0, wrap: bool = False) -> Tensor:
    """With `wrap`, the diagonal of a tall matrix skips a row and starts again. `offset` moves it sideways."""
    require_matrices(x)
    if x.ndim > 2 and any(differ(size, x.dims[0]) for size in x.dims):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but more than 2 axes must have equal sizes")
    first, *between, last = (positions(x.dims, axis) for axis in range(x.ndim))
    is_filled = last - offset == (first % (x.dims[-1] + 1) if wrap else first)
    for position in between:
        is_filled = is_filled & (position == first)
    return where(is_filled, full((), value, x.dtype), x)


def _embedded(x: Tensor, offset: int, padding: Number) -> Tensor:
    size = x.dims[-1] + abs(offset)
    return fill_diagonal_tensor(full((*x.dims[:-1], size, size), padding, x.dtype), x, offset, -2, -1)


@composite()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    last = existing_axis(input, -1)
    return move_axes(_embedded(input, offset, 0), (last, last + 1), wrap_axes((dim1, dim2), last + 2))


@composite()
def diag(x: Tensor, offset: int = 0, padding_value: Number = 0) -> Tensor:
    """The diagonal of a matrix, or the matrix that has a vector as its diagonal."""
    if x.ndim > 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have at most 2 axes")
    if x.ndim == 2:
        return assign(diagonal(x, offset))
    return _embedded(reshape_to(x, x.dims or (1,)), offset, padding_value)


@composite()
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return reduce_over(reduce_sum, diagonal(x, offset, axis1, axis2), (-1,), keepdim=False)
