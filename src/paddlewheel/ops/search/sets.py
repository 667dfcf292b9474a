"""Set operations: the unique elements or slices of a tensor, and membership."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.reduction import any_
from paddlewheel.ops.rules import ORDERED, require_index_dtype, require_kind
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.search.sorting import top_k_indices
from paddlewheel.ops.shape.flip_roll import roll
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.ops.shape.views import raveled, reshape_to
from paddlewheel.tensor.dispatch import composite, primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive_of_several(internal=True, widens=True)
def distinct(x: Tensor, axis: int) -> tuple[TensorType, ...]:
    """For the distinct slices on `axis`, sorted: their first indices, the inverse indices, and counts."""
    require_kind(x, ORDERED)
    return tuple(TensorType((size,), DType.INT64) for size in (UNKNOWN, x.dims[axis], UNKNOWN))


@distinct.kernel
def _(x: Array, axis: int) -> list[Array]:
    if x.ndim > 1 or not x.size:
        _, *found = np.unique(x, True, True, True, axis if x.ndim > 1 else None, equal_nan=False)
    elif (x[1:] > x[:-1]).all():  # as the keys of most sparse tensors are
        found = [np.arange(x.size), np.arange(x.size), np.ones(x.size, np.int64)]
    elif x.dtype.kind == "i" and int(x.max()) - int(low := x.min()) < 2 * x.size:
        found = _distinct_by_counting(np.subtract(x, low, dtype=np.intp))
    else:
        found = _distinct_by_sorting(x)
    return [each.astype(np.int64, copy=False).ravel() for each in found]


def _distinct_by_counting(x: Array) -> list[Array]:
    """For a vector of small natural numbers."""
    counts = np.bincount(x)
    (present,) = (counts > 0).nonzero()
    table = np.empty_like(counts)
    table[present] = np.arange(len(present))
    inverse = table.take(x)
    table[present] = len(x)
    np.minimum.at(table, x, np.arange(len(x)))
    return [table[present], inverse, counts[present]]


def _distinct_by_sorting(x: Array) -> list[Array]:
    order = top_k_indices(x, len(x), False)
    ordered, is_edge = x.take(order), np.empty(len(x) + 1, bool)
    is_edge[0] = is_edge[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], is_edge[1:-1])
    (edges,) = is_edge.nonzero()
    counts, inverse = edges[1:] - edges[:-1], np.empty_like(order)
    inverse[order] = np.arange(len(counts)).repeat(counts)
    return [order[edges[:-1]], inverse, counts]


def _entries(x: Tensor, axis: tuple[int, ...]) -> tuple[Tensor, int]:
    """The tensor and the axis to compare along. Without an axis, the entries are single elements."""
    return (x, existing_axis(x, axis[0])) if axis else (raveled(x), 0)


@composite()
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: tuple[int, ...] = (),
    dtype: DType = DType.INT64,
    is_sorted: bool = False,
) -> tuple[Tensor, ...]:
    """It always sorts, and gives all four results: the flags only tell which of them are used."""
    require_index_dtype(dtype)
    x, along = _entries(x, axis)
    found = distinct(x, along)
    return take(x, found[:1], along), *(as_type(each, dtype) for each in found)


@composite()
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: tuple[int, ...] = (),
    dtype: DType = DType.INT64,
) -> tuple[Tensor, ...]:
    """The first entry of each run of equal ones, the run of each entry, and the runs' lengths."""
    require_index_dtype(dtype)
    x, along = _entries(x, axis)
    changed = x != roll(x, (1,), (along,))
    others = tuple(other for other in range(x.ndim) if other != along)
    begins = (any_(changed, others) if others else changed) | (iota(x.dims[along]) == 0)
    found = nonzero(begins)
    firsts, runs = reshape_to(found, found.dims[:1]), cumsum(as_type(begins, dtype), 0) - 1
    return (
        take(x, [firsts], along),
        runs,
        put(full(firsts.dims, 0, dtype), [runs], full((), 1, dtype), 0, "add"),
    )


@primitive(internal=True, array_kernel=np.isin, widens=True)
def isin(x: Tensor, test_x: Tensor) -> TensorType:
    return TensorType(x.dims, DType.BOOL)
