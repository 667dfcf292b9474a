"""`Tensor.__getitem__` and `Tensor.__setitem__`."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddle._arguments import as_extent, as_indices
from paddlewheel.ir.dims import Dim, Extent
from paddlewheel.ir.dtypes import DType, Kind, from_numpy
from paddlewheel.ir.graph import find
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import as_element, full
from paddlewheel.ops.indexing.subscripts import WHOLE, Key, Picks, read_at, write_at
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.support.errors import InvalidArgument, InvalidType, OutOfRange
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.tensor import Tensor, from_array, on_device_of

__all__: list[str] = []


def getitem(x: Tensor, index: Any) -> Tensor:
    """`x[index]`. Integers, slices and None give a view; lists, arrays and tensors then pick from that."""
    return read_at(x, *_parse(x, index))


@without_autocast
def setitem(x: Tensor, index: Any, value: Any) -> None:
    """`x[index] = value`, which is broadcast and takes the dtype of `x`."""
    with on_device_of(x):
        write_at(x, *_parse(x, index), as_values(value, x.dtype))


def as_values(value: Any, dtype: DType) -> Tensor:
    """What is to be put into a tensor of `dtype`. Numbers go straight to it, and so round once."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Dim):
        return full((), value, dtype)
    if not isinstance(value, list | tuple | range | np.ndarray):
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
    if type(index) is int and x.ndim:
        return (index,), {}
    with on_device_of(x):
        items = [_normalized(item) for item in (index if isinstance(index, tuple) else (index,))]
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
    if isinstance(item, bool | np.bool_ | list | tuple | range | np.ndarray):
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
