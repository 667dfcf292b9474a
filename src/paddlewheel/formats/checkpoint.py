"""Checkpoints: how tensors in state dicts and other nested objects become plain data, and come back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.core.dtypes import DType, from_numpy
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.ir import Array
from paddlewheel.core.tensor import Tensor, placed, read
from paddlewheel.formats.pickles import is_plain, map_leaves

NAME_TABLE = "StructuredToParameterName@@"
SLICE_TABLE = "UnpackBigParamInfor@@"
SLICE_BYTES = 2**30 - 1
"""Before protocol 4, a pickle cannot hold 4 GiB in one piece."""

_STORED_AS = {"bfloat16": np.uint16, "float8_e4m3fn": np.int8, "float8_e5m2": np.int8}


def encode(value: Any, protocol: int, array_of: Callable[[Tensor], Array] = read) -> Any:
    """`value` as plain data. It is refused if it could not be loaded again."""

    def elements(tensor: Tensor) -> Array:
        if tensor.dtype is DType.UINT16:
            raise InvalidArgument("cannot store a uint16 tensor, which would load as bfloat16")
        return storable(array_of(tensor))

    def plain(leaf: Any) -> Any:
        if isinstance(leaf, Tensor):
            return leaf.name, elements(leaf)
        leaf = storable(leaf) if type(leaf) is np.ndarray else leaf
        if not is_plain(leaf):
            raise InvalidArgument(
                f"cannot store a {type(leaf).__name__}: a checkpoint holds tensors, arrays, numbers and text "
                "in dicts, lists, tuples and sets. Of a layer or an optimizer, save the state_dict()"
            )
        return leaf

    if not _is_state_dict(value):
        return map_leaves(value, plain)
    state = {
        map_leaves(key, plain): elements(entry) if isinstance(entry, Tensor) else map_leaves(entry, plain)
        for key, entry in value.items()
    }
    state[NAME_TABLE] = {key: entry.name for key, entry in value.items() if isinstance(entry, Tensor)}
    return _sliced(state) if protocol < 4 else state


def decode(data: Any, return_numpy: bool = False, keep_name_table: bool = False) -> Any:
    """The inverse of `encode`. Arrays become the tensors' own."""
    taken: set[int] = set()

    def restored(array: Array, name: str | None = None) -> Any:
        is_taken = id(array) in taken  # tensors that shared memory unawares would miss each other's writes
        taken.add(id(array))
        return array if return_numpy else as_tensor(array.copy() if is_taken else array, name)

    if isinstance(data, dict) and SLICE_TABLE in data:
        data = _joined(data)
    if isinstance(data, dict) and NAME_TABLE in data:
        names = data[NAME_TABLE] if keep_name_table else data.pop(NAME_TABLE)
        data.update(
            {key: restored(data[key], name) for key, name in names.items() if _is_numeric(data.get(key))}
        )
        return data
    if any(map(_is_named_array, _leaves(data))):
        return map_leaves(data, lambda x: restored(x[1], x[0]) if _is_named_array(x) else x, _is_named_array)
    return map_leaves(data, lambda leaf: restored(leaf) if _is_numeric(leaf) else leaf)


def storable(array: Array) -> Array:
    """`array` in row-major order, and as integer bit patterns if NumPy itself lacks its dtype."""
    return np.asarray(array, order="C").view(_STORED_AS.get(array.dtype.name, array.dtype))


def as_tensor(array: Array, name: str | None = None) -> Tensor:
    """The inverse of `storable`."""
    dtype = DType.BFLOAT16 if array.dtype == np.uint16 else from_numpy(array.dtype)
    tensor = placed(array.view(dtype.numpy))
    if name is not None:
        tensor.name = name
    return tensor


def _leaves(value: Any) -> list[Any]:
    leaves: list[Any] = []
    map_leaves(value, leaves.append, _is_named_array)
    return leaves


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _is_named_array(value: Any) -> bool:
    return (
        isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str) and _is_numeric(value[1])
    )


def _is_state_dict(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(entry, Tensor)
        or (isinstance(entry, dict) and not any(isinstance(leaf, Tensor) for leaf in _leaves(entry)))
        for entry in value.values()
    )


def _sliced(state: dict[Any, Any]) -> dict[Any, Any]:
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
    for key, layout in state.pop(SLICE_TABLE).items():
        pieces = [state.pop(name) for name in layout["slices"]]
        if not all(map(_is_numeric, pieces)) or len(set(map(id, pieces))) < len(pieces):
            raise ValueError("the slices of a large array are not separate arrays")
        state[key] = np.concatenate(pieces).reshape(layout["OriginShape"])
    return state
