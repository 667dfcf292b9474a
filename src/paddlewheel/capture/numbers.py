"""Python numbers whose values are unknown until a graph runs: sizes, counters and the items of tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np

from paddlewheel.capture.tracer import abort_trace, can_fall_back, enclosing_tracer
from paddlewheel.ir.dims import Dim, Extent
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.symbolic import SymInt, computed
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked_number
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.math import arithmetic
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.recording.recorder import active_recorder
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import SymbolicTensor, Tensor, wrap_value

_DTYPES: dict[type, DType] = {bool: DType.BOOL, int: DType.INT64, float: DType.FLOAT64}
"""The dtype of each Python number type, from the narrowest to the widest."""
_SIZE_OPERATORS = {operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod}
"""The operators under which sizes stay symbolic expressions of other sizes."""
_BITWISE = {operator.and_, operator.or_, operator.xor}
_DIVISIONS = {operator.truediv, operator.floordiv, operator.mod}
_LIMIT = 2.0**62
"""Recorded integers stay below it, so that counting on from one cannot overflow."""
_COMPARISONS = {operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge}


class RecordedNumber(SymbolicTensor):
    """A 0-D tensor that computes as Python's bool, int and float do, and takes its dtype from tensors."""

    _is_number = True

    @property
    def python_type(self) -> type:
        return python_type_of(self)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self * 1

    def __invert__(self) -> Any:
        return -1 - self

    def __abs__(self) -> Any:
        return as_number(arithmetic.abs(number_to_tensor(self, dtype_for(self, 0))))

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def __lshift__(self, count: Any) -> Any:
        return self * (1 << count)

    def __rshift__(self, count: Any) -> Any:
        return self // (1 << count)

    def __rlshift__(self, other: Any) -> Any:
        return other << self.__index__()

    def __rrshift__(self, other: Any) -> Any:
        return other >> self.__index__()

    def is_integer(self) -> Any:
        return self % 1 == 0

    def __hash__(self) -> NoReturn:
        abort_trace("a number that depends on a tensor cannot be a key of a dict or be in a set")

    def __format__(self, spec: str = "") -> str:
        if context.recorder is not None:
            context.recorder.observe_size()
        return "-1"

    __repr__ = __str__ = __format__


def from_extent(extent: Extent) -> Any:
    """A size as the user's code sees it: an int, or a recorded number that remembers its `Dim`.

    Ops that it is given to can then still see how it follows from other sizes.
    """
    if not isinstance(extent, Dim):
        return extent
    number = as_number(full((), extent, DType.INT64))
    number._extent = extent
    return number


def as_number(tensor: Tensor) -> Any:
    """`tensor.item()` while recording: a Python number for a constant, or else a `RecordedNumber`."""
    scalar = reshape_to(tensor, ()) if tensor.ndim else tensor
    scalar = detach(scalar) if scalar.dtype.is_inexact else scalar
    value = active_recorder().symbolic(as_type(scalar, dtype_for(scalar)))._data
    if value.constant is not None:
        return computed(np.ndarray.item, value.constant)
    number = object.__new__(RecordedNumber)
    number._data = value
    return number


def checked(x: Tensor, holds: Callable[[], Tensor]) -> Tensor:
    """`x`, with a run-time check of `holds()`, for where Python would raise or outgrow 64 bits.

    If the check fails, the call runs again eagerly. A saved model has no Python to fall back on, so it gets
    no check, and computes as tensors do.
    """
    return checked_number(x, as_type(holds(), x.dtype)) if enclosing_tracer() else x


def as_integer(x: Tensor) -> Any:
    """`int(x)` while recording, with a check that the value fits."""
    number = as_number(whole := as_type(x, DType.INT64))
    may_not_fit = isinstance(number, RecordedNumber) and (x.dtype.is_inexact or x.dtype.itemsize == 8)
    return as_number(checked(whole, lambda: _is_below_limit(x))) if may_not_fit else number


def _is_below_limit(x: Tensor) -> Tensor:
    return arithmetic.abs(as_type(x, DType.FLOAT64)) < _LIMIT


def python_type_of(number: Any) -> type:
    """Which of bool, int and float a number is, or a tensor's item would be."""
    if isinstance(number, Tensor):
        return {Kind.BOOL: bool, Kind.INTEGER: int}.get(number.dtype.kind, float)
    number = number.item() if isinstance(number, np.generic) else number
    return next(kind for kind in _DTYPES if isinstance(number, kind))


def dtype_for(*numbers: Any) -> DType:
    """The dtype of a recorded number that can be any of these."""
    return _DTYPES[max(map(python_type_of, numbers), key=list(_DTYPES).index)]


def number_to_tensor(number: Any, dtype: DType) -> Tensor:
    """A number, recorded or not, as an ordinary tensor."""
    if not isinstance(number, RecordedNumber):
        return full((), number, dtype)
    return as_type(wrap_value(active_recorder().symbolic(number)._data), dtype)


def _apply(function: Callable[[Any, Any], Any], *operands: Any) -> Any:
    """A binary operator with a recorded number on at least one side."""
    if any(isinstance(x, Tensor) and not isinstance(x, RecordedNumber) for x in operands):
        return getattr(Tensor, f"__{function.__name__.rstrip('_')}__")(*operands)
    if not all(isinstance(x, RecordedNumber | int | float | np.integer | np.floating) for x in operands):
        return NotImplemented
    extents = [x._extent if isinstance(x, RecordedNumber) else x for x in operands]
    if all(type(extent) in (int, SymInt, Dim) for extent in extents):
        if function in _SIZE_OPERATORS:
            return from_extent(function(*extents))
        if function in _COMPARISONS and extents[0] is extents[1]:
            return function(0, 0)
    if can_fall_back() and not all(map(_fits_64_bits, operands)):
        abort_trace("a number that depends on a tensor meets a huge integer or a narrow NumPy scalar")
    return as_number(_computed(function, operands, _result_dtype(function, *operands)))


def _fits_64_bits(number: Any) -> bool:
    if isinstance(number, np.generic):
        return number.itemsize == 8
    return not isinstance(number, int) or -(2**63) < number < 2**63


def _computed(function: Callable[[Any, Any], Any], operands: Any, dtype: DType) -> Tensor:
    """The operator's result as a tensor, with checks for division by zero and for overflow."""
    first, second = (number_to_tensor(x, dtype) for x in operands)
    if function in _DIVISIONS and (isinstance(operands[1], RecordedNumber) or not operands[1]):
        second = checked(second, partial(operator.ne, second, 0))
    result = function(first, second)
    if dtype is DType.INT64 and _can_overflow(function, operands):
        return checked(
            result, lambda: _is_below_limit(function(*(number_to_tensor(x, DType.FLOAT64) for x in operands)))
        )
    if function is operator.pow:
        return checked(result, lambda: isfinite(result))
    return result


def _can_overflow(function: Callable[[Any, Any], Any], operands: Any) -> bool:
    """Whether an integer result needs a check. `_LIMIT` leaves room to add a small constant without one."""
    constants = [abs(x) for x in operands if not isinstance(x, RecordedNumber)]
    if function in (operator.add, operator.sub):
        return not constants or constants[0] > 2**16
    if function is operator.mul:
        return bool not in map(python_type_of, operands) and (not constants or constants[0] > 1)
    return function is operator.pow


def _result_dtype(function: Callable[[Any, Any], Any], first: Any, second: Any) -> DType:
    dtype = dtype_for(first, second) if function in _BITWISE else dtype_for(first, second, 0)
    if function is operator.pow and dtype is DType.INT64:
        if not isinstance(second, RecordedNumber):
            return DType.FLOAT64 if second < 0 else dtype
        if can_fall_back():
            abort_trace("a power of integers is an int or a float, and a tensor decides which")
    return DType.FLOAT64 if function is operator.truediv else dtype


def _define_operator(function: Callable[[Any, Any], Any]) -> None:
    name = function.__name__.rstrip("_")
    setattr(RecordedNumber, f"__{name}__", lambda self, other: _apply(function, self, other))
    if function not in _COMPARISONS:
        setattr(RecordedNumber, f"__r{name}__", lambda self, other: _apply(function, other, self))


for _function in (*_SIZE_OPERATORS, *_BITWISE, *_COMPARISONS, operator.truediv, operator.pow):
    _define_operator(_function)
