"""Built-in functions that take recorded values. With any others, they are the built-in itself."""

from __future__ import annotations

import math
import operator
import types
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from paddlewheel.capture.numbers import RecordedNumber, as_integer, as_number, checked, plain
from paddlewheel.capture.rewrite.conditions import truth
from paddlewheel.capture.rewrite.control import if_
from paddlewheel.capture.rewrite.sequences import Counted, RecordedList, as_counted, counted_range, length_of
from paddlewheel.capture.tracer import has_no_data
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.op import OPS
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.math.arithmetic import sqrt
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

_SUBSTITUTES: dict[int, Callable[..., Any]] = {}


def callee(function: Any) -> Any:
    """What the user's rewritten code calls in place of `function`."""
    if type(function) is types.MethodType and has_no_data(function.__self__) and function.__name__ == "item":
        return types.MethodType(_item, function.__self__)
    return _SUBSTITUTES.get(id(function)) or context.callee(function)


def _replaces(builtin: Any, applies: Callable[..., Any], substitute: Callable[..., Any]) -> None:
    def call(*args: Any, **kwargs: Any) -> Any:
        is_ours = args and kwargs.keys() <= {"start"} and applies(*args)
        return (substitute if is_ours else context.callee(builtin))(*args, **kwargs)

    _SUBSTITUTES[id(builtin)] = call


def _lacks_data(*values: Any) -> bool:
    return any(map(has_no_data, values))


def _is_number(first: Any, *_: Any) -> bool:
    return isinstance(first, RecordedNumber)


def _has_unknown_length(*values: Any) -> bool:
    """Of some of them, while none is for Python alone to go through."""
    counted = list(map(as_counted, values))
    return all(counted) and any(isinstance(x.length, RecordedNumber) for x in counted if x)


def _first_has_unknown_length(first: Any, *_: Any) -> bool:
    return _has_unknown_length(first)


def _item(tensor: Tensor, *index: int) -> Any:
    if index or tensor.dtype.kind is Kind.COMPLEX:
        return tensor.item(*index)
    return as_integer(tensor) if tensor.dtype.kind is Kind.INTEGER else as_number(tensor)


def _int(x: Tensor) -> Any:
    return x if isinstance(x, RecordedNumber) and x.dtype is DType.INT64 else as_integer(x)


def _float(x: Tensor) -> Any:
    return as_number(as_type(x, DType.FLOAT64))


def _rounded(op: str, x: RecordedNumber) -> Any:
    return as_integer(OPS[op](plain(x, DType.FLOAT64))) if x.dtype.is_inexact else _int(x)


def _sqrt(x: RecordedNumber) -> Any:
    square = plain(x, DType.FLOAT64)
    return as_number(checked(sqrt(square), lambda: square >= 0))


def _extreme(beats: Callable[[Any, Any], Any], *values: Any) -> Any:
    def better(best: Any, other: Any) -> Any:
        return if_(truth(beats(other, best)), lambda: other, lambda: best)

    return reduce(better, values)


def _range(*bounds: Any) -> Counted:
    if any(isinstance(x, float) or (isinstance(x, Tensor) and x.dtype.is_inexact) for x in bounds):
        raise InvalidType("needs integers", "range")
    numbers = [_int(x) if isinstance(x, Tensor) else operator.index(x) for x in bounds]
    return counted_range(*([0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3]))


def _enumerate(items: Any, start: Any = 0) -> Counted:
    counted: Any = as_counted(items)
    return Counted(counted.length, lambda index: (start + index, counted.item(index)))


def _zip(*sequences: Any) -> Counted:
    counted: list[Any] = list(map(as_counted, sequences))
    length = _extreme(operator.lt, *(x.length for x in counted))
    return Counted(length, lambda index: tuple(x.item(index) for x in counted))


def _reversed(items: Any) -> Counted:
    counted: Any = as_counted(items)
    return Counted(counted.length, lambda index: counted.item(counted.length - 1 - index))


def _as_python(value: Any) -> Any:
    """Something of the type that eager mode would have in place of `value`."""
    return value.python_type() if isinstance(value, RecordedNumber) else []


def _stands_in(first: Any, *_: Any) -> bool:
    return isinstance(first, RecordedNumber | RecordedList)


_replaces(len, lambda *_: True, length_of)
_replaces(bool, _lacks_data, truth)
_replaces(int, _lacks_data, _int)
_replaces(float, _lacks_data, _float)
_replaces(range, _lacks_data, _range)
_replaces(enumerate, _first_has_unknown_length, _enumerate)
_replaces(zip, _has_unknown_length, _zip)
_replaces(reversed, _has_unknown_length, _reversed)
_replaces(max, lambda *values: len(values) > 1 and _lacks_data(*values), partial(_extreme, operator.gt))
_replaces(min, lambda *values: len(values) > 1 and _lacks_data(*values), partial(_extreme, operator.lt))
_replaces(isinstance, _stands_in, lambda value, kinds: isinstance(_as_python(value), kinds))
_replaces(type, _stands_in, lambda value: type(_as_python(value)))
_replaces(hasattr, _is_number, lambda value, name: hasattr(_as_python(value), name))
_replaces(map, lambda *_: True, lambda function, *items: map(callee(function), *items))
_replaces(round, lambda x, *digits: _is_number(x) and not digits, partial(_rounded, "round"))
_replaces(math.floor, _is_number, partial(_rounded, "floor"))
_replaces(math.ceil, _is_number, partial(_rounded, "ceil"))
_replaces(math.sqrt, _is_number, _sqrt)
