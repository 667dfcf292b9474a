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
from paddlewheel.ir.graph import Array, TensorType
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


@primitive(internal=True)
def take(x: Tensor, indices: Sequence[Tensor], axis: int) -> TensorType:
    """`x[:, ..., :, *indices]`, with the first index on `axis`."""
    end = axis + len(indices)
    if not 0 <= axis < end <= x.ndim:
        raise InvalidArgument(f"shape {list(x.dims)} lacks {len(indices)} axes to index from axis {axis} on")
    return TensorType((*x.dims[:axis], *index_dims(indices), *x.dims[end:]), x.dtype)


@take.kernel
def _(x: Array, indices: Sequence[Array], axis: int) -> Array:
    check_indices(x.shape, indices, range(axis, x.ndim))
    if len(indices) == 1 and x.flags.c_contiguous:  # faster, but would copy any other `x` whole
        return x.take(indices[0].astype(np.intp, copy=False), axis)
    places: list[Any] = [slice(None)] * axis
    return x[(*places, *indices)]


@take.gradient
def _(g: Tensor, out: Tensor, x: Tensor, indices: Sequence[Tensor], axis: int) -> Tensor:
    return put(zeros_like(x), indices, g, axis, "add")


@primitive(internal=True, widens=True)
def put(x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str) -> TensorType:
    """A copy of `x` with `values` combined into what `take` selects. Under "assign", the last value wins."""
    require_choice(combine, ("assign", *_COMBINERS), "combine")
    require_kind(x, ORDERED if combine in ("maximum", "minimum") else ANY)
    selected = take.definition(x, indices, axis).dims
    require_assignable(values.dims, selected)
    if values.dtype is not x.dtype or values.ndim > len(selected):
        raise InvalidArgument(f"the values must be {x.dtype.label}, with at most {len(selected)} axes")
    return x.tensor_type


@put.kernel
def _(x: Array, indices: Sequence[Array], values: Array, axis: int, combine: str) -> Array:
    end = axis + len(indices)
    check_indices(x.shape, indices, range(axis, end))
    rows = np.zeros((), np.intp)
    for index, size in zip(indices, x.shape[axis:end]):
        rows = rows * size + index.astype(np.intp, copy=False) % max(size, 1)
    outer, count, inner = (math.prod(sizes) for sizes in (x.shape[:axis], x.shape[axis:end], x.shape[end:]))
    values = np.broadcast_to(values, (*x.shape[:axis], *rows.shape, *x.shape[end:]))
    # With one flat index NumPy visits the values in order, and `ufunc.at` takes its fast path.
    rows = (np.arange(outer)[:, None] * count + rows.ravel()).ravel()
    out = x.copy()
    if combine == "assign":
        out.reshape(outer * count, inner)[rows] = values.ravel().reshape(rows.size, inner)
    else:
        _COMBINERS[combine].at(
            out.ravel(), (rows[:, None] * inner + np.arange(inner)).ravel(), values.ravel()
        )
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
