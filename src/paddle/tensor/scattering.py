"""Replacing or accumulating the elements that an index tensor, a mask or a slice names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle._arguments import (
    ShapeLike,
    SizeLike,
    as_axes,
    as_axis,
    as_dims,
    as_extent,
    as_indices,
    require_tensor,
    require_tensors,
)
from paddle._keywords import also_named, or_with_dim_first
from paddle.tensor.gathering import broadcast_except, expanded
from paddle.tensor.indexing import as_values
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ir.dims import product, shapes_differ
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing import index_put as index_put_ops
from paddlewheel.ops.indexing import masks
from paddlewheel.ops.indexing import scatter as writing
from paddlewheel.ops.indexing.slicing import set_value_with_tensor, without_axes
from paddlewheel.ops.indexing.subscripts import WHOLE, replaced_at
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tape import to_device
from paddlewheel.tensor.tensor import Operand, Tensor, device_of

__all__ = [
    "index_add",
    "index_add_",
    "index_fill",
    "index_fill_",
    "index_put",
    "index_put_",
    "masked_fill",
    "masked_fill_",
    "masked_scatter",
    "masked_scatter_",
    "put_along_axis",
    "put_along_axis_",
    "scatter",
    "scatter_",
    "scatter_add",
    "scatter_add_",
    "scatter_nd",
    "scatter_nd_add",
    "scatter_reduce",
    "select_scatter",
    "slice_scatter",
]

_REDUCTIONS = {"sum": "add", "prod": "multiply", "mean": "mean", "amax": "amax", "amin": "amin"}
"""From the names of `scatter_reduce` to those of `put_along_axis`."""


def put_along_axis(
    arr: Tensor,
    indices: Tensor,
    values: Operand,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Tensor:
    """A copy of `arr` with `values` assigned to, or reduced into, what `take_along_axis` would read."""
    require_tensor("put_along_axis", arr, "arr")
    require_tensor("put_along_axis", indices, "indices")
    axis, values = as_axis(axis), as_values(values, arr.dtype)
    require_rank(indices, arr.ndim, "indices")
    if broadcast:
        indices = broadcast_except(indices, arr, axis)
    if product(values.dims) == 1:  # expanded on the CPU, it would no longer count as a number
        values = expanded(to_device(values, device_of(arr)), indices.dims)
    elif broadcast:
        values = expanded(values, indices.dims)
    return writing.put_along_axis(arr, indices, values, axis, reduce, include_self)


def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`put_along_axis` without broadcasting. `reduce` is "sum", "prod", "mean", "amax" or "amin"."""
    require_choice(reduce, _REDUCTIONS, "reduce")
    return put_along_axis(input, index, src, dim, _REDUCTIONS[reduce], include_self, broadcast=False)


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_reduce` by sums."""
    return scatter_reduce(input, dim, index, src, "sum")


@also_named(value="src")
def _scatter_along(
    input: Tensor, dim: int, index: Tensor, src: Operand, reduce: str | None = None, out: Tensor | None = None
) -> Tensor:
    return into(out, put_along_axis(input, index, src, dim, reduce or "assign", broadcast=False))


@or_with_dim_first(_scatter_along)
def scatter(
    x: Tensor,
    index: Tensor,
    updates: Tensor,
    overwrite: bool = True,
    name: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """A copy of `x` with the rows at `index` replaced by their last update, or else by the sum of them.

    In PyTorch's order, `scatter(input, dim, index, src, reduce=None)`, it is `put_along_axis` without
    broadcasting.
    """
    return into(out, writing.scatter(x, as_indices(index), updates, overwrite))


def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor, name: str | None = None) -> Tensor:
    """A copy of `x` with `updates` added to what `gather_nd` would read."""
    return writing.scatter_nd_add(x, index, updates)


@on_operands_device
def scatter_nd(index: Tensor, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """`scatter_nd_add` into zeros."""
    require_tensor("scatter_nd", updates, "updates")
    return writing.scatter_nd_add(full(as_dims(shape), 0, updates.dtype), index, updates)


@also_named(x="input")
def _add_along(input: Tensor, dim: int, index: Tensor, *others: Any, **options: Any) -> Tensor:
    return index_add(input, index, dim, *others, **options)


@or_with_dim_first(_add_along, input="x", dim="axis", source="value")
def index_add(
    x: Tensor,
    index: Tensor,
    axis: int,
    value: Tensor,
    alpha: float = 1,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """A copy of `x` with `alpha * value` added to what `index_select` would read."""
    return into(out, writing.index_add(x, index, value if alpha == 1 else value * alpha, as_axis(axis)))


@also_named(input="x", values="value")
def index_put(
    x: Tensor, indices: Sequence[Tensor], value: Operand, accumulate: bool = False, name: str | None = None
) -> Tensor:
    """A copy of `x` with `value` assigned, or added, to `x[indices]`."""
    require_tensor("index_put", x)
    values = as_values(value, x.dtype)
    return (
        index_put_ops.index_put(x, indices, values, True)
        if accumulate
        else index_put_ops.index_assign(x, indices, values)
    )


def masked_fill(x: Tensor, mask: Tensor, value: Operand, name: str | None = None) -> Tensor:
    """A copy of `x` with `value` where `mask` is true. All three broadcast."""
    require_tensor("masked_fill", x)
    return masks.masked_fill(x, mask, as_values(value, x.dtype))


def masked_scatter(x: Tensor, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor:
    """A copy of `x` with the elements of `value`, one after another, where `mask` is true."""
    return masks.masked_scatter(x, mask, value)


def index_fill(x: Tensor, index: Tensor, axis: int, value: Operand, name: str | None = None) -> Tensor:
    """A copy of `x` with one `value` in all that `index_select` would read."""
    require_tensor("index_fill", x)
    return writing.index_fill(x, index, as_values(value, x.dtype), as_axis(axis))


def select_scatter(x: Tensor, values: Tensor, axis: int, index: SizeLike, name: str | None = None) -> Tensor:
    """A copy of `x` with `values` at one position of an axis."""
    require_tensors("select_scatter", x=x, values=values)
    axis = existing_axis(x, as_axis(axis))
    if shapes_differ(values.dims, needed := without_axes(x.dims, (axis,))):
        raise InvalidArgument(
            f"`values` has shape {list(values.dims)}, but must have shape {list(needed)}", "select_scatter"
        )
    return replaced_at(x, values, (*[WHOLE] * axis, as_extent(index)))


def slice_scatter(
    x: Tensor,
    value: Tensor,
    axes: Sequence[int],
    starts: ShapeLike,
    ends: ShapeLike,
    strides: ShapeLike,
    name: str | None = None,
) -> Tensor:
    """A copy of `x` with `value`, which broadcasts, in place of what `strided_slice` would read."""
    return set_value_with_tensor(x, value, as_dims(starts), as_dims(ends), as_dims(strides), as_axes(axes))


index_add_ = also_named(input="x")(in_place_form(index_add))
index_put_ = in_place_form(index_put)
masked_fill_ = in_place_form(masked_fill)
put_along_axis_ = in_place_form(put_along_axis)
scatter_ = also_named(input="x")(in_place_form(scatter))
index_fill_ = in_place_form(index_fill)
masked_scatter_ = in_place_form(masked_scatter)
scatter_add_ = in_place_form(scatter_add)
