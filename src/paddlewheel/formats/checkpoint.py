"""Checkpoints: how tensors in state dicts and other nested objects become plain data, and come back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from paddlewheel.formats.pickles import as_imported_dataclass, write_pickle
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, read, wrap_on_device

NAME_TABLE = "StructuredToParameterName@@"
"""The key under which a saved state dict maps each of its keys to the tensor's name."""
SLICE_TABLE = "UnpackBigParamInfor@@"
"""The key under which a saved state dict lists the arrays that were split into slices."""
SLICE_BYTES = 2**30 - 1
"""The largest slice. Pickle protocols before 4 cannot hold an object of 4 GiB, so large arrays are split."""

_STORED_AS = {"bfloat16": np.uint16, "float8_e4m3fn": np.int8, "float8_e5m2": np.int8}


def write(stream: BinaryIO, value: Any, protocol: int, array_of: Callable[[Tensor], Array] = read) -> None:
    """Pickle `value`. A state dict's tensors become arrays, and any other tensor a tuple `(name, array)`."""

    def elements(tensor: Tensor) -> Array:
        if tensor.dtype is DType.UINT16:
            raise InvalidArgument("cannot store a uint16 tensor, which would load as bfloat16")
        return storable(array_of(tensor))

    def reduce(item: Any) -> Any:
        kind = type(item)
        if isinstance(item, Tensor):
            return tuple, ((item.name, elements(item)),)
        if kind is np.ndarray and item.dtype.name in _STORED_AS:
            return storable(item).__reduce__()
        if isinstance(item, list) and kind.__module__.partition(".")[0] in ("paddle", "paddlewheel"):
            return list, (list(item),)  # a shape, whose class Paddle could not import
        if hasattr(kind, "clear_gradients"):
            raise InvalidArgument(
                f"cannot store a {kind.__name__}. Of a layer or an optimizer, save the state_dict()"
            )
        return NotImplemented

    if _is_state_dict(value):
        state = {key: elements(entry) if isinstance(entry, Tensor) else entry for key, entry in value.items()}
        state[NAME_TABLE] = {key: entry.name for key, entry in value.items() if isinstance(entry, Tensor)}
        value = _sliced(state) if protocol < 4 else state
    write_pickle(stream, value, protocol, reduce)


def decode(data: Any, return_numpy: bool = False, keep_name_table: bool = False) -> Any:
    """The inverse of `write`, given the unpickled data. The tensors take over the memory of the arrays.

    As in Paddle, tensors are restored within containers, but not in the attributes of objects.
    """
    if (instance := as_imported_dataclass(data)) is not data:  # a trainer's state, which needs its methods
        return instance
    taken: set[int] = set()

    def restored(array: Array, name: str | None = None) -> Any:
        # An array that occurs twice is copied: tensors that share memory without being views would not know
        # of each other's writes.
        is_taken = id(array) in taken
        taken.add(id(array))
        return array if return_numpy else as_tensor(array.copy() if is_taken else array, name)

    if isinstance(data, dict) and SLICE_TABLE in data:
        data = _joined(dict(data))
    if isinstance(data, dict) and NAME_TABLE in data:
        names = data[NAME_TABLE]
        if not keep_name_table:
            del data[NAME_TABLE]
        for key, name in names.items():
            if key in data and _is_numeric(data[key]):
                data[key] = restored(data[key], name)
        return data
    if any(map(_is_named_array, _contents(data))):
        return _replaced(data, _is_named_array, lambda pair: restored(pair[1], pair[0]))
    # uint32 and uint64 arrays stay arrays: Paddle has no such tensors, and NumPy's random generators keep
    # their states in them.
    return _replaced(data, lambda x: _is_numeric(x) and x.dtype not in (np.uint32, np.uint64), restored)


def storable(array: Array) -> Array:
    """`array` in row-major order, and as integer bit patterns if NumPy itself lacks its dtype."""
    return np.asarray(array, order="C").view(stored_dtype(array.dtype))


def stored_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(_STORED_AS.get(dtype.name, dtype))


def as_tensor(array: Array, name: str | None = None) -> Tensor:
    """The inverse of `storable`."""
    dtype = DType.BFLOAT16 if array.dtype == np.uint16 else from_numpy(array.dtype)
    tensor = wrap_on_device(array.view(dtype.numpy))
    if name is not None:
        tensor.name = name
    return tensor


def _contents(value: Any) -> Iterator[Any]:
    """`value` and all that its containers hold, each once."""
    seen, waiting = set(), [value]
    while waiting:
        if id(item := waiting.pop()) not in seen:
            seen.add(id(item))
            yield item
            if isinstance(item, dict | list | tuple | deque):
                waiting += dict.values(item) if isinstance(item, dict) else item


def _replaced(value: Any, is_chosen: Callable[[Any], bool], convert: Callable[[Any], Any]) -> Any:
    """`value` with the chosen items converted. Its containers are changed in place, and may form cycles."""
    done: dict[int, tuple[Any, Any]] = {}  # holding the old items keeps their ids unique

    def visit(item: Any) -> Any:
        if id(item) in done:
            return done[id(item)][1]
        if is_chosen(item):
            done[id(item)] = item, convert(item)
        elif isinstance(item, tuple):
            members = tuple.__new__(type(item), map(visit, item))
            done.setdefault(id(item), (item, members))
        elif isinstance(item, dict):
            done[id(item)] = item, item
            for key, entry in list(dict.items(item)):
                if (new := visit(entry)) is not entry:
                    item[key] = new
        elif isinstance(item, list | deque):
            done[id(item)] = item, item
            for index, entry in enumerate(list(item)):
                if (new := visit(entry)) is not entry:
                    item[index] = new
        else:
            return item
        return done[id(item)][1]

    return visit(value)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _is_named_array(value: Any) -> bool:
    return type(value) is tuple and len(value) == 2 and isinstance(value[0], str) and _is_numeric(value[1])


def _is_state_dict(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(entry, Tensor)
        or (isinstance(entry, dict) and not any(isinstance(leaf, Tensor) for leaf in _contents(entry)))
        for entry in value.values()
    )


def _sliced(state: dict[Any, Any]) -> dict[Any, Any]:
    """`state` with each array of more than `SLICE_BYTES` split into flat slices, under keys of their own."""
    sliced, table = {}, {}
    for key, entry in state.items():
        if not isinstance(entry, np.ndarray) or entry.nbytes <= SLICE_BYTES:
            sliced[key] = entry
            continue
        length = SLICE_BYTES // entry.itemsize
        pieces = np.split(entry.ravel(), range(length, entry.size, length))
        named = {f"{key}@@.{index}": piece for index, piece in enumerate(pieces)}
        table[key] = {"OriginShape": entry.shape, "slices": list(named)}
        sliced.update(named)
    return sliced | {SLICE_TABLE: table} if table else sliced


def _joined(state: dict[Any, Any]) -> dict[Any, Any]:
    """The inverse of `_sliced`."""
    for key, layout in state.pop(SLICE_TABLE).items():
        pieces = [state.pop(name) for name in layout["slices"]]
        if not all(map(_is_numeric, pieces)) or len(set(map(id, pieces))) < len(pieces):
            raise ValueError("the slices of a large array are not separate arrays")
        state[key] = np.concatenate(pieces).reshape(layout["OriginShape"])
    return state
