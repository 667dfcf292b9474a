"""The argument checks that code written for Programs makes. As in Paddle, they pass in eager mode."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from paddle._arguments import DTypeLike
from paddle.base.mode import is_building_program
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["check_dtype", "check_shape", "check_type", "check_variable_and_dtype", "convert_dtype"]


def convert_dtype(dtype: DTypeLike) -> str:
    """The name of the NumPy dtype that `Tensor.numpy` gives, which for bfloat16 is "uint16"."""
    found = as_dtype(dtype)
    return "uint16" if found is DType.BFLOAT16 else found.label


def check_type(
    input: object, input_name: str, expected_type: Any, op_name: str, extra_message: str = ""
) -> None:
    """Raise a TypeError unless `input` is an instance of `expected_type`."""
    if is_building_program() and not isinstance(input, expected_type):
        reason = f"`{input_name}` must be of type {expected_type}, but got {type(input).__name__}"
        raise InvalidType(f"{reason}. {extra_message}".strip(), op_name)


def check_dtype(
    input_dtype: DTypeLike,
    input_name: str,
    expected_dtype: Collection[str],
    op_name: str,
    extra_message: str = "",
) -> None:
    """Raise a TypeError unless `expected_dtype` names `input_dtype`."""
    if not is_building_program():
        return
    label = as_dtype(input_dtype).label
    if label not in expected_dtype and convert_dtype(input_dtype) not in expected_dtype:
        reason = f"`{input_name}` is {label}, but must be one of {expected_dtype}"
        raise InvalidType(f"{reason}. {extra_message}".strip(), op_name)


def check_variable_and_dtype(
    input: Any, input_name: str, expected_dtype: Collection[str], op_name: str, extra_message: str = ""
) -> None:
    """Raise a TypeError unless `input` is a tensor of one of these dtypes."""
    check_type(input, input_name, Tensor, op_name, extra_message)
    if isinstance(input, Tensor):
        check_dtype(input.dtype, input_name, expected_dtype, op_name, extra_message)


def check_shape(
    shape: Any,
    op_name: str,
    expected_shape_type: Any = (list, tuple, Tensor),
    expected_element_type: Any = (int, Tensor),
    expected_tensor_dtype: Collection[str] = ("int32", "int64"),
) -> None:
    """Hold a shape, and each size in it, to the expected types."""
    check_type(shape, "shape", expected_shape_type, op_name)
    for size in shape if isinstance(shape, list | tuple) else ():
        check_type(size, "element of shape", expected_element_type, op_name)
    for part in shape if isinstance(shape, list | tuple) else (shape,):
        if isinstance(part, Tensor):
            check_dtype(part.dtype, "shape", expected_tensor_dtype, op_name)
