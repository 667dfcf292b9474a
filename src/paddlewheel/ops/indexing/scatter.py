"""Paddle's ops that replace or accumulate elements at positions held in tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from paddlewheel.ir.dims import below, shapes_differ, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.gather import along_axis_indices, coordinate_operands
from paddlewheel.ops.indexing.indices import index_list
from paddlewheel.ops.indexing.take_put import index_dims, put, take
from paddlewheel.ops.rules import require_choice, require_rank, with_size
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.ops.shape.views import extract_slice, insert_slice, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_REDUCTIONS = {
    "add": ("add", 0),
    "mean": ("add", 0),
    "mul": ("multiply", 1),
    "multiply": ("multiply", 1),
    "amax": ("maximum", -math.inf),
    "amin": ("minimum", math.inf),
}
"""By Paddle's name: how `put` combines two elements, and the element that changes nothing."""


def _filled(x: Tensor, indices: Sequence[Tensor], value: float) -> Tensor:
    return put(x, indices, full((), value, x.dtype), 0, "assign")


def _put_reduce(
    x: Tensor, indices: Sequence[Tensor], values: Tensor, reduce: str, include_self: bool
) -> Tensor:
    """`put` under one of Paddle's reductions. Unless `include_self`, the old elements take no part."""
    combine, neutral = _REDUCTIONS[reduce]
    if not include_self:
        # Integers have no infinity, but an extremum may as well start from one of its values.
        has_neutral = x.dtype.is_inexact or math.isfinite(neutral)
        x = _filled(x, indices, neutral) if has_neutral else put(x, indices, values, 0, "assign")
    out = put(x, indices, values, 0, combine)
    if reduce != "mean":
        return out
    own = full(x.dims, 1, DType.INT64)
    counts = put(
        own if include_self else _filled(own, indices, 0), indices, full((), 1, DType.INT64), 0, "add"
    )
    return out / counts if x.dtype.is_inexact else as_type(out // counts, x.dtype)


@composite(widens=True)
def put_along_axis(
    arr: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str = "assign", include_self: bool = True
) -> Tensor:
    """`values` is one element, or at least as large as `indices` on every axis."""
    require_choice(reduce, ("assign", *_REDUCTIONS), "reduce")
    places = along_axis_indices(arr, indices, axis)
    if values.ndim:
        if values.ndim != indices.ndim or any(map(below, values.dims, indices.dims)):
            raise InvalidArgument(
                f"`values` of shape {list(values.dims)} must cover `indices` of shape {list(indices.dims)}"
            )
        values = extract_slice(values, (0,) * values.ndim, indices.dims, (1,) * values.ndim)
    x, values = reshape_to(arr, arr.dims or (1,)), as_type(values, arr.dtype)
    if reduce == "assign":
        return reshape_to(put(x, places, values, 0, "assign"), arr.dims)
    return reshape_to(_put_reduce(x, places, values, reduce, include_self), arr.dims)


def _checked_updates(x: Tensor, indices: Sequence[Tensor], updates: Tensor) -> Tensor:
    needed = index_dims(indices) + x.dims[len(indices) :]
    if shapes_differ(updates.dims, needed):
        raise InvalidArgument(f"`updates` has shape {list(updates.dims)}, but must have shape {list(needed)}")
    return as_type(updates, x.dtype)


@composite()
def scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Tensor:
    """Rows are replaced by their last update, or without `overwrite` by the sum of their updates."""
    existing_axis(x, 0)
    rows = index_list(index)
    if rows.ndim and updates.ndim:  # further rows of `updates` are ignored
        updates = narrow(updates, 0, 0, smaller(rows.dims[0], updates.dims[0]))
    updates = _checked_updates(x, [rows], updates)
    return (
        put(x, [rows], updates, 0, "assign") if overwrite else _put_reduce(x, [rows], updates, "add", False)
    )


@scatter.gradient
def _(g: Tensor, out: Tensor, x: Tensor, index: Tensor, updates: Tensor, overwrite: bool) -> tuple[Any, ...]:
    """As in Paddle, each update of a row gets its gradient, even one that a later update overwrites."""
    rows = index_list(index)
    by_updates = take(g, [rows], 0)
    if rows.ndim and rows.dims[0] != updates.dims[0]:
        by_updates = insert_slice(full(updates.dims, 0, g.dtype), by_updates, (0,) * g.ndim, (1,) * g.ndim)
    return _filled(g, [rows], 0), None, by_updates


@composite()
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    target, indices = coordinate_operands(x, index)
    return reshape_to(put(target, indices, _checked_updates(target, indices, updates), 0, "add"), x.dims)


@composite()
def index_add(x: Tensor, index: Tensor, add_value: Tensor, axis: int = 0) -> Tensor:
    axis = existing_axis(x, axis)
    require_rank(index, 1, "index")
    needed = with_size(x.dims, axis, index.dims[0])
    if shapes_differ(add_value.dims, needed):
        raise InvalidArgument(f"`value` has shape {list(add_value.dims)}, but must have shape {list(needed)}")
    return put(x, [index], as_type(add_value, x.dtype), axis, "add")


@composite(internal=True, inline=True)
def index_fill(x: Tensor, index: Tensor, value: Tensor, axis: int) -> Tensor:
    require_rank(value, 0, "value")
    return put(x, [index_list(index)], as_type(value, x.dtype), existing_axis(x, axis), "assign")
