"""The pd_ops on tensor arrays. Each takes the operands and the attributes, and gives the results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.capture.arrays import TensorArray, as_position
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.control_flow import loop
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import clip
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


def _extend(target: TensorArray, source: TensorArray, start: Tensor, end: Tensor) -> None:
    def body(index: Tensor) -> list[Tensor]:
        target.append(source[index])
        return [index + 1 < end, index + 1]

    loop(start < end, [start], body)


def _from_front(array: TensorArray, index: Tensor | list[Tensor] | int) -> Tensor:
    """A bound as Python's slices take it."""
    position, length = (
        as_position(index[0] if isinstance(index, list) else index),
        as_position(array.length()),
    )
    return clip(where(position < 0, position + length, position), 0, length)


def _slice(array: TensorArray, start: Tensor, end: Tensor, **_: object) -> list[TensorArray]:
    part = TensorArray(array.dtype)
    _extend(part, array, _from_front(array, start), _from_front(array, end))
    return [part]


def _pop(array: TensorArray, *, index: int, **_: object) -> list[TensorArray | Tensor]:
    popped, position = array[index], _from_front(array, index)
    (rest,) = _slice(array, as_position(0), position)
    _extend(rest, array, position + 1, as_position(array.length()))
    array.overwrite(rest)
    return [array, popped]


ARRAY_OPS: dict[str, Callable[..., Sequence[Any]]] = {
    "1.array_length": lambda array, **_: [array.length()],
    "1.assign_array": _copy,
    "1.array_read": _read,
    "1.slice_array_dense": _read,
    "1.slice_array": _slice,
    "1.array_pop": _pop,
    "1.array_write_": _write,
    "1.array_to_tensor": _join,
}
