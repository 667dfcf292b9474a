"""Comparisons, tests for NaN and infinity, and logical and bitwise ops."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import Elementwise, as_tensors, elementwise
from paddlewheel.ops.rules import BITS, INTEGER
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Operand, Tensor


def _comparison(name: str, kernel: np.ufunc, test: Callable[[Any, Any], Any]) -> Elementwise:
    """Complex numbers are ordered by their real parts, and then by their imaginary ones."""
    return elementwise(name, 2, kernel, lambda m, x, y: test(x, y), result_dtype=DType.BOOL)


equal = _comparison("equal", np.equal, operator.eq)
not_equal = _comparison("not_equal", np.not_equal, operator.ne)
less_than = _comparison("less_than", np.less, operator.lt)
less_equal = _comparison("less_equal", np.less_equal, operator.le)
greater_than = _comparison("greater_than", np.greater, operator.gt)
greater_equal = _comparison("greater_equal", np.greater_equal, operator.ge)

bitwise_and = elementwise("bitwise_and", 2, np.bitwise_and, lambda m, x, y: x & y, input_kinds=BITS)
bitwise_or = elementwise("bitwise_or", 2, np.bitwise_or, lambda m, x, y: x | y, input_kinds=BITS)
bitwise_xor = elementwise("bitwise_xor", 2, np.bitwise_xor, lambda m, x, y: x ^ y, input_kinds=BITS)
bitwise_not = elementwise("bitwise_not", 1, np.invert, lambda m, x: ~x, input_kinds=BITS)


def _shifted(ufunc: np.ufunc) -> Callable[[Array, Array], Array]:
    """A count that is negative, or as large as the type is wide, shifts all bits out."""
    return lambda x, y: ufunc(x, np.where(y < 0, 8 * x.itemsize, y).astype(x.dtype))


shift_left = elementwise("shift_left", 2, _shifted(np.left_shift), None, internal=True, input_kinds=INTEGER)
shift_right = elementwise(
    "shift_right", 2, _shifted(np.right_shift), None, internal=True, input_kinds=INTEGER
)


@composite()
def bitwise_left_shift(x: Operand, y: Operand, is_arithmetic: bool = True) -> Tensor:
    """An arithmetic shift to the left is a logical one."""
    return shift_left(x, y)


@composite()
def bitwise_right_shift(x: Operand, y: Operand, is_arithmetic: bool = True) -> Tensor:
    shifted = shift_right(x, y)
    if is_arithmetic or shifted.dtype.numpy.kind == "u":
        return shifted
    unsigned = DType[f"U{shifted.dtype.name}"]
    bits, count = (as_type(as_type(each, shifted.dtype), unsigned) for each in as_tensors(x, y))
    return as_type(shift_right(bits, count), shifted.dtype)


isnan = elementwise("isnan", 1, np.isnan, lambda m, x: x != x, result_dtype=DType.BOOL)
isinf = elementwise("isinf", 1, np.isinf, lambda m, x: (x - x != 0) & (x == x), result_dtype=DType.BOOL)
isfinite = elementwise("isfinite", 1, np.isfinite, lambda m, x: x - x == 0, result_dtype=DType.BOOL)


@composite()
def logical_and(x: Tensor, y: Tensor) -> Tensor:
    return as_type(x, DType.BOOL) & as_type(y, DType.BOOL)


@composite()
def logical_or(x: Tensor, y: Tensor) -> Tensor:
    return as_type(x, DType.BOOL) | as_type(y, DType.BOOL)


@composite()
def logical_xor(x: Tensor, y: Tensor) -> Tensor:
    return as_type(x, DType.BOOL) ^ as_type(y, DType.BOOL)


@composite()
def logical_not(x: Tensor) -> Tensor:
    return ~as_type(x, DType.BOOL)
