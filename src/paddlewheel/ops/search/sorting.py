"""Sorting and selection by rank. NaN is the largest number, and of equal elements the first comes first."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import Extent, below
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.costs import per_element
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import take_along_axis
from paddlewheel.ops.indexing.slicing import without_axes
from paddlewheel.ops.rules import ORDERED, require_kind, with_size, wrap_axis
from paddlewheel.ops.search.packed_sort import packed_argsort
from paddlewheel.ops.search.searching import argmax, searchsorted
from paddlewheel.ops.shape.views import move_axis, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

_FEW = 512  # elements; up to here the calls that pack them cost more than a plain sort


@primitive(internal=True, widens=True, cost=per_element(16), calls=2)
def ranking(x: Tensor, count: Extent, descending: bool) -> TensorType:
    """A partial argsort: the indices of the first `count` elements of the last axis in sorted order."""
    require_kind(x, ORDERED)
    if below(count, 0) or below(x.dims[-1], count):
        raise InvalidArgument(f"`k` is {count}, but must be from 0 to {x.dims[-1]}, the size of the axis")
    return TensorType(with_size(x.dims, x.ndim - 1, count), DType.INT64)


def sort_keys(x: Array) -> Array:
    """Integers that sort as `x` does. `~` reverses their order, even for NaN and the lowest integer."""
    if x.dtype.kind != "f":
        return x
    bits, last = x.view(f"i{x.itemsize}"), 8 * x.itemsize - 1
    keys, sign = bits & (2**last - 1), bits >> last
    keys ^= sign
    keys -= sign
    keys[np.isnan(x)] = 2**last - 1
    return keys


@ranking.kernel
def top_k_indices(x: Array, count: int, descending: bool) -> Array:
    if x.size > _FEW:
        order = packed_argsort(~sort_keys(x) if descending else sort_keys(x), count)
    elif descending:
        order = x.shape[-1] - 1 - x[..., ::-1].argsort(kind="stable")[..., ::-1]
    else:
        order = x.argsort(kind="stable")
    return np.ascontiguousarray(order[..., :count], np.int64)


@composite()
def topk(
    x: Tensor, k: Extent = 1, axis: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest elements and their indices. They are sorted, whatever `sorted` says."""
    axis = wrap_axis(axis, x.ndim)
    if x.ndim:
        indices = move_axis(ranking(move_axis(x, axis, -1), k, largest), -1, axis)
    else:
        indices = reshape_to(ranking(reshape_to(x, (1,)), k, largest), ())
    return take_along_axis(x, indices, axis), indices


@composite()
def argsort(
    x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False
) -> tuple[Tensor, Tensor]:
    """The sorted elements and their indices. The sort is stable, whatever `stable` says."""
    return topk(x, (x.dims or (1,))[wrap_axis(axis, x.ndim)], axis, descending)


def _select_along_axis(
    x: Tensor, axis: int, keepdim: bool, choose: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """One element of each line along an axis, and its position. `choose` sees the lines on the last axis."""
    axis, lines = wrap_axis(axis, x.ndim), reshape_to(x, x.dims or (1,))
    indices = move_axis(choose(move_axis(lines, axis, -1)), -1, axis)
    dims = indices.dims if keepdim and x.ndim else without_axes(x.dims, (axis,))
    return reshape_to(take_along_axis(lines, indices, axis), dims), reshape_to(indices, dims)


@composite()
def kthvalue(x: Tensor, k: Extent = 1, axis: int = -1, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    if below(k, 1):
        raise InvalidArgument(f"`k` is {k}, but counts from 1")
    return _select_along_axis(
        x, axis, keepdim, lambda lines: narrow(ranking(lines, k, False), lines.ndim - 1, k - 1, 1)
    )


def _last_of_commonest(lines: Tensor) -> Tensor:
    ordered, order = argsort(lines)
    starts, ends = (searchsorted(ordered, ordered, False, right) for right in (False, True))
    counts = where(ordered == ordered, ends - starts, 1)  # no NaN equals another
    return take_along_axis(order, take_along_axis(ends, argmax(counts, -1, True), -1) - 1, -1)


@composite()
def mode(x: Tensor, axis: int = -1, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    """The smallest of the commonest elements, and where it last occurs."""
    return _select_along_axis(x, axis, keepdim, _last_of_commonest)
