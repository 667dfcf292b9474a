"""Tensor arrays: lists of tensors that a recorded loop can index and extend."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from paddle._arguments import DTypeLike, require_tensor
from paddlewheel.capture.arrays import TensorArray, as_position, new_array
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.casting import assign
from paddlewheel.ops.control.tensor_arrays import wrap_index
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["array_length", "array_read", "array_write", "create_array"]

AnyArray: TypeAlias = list[Tensor] | TensorArray


def create_array(dtype: DTypeLike, initialized_list: Sequence[Tensor] | None = None) -> AnyArray:
    """An array that holds copies of `initialized_list`. In eager mode it is a list."""
    if not isinstance(initialized_list, list | tuple | None):
        raise InvalidType(
            f"`initialized_list` must be a list, but got {type(initialized_list).__name__}", "create_array"
        )
    tensors = [assign(x) for x in initialized_list or ()]
    array = new_array(as_dtype(dtype))
    for x in tensors:
        array.append(x)
    return array


def array_write(x: Tensor, i: Tensor, array: AnyArray | None = None) -> AnyArray:
    """Put `x` at index `i`, which may be the array's length. Returns the array, or a new one."""
    require_tensor("array_write", x)
    array = new_array(x.dtype) if array is None else _checked(array, "array_write")
    if isinstance(array, TensorArray):
        array[i] = x
    else:
        place = wrap_index(int(as_position(i)), len(array), may_append=True)
        array[place : place + 1] = [x]
    return array


def array_read(array: AnyArray, i: Tensor) -> Tensor:
    """The tensor at index `i`. A recorded array holds and gives copies."""
    if isinstance(array, TensorArray):
        return array[i]
    return _checked(array, "array_read")[wrap_index(int(as_position(i)), len(array))]


def array_length(array: AnyArray) -> int | Tensor:
    """An int for a list; for a recorded array, an int64 tensor of shape [1]."""
    return array.length() if isinstance(array, TensorArray) else len(_checked(array, "array_length"))


def _checked(array: Any, caller: str) -> Any:
    if not isinstance(array, list | TensorArray):
        raise InvalidType(f"needs an array from create_array, but got {type(array).__name__}", caller)
    return array
