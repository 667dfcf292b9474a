"""Matrices from their diagonals, and the coordinates of triangles."""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike, SizeLike, as_axis, as_extent, require_tensor
from paddle.tensor.conversion import to_tensor
from paddle.tensor.inplace import in_place_form
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.creation import triangle_indices
from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.shape import diagonals as ops
from paddlewheel.ops.shape.manipulation import flatten
from paddlewheel.ops.shape.views import detach
from paddlewheel.tensor.mutation import in_place
from paddlewheel.tensor.tensor import Operand, Tensor, on_device_of

__all__ = [
    "diag",
    "diag_embed",
    "diagflat",
    "diagonal_scatter",
    "fill_diagonal_",
    "fill_diagonal_tensor",
    "fill_diagonal_tensor_",
    "tril_indices",
    "triu_indices",
]


def diag(x: Tensor, offset: int = 0, padding_value: float = 0, name: str | None = None) -> Tensor:
    """A copy of a matrix's diagonal, or a matrix of `padding_value` with a vector on that diagonal."""
    return ops.diag(x, as_axis(offset), padding_value)


def diagflat(x: Tensor, offset: int = 0, name: str | None = None) -> Tensor:
    """The matrix that has all elements of `x` on a diagonal."""
    return ops.diag(flatten(x, 0, -1), as_axis(offset))


def diag_embed(input: Tensor | Any, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices on two axes of the result, with the last axis of `input` on their diagonals.

    As in Paddle, no gradient flows through it. `diag` has one.
    """
    vectors = detach(input) if isinstance(input, Tensor) else to_tensor(input)
    return ops.diag_embed(vectors, as_axis(offset), as_axis(dim1), as_axis(dim2))


def fill_diagonal_tensor(
    x: Tensor, y: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1, name: str | None = None
) -> Tensor:
    """A copy of `x` with `y` in place of what `diagonal` reads. As in Paddle, `y` gets no gradient."""
    require_tensor("fill_diagonal_tensor", y, "y")
    return ops.fill_diagonal_tensor(x, detach(y), as_axis(offset), as_axis(dim1), as_axis(dim2))


def diagonal_scatter(
    x: Tensor, y: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """Another name for `fill_diagonal_tensor`."""
    return fill_diagonal_tensor(x, y, offset, axis1, axis2)


def fill_diagonal_(
    x: Tensor, value: Operand, offset: int = 0, wrap: bool = False, name: str | None = None
) -> Tensor:
    """Write `value` to a diagonal. With `wrap`, that of a tall matrix skips a row and starts again."""
    require_tensor("fill_diagonal_", x)
    return in_place(_with_diagonal, x, value, as_axis(offset), bool(wrap))


def _with_diagonal(x: Tensor, value: Operand, offset: int, wrap: bool) -> Tensor:
    """As in Paddle, an offset moves the main diagonal sideways, so it reaches no further rows."""
    filled = ops.fill_diagonal(x, value, offset, wrap)
    if offset >= 0 or x.ndim > 2:
        return filled
    with on_device_of(x):
        rows, columns = positions(x.dims, 0), x.dims[1]
    return where((rows % (columns + 1) if wrap else rows) < columns, filled, x)


def tril_indices(
    row: SizeLike, col: SizeLike | None, offset: SizeLike = 0, dtype: DTypeLike = "int64"
) -> Tensor:
    """The rows and the columns of the elements that `tril` keeps, as the two rows of a matrix."""
    columns = as_extent(row if col is None else col)
    return triangle_indices.tril_indices(as_extent(row), columns, as_extent(offset), as_dtype(dtype))


def triu_indices(
    row: SizeLike, col: SizeLike | None = None, offset: SizeLike = 0, dtype: DTypeLike = "int64"
) -> Tensor:
    """As `tril_indices`, for `triu`."""
    columns = as_extent(row if col is None else col)
    return triangle_indices.triu_indices(as_extent(row), columns, as_extent(offset), as_dtype(dtype))


fill_diagonal_tensor_ = in_place_form(fill_diagonal_tensor)
