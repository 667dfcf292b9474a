"""Identity matrices, and the triangles of matrices."""

from __future__ import annotations

from collections.abc import Callable

from paddlewheel.ir.dims import Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _diagonal_offsets(rows: Extent, columns: Extent) -> Tensor:
    """`column - row` for each element of a matrix: how far it lies above the main diagonal."""
    return iota(columns) - positions((rows, columns), 0)


@composite()
def eye(num_rows: Extent, num_columns: Extent, dtype: DType = DType.FLOAT32, place: object = None) -> Tensor:
    return as_type(_diagonal_offsets(num_rows, num_columns) == 0, dtype)


def require_matrices(x: Tensor) -> None:
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have at least 2 axes")


def _keep_diagonals(x: Tensor, keeps: Callable[[Tensor], Tensor]) -> Tensor:
    require_matrices(x)
    return where(keeps(_diagonal_offsets(*x.dims[-2:])), x, False)


@composite()
def tril(x: Tensor, diagonal: Extent = 0) -> Tensor:
    return _keep_diagonals(x, lambda offset: offset <= diagonal)


@composite()
def triu(x: Tensor, diagonal: Extent = 0) -> Tensor:
    return _keep_diagonals(x, lambda offset: offset >= diagonal)
