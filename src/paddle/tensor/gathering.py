"""Reading and writing the elements that an index tensor or a mask names."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import ShapeLike, SizeLike, as_axis, as_dims, as_extent, require_tensors
from paddle._keywords import also_named
from paddle.tensor.indexing import as_values
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.core import dims
from paddlewheel.core.tensor import Operand, Tensor
from paddlewheel.ops import gather as reading
from paddlewheel.ops import masks, repetition
from paddlewheel.ops import scatter as writing
from paddlewheel.ops.creation import full
from paddlewheel.ops.manipulation import expand
from paddlewheel.ops.rules import require_rank, with_size, wrap_axis
from paddlewheel.ops.views import regroup

__all__ = [
    "gather",
    "gather_nd",
    "index_add",
    "index_add_",
    "index_put",
    "index_put_",
    "index_sample",
    "index_select",
    "masked_fill",
    "masked_fill_",
    "masked_select",
    "put_along_axis",
    "put_along_axis_",
    "repeat_interleave",
    "scatter",
    "scatter_",
    "scatter_nd",
    "scatter_nd_add",
    "take_along_axis",
]


def gather(
    x: Tensor, index: Tensor, axis: SizeLike | None = None, name: str | None = None, out: Tensor | None = None
) -> Tensor:
    """The entries of an axis at `index`; a 0-D index removes the axis."""
    return into(out, reading.gather(x, index, 0 if axis is None else as_axis(axis)))


@also_named(input="x", dim="axis")
def index_select(
    x: Tensor, index: Tensor, axis: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """The entries of an axis at a 1-D `index`."""
    return into(out, reading.index_select(x, index, as_axis(axis)))


def gather_nd(x: Tensor, index: Tensor, name: str | None = None) -> Tensor:
    """The elements or slices of `x` at the coordinates on the last axis of `index`."""
    return reading.gather_nd(x, index)


def index_sample(x: Tensor, index: Tensor) -> Tensor:
    """From each row of `x`, the elements that the same row of `index` names."""
    return reading.index_sample(x, index)


@also_named(input="x", dim="axis")
def repeat_interleave(
    x: Tensor,
    repeats: int | Tensor,
    axis: int | None = None,
    name: str | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each entry of an axis, or of the flattened `x`, as often as `repeats` says for all or for each.

    With `output_size`, which must be the resulting size, a Program knows that size before it runs.
    """
    require_tensors("repeat_interleave", x=x)
    if axis is None or not x.ndim:
        x = regroup(x, (dims.product(x.dims),))
    settings = 0 if axis is None else as_axis(axis), -1 if output_size is None else as_axis(output_size)
    if isinstance(repeats, Tensor):
        return repetition.repeat_interleave_with_tensor_index(x, repeats, *settings)
    return repetition.repeat_interleave(x, as_extent(repeats), *settings)


def _stretched(x: Tensor, shape: dims.Dims) -> Tensor:
    return x if x.dims == shape else expand(x, shape)


def _matched(x: Tensor, other: Tensor, axis: int) -> Tensor:
    """`x` broadcast against `other` on every axis but one."""
    if not x.ndim:
        return x
    return _stretched(x, dims.broadcast(x.dims, with_size(other.dims, wrap_axis(axis, x.ndim), 1)))


@also_named(input="arr", dim="axis")
def take_along_axis(
    arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True, *, out: Tensor | None = None
) -> Tensor:
    """For each element of `indices`, the element of `arr` that it names on `axis`."""
    require_tensors("take_along_axis", arr=arr, indices=indices)
    axis = as_axis(axis)
    if broadcast:
        require_rank(indices, arr.ndim, "indices")
        arr, indices = _matched(arr, indices, axis), _matched(indices, arr, axis)
    return into(out, reading.take_along_axis(arr, indices, axis))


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
    require_tensors("put_along_axis", arr=arr, indices=indices)
    axis, values = as_axis(axis), as_values(values, arr.dtype)
    require_rank(indices, arr.ndim, "indices")
    if broadcast:
        indices = _matched(indices, arr, axis)
    if broadcast or all(size == 1 for size in values.dims):
        values = _stretched(values, indices.dims)
    return writing.put_along_axis(arr, indices, values, axis, reduce, include_self)


def scatter(
    x: Tensor,
    index: Tensor,
    updates: Tensor,
    overwrite: bool = True,
    name: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """A copy of `x` with the rows at `index` replaced by their last update, or else by the sum of them."""
    return into(out, writing.scatter(x, index, updates, overwrite))


def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor, name: str | None = None) -> Tensor:
    """A copy of `x` with `updates` added to what `gather_nd` would read."""
    return writing.scatter_nd_add(x, index, updates)


def scatter_nd(index: Tensor, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """`scatter_nd_add` into zeros."""
    require_tensors("scatter_nd", updates=updates)
    return writing.scatter_nd_add(full(as_dims(shape), 0, updates.dtype), index, updates)


@also_named(input="x", dim="axis", source="value")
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
    if isinstance(axis, Tensor) and not isinstance(index, Tensor):  # PyTorch's order
        index, axis = axis, index
    return into(out, writing.index_add(x, index, value if alpha == 1 else value * alpha, as_axis(axis)))


def index_put(
    x: Tensor, indices: Sequence[Tensor], value: Operand, accumulate: bool = False, name: str | None = None
) -> Tensor:
    """A copy of `x` with `value` assigned, or added, to `x[indices]`."""
    require_tensors("index_put", x=x)
    return masks.index_put(x, indices, as_values(value, x.dtype), accumulate)


def masked_fill(x: Tensor, mask: Tensor, value: Operand, name: str | None = None) -> Tensor:
    """A copy of `x` with `value` where `mask` is true. All three broadcast."""
    require_tensors("masked_fill", x=x)
    return masks.masked_fill(x, mask, as_values(value, x.dtype))


@also_named(input="x")
def masked_select(x: Tensor, mask: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The elements of `x` where `mask` is true, in one row. The two broadcast."""
    return into(out, masks.masked_select(x, mask))


index_add_ = in_place_form(index_add)
index_put_ = in_place_form(index_put)
masked_fill_ = in_place_form(masked_fill)
put_along_axis_ = in_place_form(put_along_axis)
scatter_ = in_place_form(scatter)
