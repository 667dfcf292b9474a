"""The pd_ops on tensor arrays. Each takes the operands and the attributes, and gives the results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.capture.arrays import TensorArray
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.tensor.tensor import Tensor


def _write(array: TensorArray, x: Tensor, index: Tensor, **_: object) -> list[TensorArray]:
    array[index] = x
    return [array]


def _join(array: TensorArray, *, axis: int, use_stack: bool, **_: object) -> list[Tensor]:
    joined, sizes = array.joined(axis, use_stack)
    return [joined, as_type(sizes, DType.INT32)]


def _read(array: TensorArray, index: Tensor | list[Tensor], **_: object) -> list[Tensor]:
    return [array[index[0] if isinstance(index, list | tuple) else index]]


def _copy(array: TensorArray, **_: object) -> list[TensorArray]:
    copy = TensorArray(array.dtype)
    copy.overwrite(array)
    return [copy]


ARRAY_OPS: dict[str, Callable[..., Sequence[Any]]] = {
    "1.array_length": lambda array, **_: [array.length()],
    "1.assign_array": _copy,
    "1.array_read": _read,
    "1.slice_array_dense": _read,
    "1.array_write_": _write,
    "1.array_to_tensor": _join,
}
