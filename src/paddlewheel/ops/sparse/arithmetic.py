"""Elementwise ops on two sparse tensors, and sums and softmax along their axes."""

from __future__ import annotations

import math
from collections.abc import Callable

from paddlewheel.ir.dims import Extent, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.transcendental import exp
from paddlewheel.ops.nn import activation
from paddlewheel.ops.rules import FLOAT, require_kind, wrap_axes, wrap_axis
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.ops.sparse.layouts import (
    coo,
    coordinates_of,
    laid_out_as,
    rows_of,
    sum_by_place,
    summed_by_key,
    to_dense,
    union,
)
from paddlewheel.ops.sparse.patterns import filled, group, numbered, ravel, unravel
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.sparse import SparseTensor, is_csr, sparse_rank, with_values
from paddlewheel.tensor.tensor import Tensor


def _require_alike(x: SparseTensor, y: SparseTensor) -> None:
    if shapes_differ(x.dims, y.dims) or sparse_rank(x) != sparse_rank(y):
        raise InvalidArgument(
            f"sparse operands do not broadcast, but got shape {list(x.dims)} with {sparse_rank(x)} "
            f"sparse axes, and shape {list(y.dims)} with {sparse_rank(y)}"
        )


def combine(op: Callable[[Tensor, Tensor], Tensor], x: SparseTensor, y: SparseTensor) -> SparseTensor:
    """An op that gives 0 for two zeros. The result has an entry wherever either operand has one."""
    _require_alike(x, y)
    if x._pattern is y._pattern and x._is_coalesced is True:  # as around a residual block
        return with_values(x, op(x._values, y._values))
    keys, first, second = union(x, y)
    values = op(sum_by_place(x._values, [first], keys.dims), sum_by_place(y._values, [second], keys.dims))
    return laid_out_as(coo(unravel(keys, x.dims[: sparse_rank(x)]), values, x.dims, True), x)


def divide(x: SparseTensor, y: SparseTensor) -> SparseTensor:
    """0 / 0 is NaN, so as in Paddle the result has an entry at every position."""
    _require_alike(x, y)
    outer = x.dims[: sparse_rank(x)]
    values = reshape_to(to_dense(x) / to_dense(y), (product(outer), *x._values.dims[1:]))
    return laid_out_as(coo(unravel(numbered(product(outer), values), outer), values, x.dims, True), x)


def _keys_over(x: SparseTensor, axes: list[int]) -> Tensor:
    """Each entry's key over some of the sparse axes."""
    coordinates = coordinates_of(x)
    if not axes:
        return filled(coordinates[0].dims, 0, coordinates[0])
    return ravel([coordinates[axis] for axis in axes], tuple(x.dims[axis] for axis in axes))


def total(x: SparseTensor, axes: tuple[int, ...], dtype: DType | None, keepdim: bool) -> SparseTensor:
    """The sum over `axes`, or all. Axes of size 1 stay where the layout would have too few without them."""
    axes, rank = wrap_axes(axes or range(x.ndim), x.ndim), sparse_rank(x)
    kept = [axis for axis in range(rank) if axis not in axes]
    inner = [axis - rank + 1 for axis in axes if axis >= rank]
    # With an axis of size 1 to sum over, the values get the dtype of a dense sum in any case.
    values = reduction.sum(unsqueeze(x._values, (x._values.ndim,)), (*inner, -1), dtype)
    if keepdim or (is_csr(x) and len(kept) < 2 == x.ndim):
        dims = tuple(1 if axis in axes else size for axis, size in enumerate(x.dims))
        values = reshape_to(values, (values.dims[0], *dims[rank:]))
    else:
        outer = tuple(x.dims[axis] for axis in kept)
        dims = (*outer, *(1,) * (1 + is_csr(x) - len(outer)), *values.dims[1:])
    return laid_out_as(summed_by_key(_keys_over(x, kept), values, dims), x)


@composite(internal=True, inline=True, widens=True)
def grouped_softmax(x: Tensor, groups: Tensor, count: Extent) -> Tensor:
    """Softmax over the rows of `x` that are in the same of `count` groups. A group of -inf gives zeros."""
    require_kind(x, FLOAT)
    peaks = put(filled((count, *x.dims[1:]), -math.inf, x), [groups], detach(x), 0, "maximum")
    weights = exp(x - take(where(peaks == -math.inf, 0, peaks), [groups], 0))
    totals = sum_by_place(weights, [groups], (count,))
    return weights / take(where(totals == 0, 1, totals), [groups], 0)


def softmax(x: SparseTensor, axis: int) -> SparseTensor:
    """Over the entries alone, as if the other elements were -inf."""
    axis, rank = wrap_axis(axis, x.ndim), sparse_rank(x)
    if axis >= rank:
        return with_values(x, activation.softmax(x._values, axis - rank + 1))
    if is_csr(x) and axis == rank - 1:
        return with_values(x, grouped_softmax(x._values, rows_of(x), product(x.dims[:-1])))
    lines, places = group(_keys_over(x, [other for other in range(rank) if other != axis]))
    return with_values(x, grouped_softmax(x._values, places, lines.dims[0]))
