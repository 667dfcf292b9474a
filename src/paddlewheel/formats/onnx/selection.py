"""Choosing and joining rows whose number depends on data."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from paddlewheel.ir.dims import Extent, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.control_flow import loop
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.tensor.tensor import Tensor


def rows(x: Tensor, index: Tensor) -> Tensor:
    """`x[index]`."""
    return take(x, [index], 0)


def as_column(x: Tensor) -> Tensor:
    return reshape_to(x, (*x.dims, 1))


def index_scalar(size: Extent) -> Tensor:
    return full((), size, DType.INT64)


def true_positions(mask: Tensor) -> Tensor:
    """Where a vector is true."""
    found = nonzero(mask)
    return reshape_to(found, found.dims[:1])


def count_true(mask: Tensor) -> Tensor:
    """How many elements of each line of the last axis are true."""
    return reshape_to(reduce_sum(as_type(mask, DType.INT64), (mask.ndim - 1,)), mask.dims[:-1])


def at_most(x: Tensor, count: int) -> Tensor:
    """The first `count` rows, or all of them if `count` is negative."""
    return x if count < 0 else narrow(x, 0, 0, smaller(x.dims[0], count))


def run_numbers(lengths: Tensor, total: Extent) -> Tensor:
    """For each of the `total` elements of runs that lie end to end, the number of its run."""
    lengths = as_type(lengths, DType.INT64)
    runs = true_positions(lengths > 0)
    starts = rows(cumsum(lengths, 0, False, True), runs)
    is_start = put(full((total,), 0, DType.INT64), [starts], index_scalar(1), 0, "assign")
    return rows(runs, cumsum(is_start) - 1)


def concat_map(
    function: Callable[[Tensor], Sequence[Tensor]], count: Extent, row_types: Sequence[TensorType]
) -> list[Tensor]:
    """The concatenated results of `function` for each index below `count`, then each call's row count."""

    def with_length(index: Tensor) -> list[Tensor]:
        parts = function(index)
        return [*parts, full((1,), parts[0].dims[0], DType.INT32)]

    def step(index: Tensor, *joined: Tensor) -> list[Tensor]:
        extended = (concat(pair) for pair in zip(joined, with_length(index)))
        return [index + 1 < total, index + 1, *extended]

    if count == 1:
        return with_length(index_scalar(0))
    total = index_scalar(count)
    empty = [full((0, *dims), 0, dtype) for dims, dtype in (*row_types, ((), DType.INT32))]
    _, *joined, lengths = loop(total > 0, [index_scalar(0), *empty], step)
    return [*joined, reshape_to(lengths, (count,))]
