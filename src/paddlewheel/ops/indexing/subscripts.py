"""`x[...]` and `x[...] = value`, once the index is split into NumPy's basic and advanced indexing.

The basic part (a `Key`) gives a view, and the advanced part (`Picks`) indexes that view. A program records
Paddle's ops. Where nothing is recorded, NumPy indexes the storage directly, so that a new index costs no
trace, and a write that is not differentiated touches only its own elements.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, if_negative
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import as_element
from paddlewheel.ops.indexing.gather import gather_nd, index_select
from paddlewheel.ops.indexing.index_put import index_put
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.indexing.masks import mask_for, masked_fill, masked_select
from paddlewheel.ops.indexing.slicing import (
    END,
    require_assignable,
    set_value_with_tensor,
    slice_,
    strided_slice,
    without_axes,
)
from paddlewheel.ops.indexing.take_put import check_indices, index_dims
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.manipulation import broadcast_tensors, move_axes, unsqueeze
from paddlewheel.ops.shape.views import reshape
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.direct_views import view_op
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, storage_of
from paddlewheel.tensor.views import is_untracked_array

Span: TypeAlias = tuple[Extent | None, Extent | None, Extent | None]
"""The start, stop and step of a slice, which is not hashable itself."""
Key: TypeAlias = tuple[Extent | Span | None, ...]
"""A basic index: for the leading axes a position or a span, and None for a new axis."""
Picks: TypeAlias = dict[int, Tensor]
"""Integer tensors and masks, by the first axis of the view that each indexes."""

WHOLE: Span = (None, None, None)
_BOOL = DType.BOOL  # Python 3.11 is slow to find enum members


class _AxisSlice(NamedTuple):
    """What a key does to one axis, as Paddle's ops spell it."""

    start: Extent
    end: Extent
    step: Extent
    axis: int


def _axis_slice(axis: int, item: Extent | Span) -> _AxisSlice:
    if not isinstance(item, tuple):
        return _AxisSlice(item, END if item == -1 else item + 1, 1, axis)
    start, end, step = item
    step = 1 if step is None else step
    start = if_negative(step, END, 0) if start is None else start
    return _AxisSlice(start, if_negative(step, -END, END) if end is None else end, step, axis)


def _axis_slices(key: Key) -> tuple[list[_AxisSlice], tuple[int, ...]]:
    """The slice of each axis that a key restricts, and the axes that it drops."""
    items = list(enumerate(item for item in key if item is not None))
    dropped = tuple(axis for axis, item in items if not isinstance(item, tuple))
    return [_axis_slice(axis, item) for axis, item in items if item != WHOLE], dropped


def _by_field(slices: Sequence[_AxisSlice]) -> tuple[Any, ...]:
    """The starts, ends, steps and axes, as four tuples."""
    return tuple(zip(*slices)) or ((), (), (), ())


def replaced_at(x: Tensor, value: Tensor, key: Key) -> Tensor:
    """A copy of `x` with `value` in place of `x[key]`."""
    slices, dropped = _axis_slices(key)
    places = [place for place, item in enumerate(key) if item is None]
    none_axes = tuple(place - earlier for earlier, place in enumerate(places))
    starts, ends, steps, axes = _by_field(slices)
    return set_value_with_tensor(x, value, starts, ends, steps, axes, dropped, none_axes)


def _array_at(x: Array, key: Key) -> Array:
    places: list[Any] = [slice(*item) if type(item) is tuple else item for item in key]
    return x[(*places, ...)]


@view_op(_array_at, is_composite=True, internal=True, inline=True, scatter=replaced_at)
def subscript(x: Tensor, key: Key) -> Tensor:
    """Basic indexing."""
    slices, dropped = _axis_slices(key)
    strided, plain = [part for part in slices if part.step != 1], [part for part in slices if part.step == 1]
    if strided:
        starts, ends, steps, axes = _by_field(strided)
        x = strided_slice(x, axes, starts, ends, steps)
    if plain:
        starts, ends, _, axes = _by_field(plain)
        x = slice_(x, axes, starts, ends, (1,) * len(axes), dropped)
    kept = [item for item in key if item is None or isinstance(item, tuple)]
    added = tuple(axis for axis, item in enumerate(kept) if item is None)
    return unsqueeze(x, added) if added or not slices else x


class _AdvancedIndex(NamedTuple):
    """Advanced indices as integer tensors, one for each indexed axis. Masks have become coordinates."""

    indices: tuple[Tensor, ...]
    axes: tuple[int, ...]

    @classmethod
    def of(cls, picks: Picks, dims: Dims) -> _AdvancedIndex:
        found: Picks = {}
        for axis, index in picks.items():
            if index.dtype is _BOOL:
                rows = nonzero(mask_for(index, dims, axis))
                found |= {axis + column: subscript(rows, (WHOLE, column)) for column in range(index.ndim)}
            else:
                found[axis] = index
        return cls(tuple(found.values()), tuple(found))

    @property
    def result_axis(self) -> int:
        """Where the indices' own axes go: in place of the indexed axes if adjacent, or else first."""
        return self.axes[0] if self.axes[-1] - self.axes[0] < len(self.axes) else 0

    def result_dims(self, dims: Dims) -> Dims:
        rest = without_axes(dims, self.axes)
        return (*rest[: self.result_axis], *index_dims(self.indices), *rest[self.result_axis :])


@composite(internal=True, inline=True)
def pick(x: Tensor, indices: Sequence[Tensor], axes: tuple[int, ...]) -> Tensor:
    """NumPy's advanced indexing."""
    if len(indices) == 1 and indices[0].ndim == 1:
        return index_select(x, indices[0], axes[0])
    coordinates = stack(broadcast_tensors([as_index(index) for index in indices]), -1)
    out = gather_nd(move_axes(x, axes, range(len(axes))), coordinates)
    place, count = _AdvancedIndex(tuple(indices), axes).result_axis, coordinates.ndim - 1
    return move_axes(out, range(count), range(place, place + count))


@composite(internal=True, inline=True)
def replace_picked(x: Tensor, indices: Sequence[Tensor], axes: tuple[int, ...], value: Tensor) -> Tensor:
    """A copy of `x` with `value` in place of what `pick` selects."""
    selection, front = _AdvancedIndex(tuple(indices), axes), range(len(axes))
    if place := selection.result_axis:
        dims, count = selection.result_dims(x.dims), len(index_dims(indices))
        require_assignable(value.dims, dims)
        value = reshape(value, ((1,) * len(dims) + value.dims)[-len(dims) :])
        value = move_axes(value, range(place, place + count), range(count))
    return move_axes(index_put(move_axes(x, axes, front), indices, value), front, axes)


def read_at(x: Tensor, key: Key, picks: Picks) -> Tensor:
    """`x[key][picks]`: a view if there are no picks, otherwise a copy."""
    if not picks:
        return subscript(x, key)
    view = x if _is_whole(key) else subscript(x, key)
    if _masks_all(view, picks):
        return masked_select(view, picks[0])
    return pick(view, *_AdvancedIndex.of(picks, view.dims))


def write_at(x: Tensor, key: Key, picks: Picks, value: Tensor) -> None:
    """`x[key][picks] = value`, in place."""
    if _masks_all(x, picks) and not value.ndim and _is_whole(key):  # one pass, and no coordinates
        write(x, masked_fill(x, picks[0], value))
    elif is_untracked_array(x) and is_untracked_array(value):
        _write_directly(subscript(x, key), picks, as_type(value, x.dtype))
    elif not picks:
        write(x, replaced_at(x, value, key))
    elif _is_whole(key):
        write(x, _with_picks(x, picks, value))
    else:
        write(x, replaced_at(x, _with_picks(subscript(x, key), picks, value), key))


def assign_directly(x: Tensor, index: tuple[Any, ...], value: object) -> bool:
    """`x[index] = value` for a basic index of NumPy's, if NumPy can do just that. Tells whether it did."""
    if not is_untracked_array(x):
        return False
    array = x._data
    try:
        if isinstance(value, Tensor):
            source = value._data
            if (
                not is_untracked_array(value)
                or source.dtype is not array.dtype
                or np.may_share_memory(array, source)
            ):
                return False
        elif type(value) is float or type(value) is int:
            source = as_element(value, x.dtype)
        else:
            return False
        array[index] = source
    except (IndexError, ValueError, OverflowError, PaddleError):  # `write_at` says what is wrong
        return False
    storage_of(x).mark_written()
    return True


def _masks_all(x: Tensor, picks: Picks) -> bool:
    """Whether the picks are one mask with the shape of `x`."""
    mask = picks.get(0)
    return mask is not None and mask.dtype is _BOOL and mask.dims == x.dims


def _is_whole(key: Key) -> bool:
    return key.count(WHOLE) == len(key)


def _with_picks(x: Tensor, picks: Picks, value: Tensor) -> Tensor:
    (axis, index), *others = picks.items()
    if others or index.dtype is not _BOOL or any(size != 1 for size in value.dims):
        return replace_picked(x, *_AdvancedIndex.of(picks, x.dims), value)
    # One element for a mask: no size depends on the data.
    trailing = (-1,) * (x.ndim - axis - index.ndim)
    mask = mask_for(index, x.dims, axis)
    mask = unsqueeze(mask, trailing) if trailing else mask
    return masked_fill(x, mask, reshape(value, ()) if value.ndim else value)


def _write_directly(view: Tensor, picks: Picks, value: Tensor) -> None:
    source = value._data.copy() if np.may_share_memory(view._data, value._data) else value._data
    places: list[Any] = [slice(None)] * view.ndim
    dims = view.dims
    if picks:
        selection = _AdvancedIndex.of(picks, dims)
        dims = selection.result_dims(dims)
        # Of two values for one element the later must win, and NumPy visits them in the order of memory.
        source, indices = np.asarray(source, order="C"), [index._data.copy() for index in selection.indices]
        check_indices(view._data.shape, indices, selection.axes)
        for axis, index in zip(selection.axes, indices):
            places[axis] = index
    require_assignable(source.shape, dims)
    view._data[(*places, ...)] = source
    storage_of(view).mark_written()
