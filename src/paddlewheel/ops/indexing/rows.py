"""Ops on a row-sparse gradient: a vector `rows`, and a matrix `values` with a row for each."""

from __future__ import annotations

from paddlewheel.ir.dims import Extent, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.search.sets import unique
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.row_sparse import Part, scattered
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True)
def lookup_rows(table: Tensor, ids: Tensor) -> Tensor:
    """The rows of a matrix that `ids` name, none of which is negative. Its gradient is row-sparse."""
    return take(table, [ids], 0)


@lookup_rows.gradient
def _(g: Tensor, out: Tensor, table: Tensor, ids: Tensor) -> Tensor:
    count, (height, width) = product(ids.dims), table.dims
    return scattered(Part(reshape_to(ids, (count,)), reshape_to(g, (count, width))), height)


@composite(internal=True, inline=True)
def scatter_rows(rows: Tensor, values: Tensor, height: Extent) -> Tensor:
    """A matrix with `height` rows, each the sum of the values that belong to it."""
    return put(full((height, values.dims[1]), 0, values.dtype), [rows], values, 0, "add")


def row_totals(rows: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The rows in order, the sum of each one's values, and where a row first occurs.

    A row that repeats has its sum at each occurrence. So no size depends on data, which would split a
    Program into segments.
    """
    count = rows.dims[0]
    order, positions = ranking(rows, count, False), iota(count)
    rows = take(rows, [order], 0)
    is_first = (positions == 0) | (rows != take(rows, [maximum(positions - 1, 0)], 0))
    runs = cumsum(as_type(is_first, DType.INT64)) - 1
    sums = scatter_rows(runs, take(values, [order], 0), count)
    return rows, take(sums, [runs], 0), is_first


@composite(internal=True, inline=True)
def merge_rows(rows: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The same gradient and sizes, with each row's sum at its first occurrence and zeros at the others."""
    rows, totals, is_first = row_totals(rows, values)
    return rows, where(reshape_to(is_first, (rows.dims[0], 1)), totals, 0)


@composite(internal=True, inline=True)
def distinct_rows(rows: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The same gradient, with each row once and in order."""
    rows, _, inverse, _ = unique(rows, False, True)
    return rows, scatter_rows(inverse, values, rows.dims[0])
