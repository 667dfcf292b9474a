"""Overloads of built-in functions for recorded values. With any other values, they call the built-in."""

from __future__ import annotations

import math
import operator
import types
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from paddlewheel.capture.numbers import RecordedNumber, as_integer, as_number, checked, number_to_tensor
from paddlewheel.capture.rewrite.overloads.conditions import truth
from paddlewheel.capture.rewrite.overloads.sequences import (
    IndexedSequence,
    RecordedList,
    as_indexed,
    has_unknown_length,
    indexed_range,
    length_of,
)
from paddlewheel.capture.rewrite.overloads.statements import if_
from paddlewheel.capture.state.locations import is_a
from paddlewheel.capture.tracer import can_fall_back, is_abstract
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.symbolic import Symbolic, computed
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.math import rounding
from paddlewheel.ops.math.arithmetic import sqrt
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

_OVERLOADS: dict[int, Callable[..., Any]] = {}
_OF_ONE_NUMBER = (int, float, math.sqrt)
"""These would pin a symbolic number, since they must give a plain one."""


def callee(function: Any) -> Any:
    """What the user's rewritten code calls instead of `function`."""
    if type(function) is types.MethodType and is_abstract(function.__self__):
        if function.__name__ == "item":
            return types.MethodType(_item, function.__self__)
        if function.__name__ == "numpy" and not can_fall_back():
            return types.MethodType(_numpy, function.__self__)
    return _OVERLOADS.get(id(function)) or context.callee(function)


def _numpy(x: Tensor, warn: bool = True) -> Tensor:
    """As in Paddle, a graph that has no Python to fall back on takes the tensor for its array."""
    return assign(detach(x))


def plain_callee(function: Any) -> Any:
    """`callee` without these overloads, for code whose control flow stays as it is written.

    Such code must see recorded numbers as what they are.
    """
    return context.callee(function)


def _overload(builtin: Any, applies: Callable[..., Any], overload: Callable[..., Any]) -> None:
    """Have rewritten code call `overload` instead of `builtin` whenever `applies(*args)`."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if builtin in _OF_ONE_NUMBER and len(args) == 1 and not kwargs and is_a(args[0], Symbolic):
            return +args[0] if args[0].__class__ is builtin else computed(builtin, args[0])
        is_overloaded = args and kwargs.keys() <= {"start"} and applies(*args)
        return (overload if is_overloaded else context.callee(builtin))(*args, **kwargs)

    _OVERLOADS[id(builtin)] = call


def _any_abstract(*values: Any) -> bool:
    return any(map(is_abstract, values))


def _is_number(first: Any, *_: Any) -> bool:
    return isinstance(first, RecordedNumber)


def _first_has_unknown_length(first: Any, *_: Any) -> bool:
    return has_unknown_length(first)


def _item(tensor: Tensor, *index: int) -> Any:
    if index or tensor.dtype.kind is Kind.COMPLEX:
        return tensor.item(*index)
    return as_integer(tensor) if tensor.dtype.kind is Kind.INTEGER else as_number(tensor)


def _int(x: Tensor) -> Any:
    return x if isinstance(x, RecordedNumber) and x.dtype is DType.INT64 else as_integer(x)


def _float(x: Tensor) -> Any:
    return as_number(as_type(x, DType.FLOAT64))


def _rounded(op: Callable[[Tensor], Tensor], x: RecordedNumber) -> Any:
    return as_integer(op(number_to_tensor(x, DType.FLOAT64))) if x.dtype.is_inexact else _int(x)


def _sqrt(x: RecordedNumber) -> Any:
    square = number_to_tensor(x, DType.FLOAT64)
    return as_number(checked(sqrt(square), lambda: square >= 0))


def _extreme(beats: Callable[[Any, Any], Any], *values: Any) -> Any:
    """`max` or `min` as a chain of branches. `beats(a, b)` tells whether `a` replaces `b`."""

    def better(best: Any, other: Any) -> Any:
        return if_(truth(beats(other, best)), lambda: other, lambda: best)

    return reduce(better, values)


def _range(*bounds: Any) -> IndexedSequence | range:
    if any(isinstance(x, float) or (isinstance(x, Tensor) and x.dtype.is_inexact) for x in bounds):
        raise InvalidType("needs integers", "range")
    numbers = [_int(x) if isinstance(x, Tensor) else operator.index(x) for x in bounds]
    if not _any_abstract(*numbers):  # the tensors were constants
        return range(*numbers)
    return indexed_range(*([0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3]))


def _enumerate(items: Any, start: Any = 0) -> IndexedSequence:
    indexed: Any = as_indexed(items)
    return IndexedSequence(indexed.length, lambda index: (start + index, indexed.item(index)))


def _zip(*sequences: Any) -> IndexedSequence:
    indexed: list[Any] = list(map(as_indexed, sequences))
    length = _extreme(operator.lt, *(x.length for x in indexed))
    return IndexedSequence(length, lambda index: tuple(x.item(index) for x in indexed))


def _reversed(items: Any) -> IndexedSequence:
    indexed: Any = as_indexed(items)
    return IndexedSequence(indexed.length, lambda index: indexed.item(indexed.length - 1 - index))


def _python_example(value: Any) -> Any:
    """Something of the type that eager mode would have instead of `value`."""
    return value.python_type() if isinstance(value, RecordedNumber) else []


def _is_stand_in(first: Any, *_: Any) -> bool:
    return isinstance(first, RecordedNumber | RecordedList)


_overload(len, lambda *_: True, length_of)
_overload(bool, _any_abstract, truth)
_overload(int, _any_abstract, _int)
_overload(float, _any_abstract, _float)
_overload(range, _any_abstract, _range)
_overload(enumerate, _first_has_unknown_length, _enumerate)
_overload(zip, has_unknown_length, _zip)
_overload(reversed, has_unknown_length, _reversed)
_overload(max, lambda *values: len(values) > 1 and _any_abstract(*values), partial(_extreme, operator.gt))
_overload(min, lambda *values: len(values) > 1 and _any_abstract(*values), partial(_extreme, operator.lt))
_overload(isinstance, _is_stand_in, lambda value, kinds: isinstance(_python_example(value), kinds))
_overload(type, _is_stand_in, lambda value: type(_python_example(value)))
_overload(hasattr, _is_number, lambda value, name: hasattr(_python_example(value), name))
_overload(map, lambda *_: True, lambda function, *items: map(callee(function), *items))
_overload(round, lambda x, *digits: _is_number(x) and not digits, partial(_rounded, rounding.round))
_overload(math.floor, _is_number, partial(_rounded, rounding.floor))
_overload(math.ceil, _is_number, partial(_rounded, rounding.ceil))
_overload(math.sqrt, _is_number, _sqrt)
