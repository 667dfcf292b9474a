"""Reading the elements that an index tensor or a mask names."""

from __future__ import annotations

from typing import Any

from paddle._arguments import SizeLike, as_axis, as_extent, as_indices, require_tensor
from paddle._keywords import also_named, or_with_dim_first
from paddle.tensor.inplace import into
from paddlewheel.ir import dims
from paddlewheel.ops.indexing import gather as reading
from paddlewheel.ops.indexing import indices as indices_ops
from paddlewheel.ops.indexing import masks
from paddlewheel.ops.rules import require_rank, with_size, wrap_axis
from paddlewheel.ops.shape import repetition
from paddlewheel.ops.shape.manipulation import expand
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "gather",
    "gather_nd",
    "index_sample",
    "index_select",
    "masked_select",
    "repeat_interleave",
    "shard_index",
    "take_along_axis",
    "take_along_dim",
]


def _gather_along(input: Tensor, dim: int, index: Tensor, out: Tensor | None = None) -> Tensor:
    return take_along_axis(input, index, dim, broadcast=False, out=out)


@or_with_dim_first(_gather_along)
def gather(
    x: Tensor, index: Tensor, axis: SizeLike | None = None, name: str | None = None, out: Tensor | None = None
) -> Tensor:
    """The entries of an axis at `index`; a 0-D index removes the axis.

    In PyTorch's order, `gather(input, dim, index)`, it is `take_along_axis` without broadcasting.
    """
    return into(out, reading.gather(x, as_indices(index), 0 if axis is None else as_axis(axis)))


@also_named(x="input")
def _select_along(input: Tensor, dim: int, index: Tensor, **options: Any) -> Tensor:
    return index_select(input, index, dim, **options)


@or_with_dim_first(_select_along, input="x", dim="axis")
def index_select(
    x: Tensor, index: Tensor, axis: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """The entries of an axis at a 1-D `index`."""
    return into(out, reading.index_select(x, as_indices(index), as_axis(axis)))


def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int = -1) -> Tensor:
    """Each id's place in one of `nshards` equal ranges of ids, or `ignore_value` if it is in another."""
    return indices_ops.shard_index(input, *map(as_axis, (index_num, nshards, shard_id, ignore_value)))


def gather_nd(x: Tensor, index: Tensor, name: str | None = None) -> Tensor:
    """The elements or slices of `x` at the coordinates on the last axis of `index`."""
    return reading.gather_nd(x, as_indices(index))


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
    require_tensor("repeat_interleave", x)
    if axis is None or not x.ndim:
        x = reshape_to(x, (dims.product(x.dims),))
    settings = 0 if axis is None else as_axis(axis), -1 if output_size is None else as_axis(output_size)
    if isinstance(repeats, Tensor):
        return repetition.repeat_interleave_with_tensor_index(x, repeats, *settings)
    return repetition.repeat_interleave(x, as_extent(repeats), *settings)


def expanded(x: Tensor, shape: dims.Dims) -> Tensor:
    return x if x.dims == shape else expand(x, shape)


def broadcast_except(x: Tensor, other: Tensor, axis: int) -> Tensor:
    """`x` broadcast against `other` on every axis but one."""
    own, others = x.dims, other.dims
    if not own:
        return x
    axis = wrap_axis(axis, len(own))
    if own[:axis] == others[:axis] and own[axis + 1 :] == others[axis + 1 :]:
        return x
    return expanded(x, dims.broadcast(own, with_size(others, axis, 1)))


@also_named(input="arr", dim="axis")
def take_along_axis(
    arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True, *, out: Tensor | None = None
) -> Tensor:
    """For each element of `indices`, the element of `arr` that it names on `axis`."""
    require_tensor("take_along_axis", arr, "arr")
    require_tensor("take_along_axis", indices, "indices")
    axis = as_axis(axis)
    if broadcast:
        require_rank(indices, arr.ndim, "indices")
        arr, indices = broadcast_except(arr, indices, axis), broadcast_except(indices, arr, axis)
    return into(out, reading.take_along_axis(arr, indices, axis))


@also_named(input="x")
def masked_select(x: Tensor, mask: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The elements of `x` where `mask` is true, in one row. The two broadcast."""
    return into(out, masks.masked_select(x, mask))


take_along_dim = take_along_axis
