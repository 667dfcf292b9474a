"""`Tensor.__getitem__` and `Tensor.__setitem__`."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from paddle._arguments import as_extent, as_indices
from paddlewheel.ir.dims import Dim, Extent
from paddlewheel.ir.dtypes import DType, Kind, from_numpy
from paddlewheel.ir.graph import find
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import as_element, full
from paddlewheel.ops.indexing.subscripts import (
    WHOLE,
    Key,
    Picks,
    assign_directly,
    read_at,
    replaced_at,
    subscript,
    write_at,
)
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.support import probes
from paddlewheel.support.errors import InvalidArgument, InvalidType, OutOfRange
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.direct_views import direct_view
from paddlewheel.tensor.tensor import Tensor, from_array, on_device_of

__all__: list[str] = []


_POSITIONS = frozenset({int, np.int64, np.int32, type(None)})
"""The types that NumPy reads as we do, in an index and as the bounds of a slice."""
_ARRAY_LIKE = (bool, np.bool_, list, tuple, range, np.ndarray)


class _PlainSubscript:
    """`subscript` as a step of a view whose index is still NumPy's. Few views ever need it parsed."""

    array_view = staticmethod(operator.getitem)
    undo = None

    def __call__(self, x: Tensor, index: tuple[Any, ...]) -> Tensor:
        return subscript(x, _parse(x, index)[0])

    def scatter(self, x: Tensor, value: Tensor, index: tuple[Any, ...]) -> Tensor:
        return replaced_at(x, value, _parse(x, index)[0])


_plain_subscript = _PlainSubscript()


def getitem(x: Tensor, index: Any) -> Tensor:
    """`x[index]`. Integers, slices and None give a view; lists, arrays and tensors then pick from that."""
    plain = (index, ...) if type(index) is int else _as_plain(index)
    if plain and probes.active is None and (view := direct_view(_plain_subscript, x, (plain,))) is not None:
        return view
    return read_at(x, *_parse(x, index))


def setitem(x: Tensor, index: Any, value: Any) -> None:
    """`x[index] = value`, which is broadcast and takes the dtype of `x`."""
    plain = (index, ...) if type(index) is int else _as_plain(index)
    if not (plain and assign_directly(x, plain, value)):
        _assign(x, index, value)


@without_autocast
def _assign(x: Tensor, index: Any, value: Any) -> None:
    with on_device_of(x):
        write_at(x, *_parse(x, index), as_values(value, x.dtype))


def _as_plain(index: Any) -> tuple[Any, ...] | None:
    """An index of Python's integers, slices and None, with an ellipsis so that NumPy gives no scalar."""
    items = index if type(index) is tuple else (index,)
    has_ellipsis = False
    for item in items:
        if type(item) is slice:
            if not (
                type(item.start) in _POSITIONS
                and type(item.stop) in _POSITIONS
                and type(item.step) in _POSITIONS
            ):
                return None
        elif item is Ellipsis:
            has_ellipsis = True
        elif type(item) not in _POSITIONS:
            return None
    return items if has_ellipsis else items + (...,)


def as_values(value: Any, dtype: DType) -> Tensor:
    """What is to be put into a tensor of `dtype`. Numbers go straight to it, and so round once."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Dim):
        return full((), value, dtype)
    if not isinstance(value, (list, tuple, range, np.ndarray)):
        return from_array(as_element(value, dtype))
    if _holds_tensors(value):
        return stack([as_type(as_values(item, dtype), dtype) for item in value])
    return from_array(_as_array(value).astype(dtype.numpy))


def _holds_tensors(items: Any) -> bool:
    return any(True for kind in (Tensor, Dim) for _ in find(kind, [items]))


def _as_array(items: Any) -> np.ndarray[Any, Any]:
    try:
        array = np.asarray(items)
    except ValueError:
        raise InvalidArgument("the rows of a nested list must have equal lengths") from None
    from_numpy(array.dtype)  # refuses text and objects
    return array


def _parse(x: Tensor, index: Any) -> tuple[Key, Picks]:
    """An index as a basic part, which gives a view, and the index tensors by axis of that view."""
    if isinstance(index, Tensor) and index._data.dtype.kind == "b" and 0 < index.ndim <= x.ndim:
        return (WHOLE,) * index.ndim, {0: index}
    given = index if isinstance(index, tuple) else (index,)
    if len(given) <= x.ndim and all(map(_is_integer_index, given)):
        return (WHOLE,) * len(given), dict(enumerate(given))
    with on_device_of(x):
        items = [*map(_normalized, given)]
    spare = x.ndim - sum(map(_axes_used, items))
    if spare < 0:
        raise OutOfRange(f"too many indices: got {x.ndim - spare} for shape {list(x.dims)}")
    key: list[Any] = []
    picks: Picks = {}
    dropped, has_ellipsis = 0, False
    for item in items:
        if item is Ellipsis:
            if has_ellipsis:
                raise OutOfRange("an index can have only one ellipsis (...)")
            key += [WHOLE] * spare
            has_ellipsis = True
        elif isinstance(item, Tensor):
            # A single truth value keeps or empties a new axis.
            picks[len(key) - dropped] = item if item.ndim else unsqueeze(item, (0,))
            key += [WHOLE] * _axes_used(item) or [None]
        else:
            dropped += isinstance(item, int | Dim)
            key.append(item)
    return tuple(key), picks


def _is_integer_index(item: Any) -> bool:
    return isinstance(item, Tensor) and item._data.dtype.kind == "i" and item._data.shape != ()


def _axes_used(item: Any) -> int:
    if isinstance(item, Tensor) and item.dtype is DType.BOOL:
        return item.ndim
    return item is not None and item is not Ellipsis


def _normalized(item: Any) -> Any:
    """One item of an index as a position, a span, None, Ellipsis, a mask, or an integer tensor with axes."""
    if type(item) is int or item is None or item is Ellipsis:
        return item
    if type(item) is slice:
        bounds = item.start, item.stop, item.step
        return tuple([bound if bound is None or type(bound) is int else _position(bound) for bound in bounds])
    if isinstance(item, _ARRAY_LIKE):
        item = _index_tensor(item)
    if not isinstance(item, Tensor):
        return _position(item)
    item = as_indices(item)
    if item.dtype.kind > Kind.INTEGER:
        raise InvalidType(f"an index must be of integer or bool type, but got {item.dtype.label}")
    return item if item.ndim or item.dtype is DType.BOOL else as_extent(item)


def _position(item: Any) -> Extent:
    """An integer index or a bound of a slice. Unlike a size, it may not be a float."""
    if isinstance(item, float | np.floating) or (isinstance(item, Tensor) and item.dtype.is_inexact):
        raise InvalidType(f"needs an integer, but got {item!r}")
    return as_extent(item)


def _index_tensor(items: Any) -> Tensor:
    if isinstance(items, Tensor | Dim):
        return as_values(items, DType.INT64)
    if _holds_tensors(items):
        return stack([_index_tensor(item) for item in items])
    array = _as_array(items)
    return from_array(array.copy() if array.size or array is items else array.astype(np.int64))
