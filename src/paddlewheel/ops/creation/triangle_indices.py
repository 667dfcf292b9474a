"""The coordinates of a matrix's lower or upper triangle, found in work that grows with their number."""

from __future__ import annotations

from paddlewheel.ir.dims import Extent, larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import maximum, minimum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.rules import require_index_dtype, require_shape
from paddlewheel.ops.search.searching import searchsorted
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _lower_triangle(rows: Extent, columns: Extent, offset: Extent) -> tuple[Tensor, Extent]:
    """How many elements of each row lie on or below a diagonal, and how many in all."""

    def triangular(side: Extent) -> Extent:
        return larger(side, 0) * (side + 1) // 2

    def unclipped(shift: Extent) -> Extent:
        return triangular(rows + shift) - triangular(shift)

    require_shape((rows, columns))
    lengths = minimum(maximum(iota(rows) + (offset + 1), 0), columns)
    return lengths, unclipped(offset) - unclipped(offset - columns)


def _coordinates(lengths: Tensor, ends: Tensor, count: Extent, dtype: DType) -> Tensor:
    """The rows and columns of `count` elements: in row `i`, the `lengths[i]` before column `ends[i]`."""
    require_index_dtype(dtype)
    totals, serial = cumsum(lengths, 0), iota(count)
    rows = searchsorted(totals, serial, False, True)
    return as_type(stack([rows, serial + take(ends - totals, [rows], 0)]), dtype)


@composite()
def tril_indices(rows: Extent, cols: Extent, offset: Extent, dtype: DType, place: object = None) -> Tensor:
    lengths, count = _lower_triangle(rows, cols, offset)
    return _coordinates(lengths, lengths, count, dtype)


@composite()
def triu_indices(row: Extent, col: Extent, offset: Extent, dtype: DType, place: object = None) -> Tensor:
    skipped, count = _lower_triangle(row, col, offset - 1)
    ends = full((), col, DType.INT64)
    return _coordinates(ends - skipped, ends, row * col - count, dtype)
