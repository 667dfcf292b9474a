"""The two primitives under every op that reads or writes at positions held in tensors.

Both take one integer tensor for each of some consecutive axes. These broadcast together, and a negative
index counts from the end.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims, broadcast, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota, zeros_like
from paddlewheel.ops.elementwise import conjugate, where
from paddlewheel.ops.indexing.slicing import require_assignable
from paddlewheel.ops.rules import ANY, INTEGER, ORDERED, require_choice, require_kind
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor

_COMBINERS = {"add": np.add, "multiply": np.multiply, "maximum": np.maximum, "minimum": np.minimum}


def index_dims(indices: Sequence[Tensor]) -> Dims:
    """The shape that `indices` broadcast to."""
    for index in indices:
        require_kind(index, INTEGER, "index")
    return broadcast(*(index.dims for index in indices))


def check_indices(shape: Sequence[int], indices: Sequence[Array], axes: Sequence[int]) -> None:
    """For kernels: refuse an index outside `[-size, size)`."""
    for axis, index in zip(axes, indices):
        for extreme in (int(index.min()), int(index.max())) if index.size else ():
            if not -shape[axis] <= extreme < shape[axis]:
                raise OutOfRange(
                    f"index {extreme} is out of range for axis {axis}, which has size {shape[axis]}"
                )


def _take_cost(out: Value, x: Value, indices: Sequence[Value], axis: int) -> Any:
    """NumPy copies whole rows quickly, but spends long on each index."""
    lookups = product(out.shape[: len(out.shape) - len(x.shape) + axis + len(indices)])
    return product(out.shape) + 8 * len(indices) * lookups


@primitive(internal=True, cost=_take_cost, calls=4)
def take(x: Tensor, indices: Sequence[Tensor], axis: int) -> TensorType:
    """`x[:, ..., :, *indices]`, with the first index on `axis`."""
    end = axis + len(indices)
    if not 0 <= axis < end <= x.ndim:
        raise InvalidArgument(f"shape {list(x.dims)} lacks {len(indices)} axes to index from axis {axis} on")
    return TensorType((*x.dims[:axis], *index_dims(indices), *x.dims[end:]), x.dtype)


@take.kernel
def _(x: Array, indices: Sequence[Array], axis: int) -> Array:
    # NumPy refuses a bad index itself, unless there is nothing to copy or it wraps round as an int64.
    if type(x) is not np.ndarray or not x.size or any(i.dtype == np.uint64 or not i.size for i in indices):
        check_indices(x.shape, indices, range(axis, x.ndim))
    try:
        if len(indices) == 1 and x.flags.c_contiguous:  # faster, but would copy any other `x` whole
            return x.take(indices[0].astype(np.intp, copy=False), axis)
        places: list[Any] = [slice(None)] * axis
        return x[(*places, *indices)]
    except IndexError:
        check_indices(x.shape, indices, range(axis, x.ndim))
        raise


@take.gradient
def _(g: Tensor, out: Tensor, x: Tensor, indices: Sequence[Tensor], axis: int) -> Tensor:
    return put(zeros_like(x), indices, g, axis, "add")


def _put_cost(out: Value, x: Value, indices: Sequence[Value], values: Value, axis: int, combine: str) -> Any:
    selected = (*x.shape[:axis], *broadcast(*(i.shape for i in indices)), *x.shape[axis + len(indices) :])
    return product(x.shape) + 16 * product(selected)


@primitive(internal=True, widens=True, cost=_put_cost, calls=4)
def put(x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str) -> TensorType:
    """A copy of `x` with `values` combined into what `take` selects. Under "assign", the last value wins."""
    require_choice(combine, ("assign", *_COMBINERS), "combine")
    require_kind(x, ORDERED if combine in ("maximum", "minimum") else ANY)
    selected = take.definition(x, indices, axis).dims
    require_assignable(values.dims, selected)
    if values.dtype is not x.dtype or values.ndim > len(selected):
        raise InvalidArgument(f"the values must be {x.dtype.label}, with at most {len(selected)} axes")
    return x.tensor_type


def _flat_index(shape: tuple[int, ...], indices: Sequence[Array], axis: int) -> Array:
    """The indices on the axes from `axis` on, as one index into those axes merged."""
    sizes = shape[axis : axis + len(indices)]
    if all(index.size for index in indices):
        try:
            return np.ravel_multi_index(indices, sizes)
        except ValueError:  # an index is negative, or bad
            pass
    check_indices(shape, indices, range(axis, len(shape)))
    return np.ravel_multi_index(indices, [max(size, 1) for size in sizes], "wrap")


@put.kernel
def _(x: Array, indices: Sequence[Array], values: Array, axis: int, combine: str) -> Array:
    rows, before, after = _flat_index(x.shape, indices, axis), x.shape[:axis], x.shape[axis + len(indices) :]
    out = x.copy()
    if not out.size:
        return out
    outer, inner, selected = math.prod(before), math.prod(after), (*before, *rows.shape, *after)
    if values.ndim:
        values = (values if values.shape == selected else np.broadcast_to(values, selected)).ravel()
    # With one flat index NumPy visits the values in order, and `ufunc.at` takes its fast path.
    rows = rows.ravel()
    if outer > 1:
        rows = (np.arange(0, x.size // inner, x.size // inner // outer)[:, None] + rows).ravel()
    if combine == "assign":
        out.reshape(-1, inner)[rows] = values.reshape(-1, inner) if values.ndim else values
    else:
        places = (rows[:, None] * inner + np.arange(inner)).ravel() if inner > 1 else rows
        _COMBINERS[combine].at(out.ravel(), places, values)
    return out


@put.gradient
def _(
    g: Tensor, out: Tensor, x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str
) -> tuple[Tensor, None, Tensor]:
    """Each value gets the gradient at its index, times the derivative of `combine` by that value."""
    selected = take(g, indices, axis)
    if combine == "add":
        return g, None, selected
    if combine == "assign":
        cleared = put(g, indices, full((), 0, g.dtype), axis, "assign")
        return cleared, None, where(_is_last(x, indices, axis), selected, 0)
    values = broadcast_to(values, selected.dims)
    if combine == "multiply":
        by_x, by_values = _other_factors(x, indices, values, axis)
        return g * conjugate(by_x), None, selected * conjugate(by_values)
    kept, chosen = (x == out) | (x != x), (values == take(out, indices, axis)) | (values != values)
    share = g / put(as_type(kept, g.dtype), indices, as_type(chosen, g.dtype), axis, "add")  # among ties
    return where(kept, share, 0), None, where(chosen, take(share, indices, axis), 0)


def _is_last(x: Tensor, indices: Sequence[Tensor], axis: int) -> Tensor:
    """Which values of an assignment are not overwritten by a later one."""
    dims, end = index_dims(indices), axis + len(indices)
    order = reshape_to(iota(product(dims)), dims)
    last_writer = put(full(x.dims[axis:end], 0, DType.INT64), indices, order, 0, "assign")
    return reshape_to(take(last_writer, indices, 0) == order, dims + (1,) * (x.ndim - end))


def _other_factors(x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """For each factor of a product, the product of the others, without dividing by a zero."""

    def parts(factor: Tensor) -> tuple[Tensor, ...]:
        # While just one of the others is zero, the second derivative sees it: hence the third part.
        zero = factor == 0
        return where(zero, 1, factor), as_type(zero, DType.INT64), where(zero, factor, 0)

    def others(factor: Tensor, totals: Sequence[Tensor]) -> Tensor:
        nonzero, count, vanishing = parts(factor)
        zeros = totals[1] - count
        return totals[0] / nonzero * where(zeros == 1, totals[2] - vanishing, zeros == 0)

    totals = [
        put(own, indices, given, axis, combine)
        for own, given, combine in zip(parts(x), parts(values), ("multiply", "add", "add"))
    ]
    return others(x, totals), others(values, [take(total, indices, axis) for total in totals])
