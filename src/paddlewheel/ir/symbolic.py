"""Values that depend on the sizes of a call, while a plan is made for a whole family of calls.

A `SymInt` stands in for an int, so the code that records and plans is written for plain numbers. Arithmetic
builds an expression. Whatever needs the value, such as a comparison or `range`, gets that of the present
call and leaves a guard. The functions at the end avoid guards; on plain values they just compute.
"""

from __future__ import annotations

import math
import numbers
import operator
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from paddlewheel.ir import expressions
from paddlewheel.ir.expressions import SIGNATURE, Expression, as_tuple, call, evaluate, subtract
from paddlewheel.ir.guards import current, environment

T = TypeVar("T")

_SLACK = 3  # the factor by which `roughly_exceeds` may be wrong


class _UserCode(threading.local):
    is_running = False
    """Then text pins a number, and a zero divisor raises at once. The engine's text is only for messages."""


user_code = _UserCode()


class Symbolic:
    """Any object that the family's sizing function makes. A planner can only pass it on."""

    __slots__ = ("expression",)

    def __init__(self, expression: Expression) -> None:
        self.expression = expression

    def __repr__(self) -> str:
        return "<symbolic>" if current.environment is None else repr(_shown(self))


def _shown(value: Any) -> Any:
    return pinned(value) if user_code.is_running else example(value)


def _on_numbers(function: Callable[..., Any], is_reflected: bool = False) -> Any:
    def method(self: _SymNumber, *others: Any) -> Any:
        if not all(isinstance(other, numbers.Number | np.bool_ | np.ndarray) for other in others):
            return NotImplemented
        if not all(isinstance(other, int | float | complex | np.number) for other in others):
            self = pinned(self)  # an array may change, and Decimal has a context
        return computed(function, *others, self) if is_reflected else computed(function, self, *others)

    return method


class _SymNumber(Symbolic):
    __slots__ = ()
    __array_ufunc__ = None  # NumPy's numbers leave their operators to ours
    __hash__ = None  # type: ignore[assignment]  # as a key of some cache, it would outlive its environment

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return float(pinned(self))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(pinned(self), dtype)

    def __format__(self, spec: str) -> str:
        return format(_shown(self) if current.environment else repr(self), spec)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(plain := pinned(self)), (plain,)

    def __pos__(self) -> Any:
        return self * 1

    @property
    def real(self) -> Any:
        return self

    __add__, __radd__ = _on_numbers(operator.add), _on_numbers(operator.add, True)
    __sub__, __rsub__ = _on_numbers(operator.sub), _on_numbers(operator.sub, True)
    __mul__, __rmul__ = _on_numbers(operator.mul), _on_numbers(operator.mul, True)
    __truediv__, __rtruediv__ = _on_numbers(operator.truediv), _on_numbers(operator.truediv, True)
    __floordiv__, __rfloordiv__ = _on_numbers(operator.floordiv), _on_numbers(operator.floordiv, True)
    __mod__, __rmod__ = _on_numbers(operator.mod), _on_numbers(operator.mod, True)
    __pow__, __rpow__ = _on_numbers(operator.pow), _on_numbers(operator.pow, True)
    __neg__, __abs__, __round__ = _on_numbers(operator.neg), _on_numbers(abs), _on_numbers(round)
    __floor__, __ceil__, __trunc__ = _on_numbers(math.floor), _on_numbers(math.ceil), _on_numbers(math.trunc)
    __lt__, __le__ = _on_numbers(operator.lt), _on_numbers(operator.le)
    __gt__, __ge__ = _on_numbers(operator.gt), _on_numbers(operator.ge)
    __eq__, __ne__ = _on_numbers(operator.eq), _on_numbers(operator.ne)


class SymFloat(_SymNumber):
    """Stands in for a float, such as the inverse of a size."""

    __slots__ = ()
    __class__ = property(lambda _: float)

    def __int__(self) -> int:
        return pinned(math.trunc(self))


def _on_integers(name: str, function: Callable[[Any, Any], Any]) -> Any:
    """A method that gives `function` two expressions or ints. Other operands take the general one."""
    general = getattr(_SymNumber, name)

    def method(self: SymInt, other: Any) -> Any:
        if type(other) is SymInt:
            result = function(self.expression, other.expression)
        elif isinstance(other, int):
            result = function(self.expression, int(other))
        else:
            return general(self, other)
        return SymInt(result) if isinstance(result, Expression) else result

    return method


def _dividing(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def divide(x: Any, y: Any) -> Any:
        if user_code.is_running and environment().is_zero(y):
            raise ZeroDivisionError("integer division or modulo by zero")
        return function(x, y)

    return divide


_floor_divide, _remainder = _dividing(expressions.floor_divide), _dividing(expressions.remainder)


class SymInt(_SymNumber):
    """Stands in for an int. It passes `isinstance(x, int)`, which is how ops ask whether a size is known.

    It is no subclass of int, since native code would then read a value without leaving a guard.
    """

    __slots__ = ()
    __class__ = property(lambda _: int)

    def __index__(self) -> int:
        return environment().pinned(self.expression)

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    __int__ = __index__
    __add__ = __radd__ = _on_integers("__add__", expressions.add)
    __mul__ = __rmul__ = _on_integers("__mul__", expressions.multiply)
    __sub__ = _on_integers("__sub__", subtract)
    __rsub__ = _on_integers("__rsub__", lambda x, y: subtract(y, x))
    __floordiv__ = _on_integers("__floordiv__", _floor_divide)
    __rfloordiv__ = _on_integers("__rfloordiv__", lambda x, y: _floor_divide(y, x))
    __mod__ = _on_integers("__mod__", _remainder)
    __rmod__ = _on_integers("__rmod__", lambda x, y: _remainder(y, x))
    __and__, __or__, __lshift__ = map(_on_numbers, (operator.and_, operator.or_, operator.lshift))
    __rshift__ = _on_numbers(operator.rshift)
    __gt__ = _on_integers("__gt__", lambda x, y: environment().is_positive(subtract(x, y)))
    __lt__ = _on_integers("__lt__", lambda x, y: environment().is_positive(subtract(y, x)))
    __le__ = _on_integers("__le__", lambda x, y: not environment().is_positive(subtract(x, y)))
    __ge__ = _on_integers("__ge__", lambda x, y: not environment().is_positive(subtract(y, x)))
    __eq__ = _on_integers("__eq__", lambda x, y: x is y or environment().is_zero(subtract(x, y)))
    __ne__ = _on_integers("__ne__", lambda x, y: not (x is y or environment().is_zero(subtract(x, y))))


def _pinning(name: str) -> property:
    return property(lambda self: getattr(pinned(self), name))


for _kind, _plain in ((SymInt, int), (SymFloat, float)):  # the rarer members, such as `bit_length`
    for _name in dir(_plain):
        if not _name.startswith("_") and not hasattr(_kind, _name):
            setattr(_kind, _name, _pinning(_name))


class SymArray(Symbolic):
    """A row-major constant whose elements or shape depend on sizes."""

    __slots__ = ("dtype", "shape")

    def __init__(self, expression: Expression, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.expression, self.shape, self.dtype = expression, shape, dtype


def expression_of(value: Any) -> Any:
    """The expression for a symbolic value, or for a tuple or a list that holds some. Else `value` itself."""
    if isinstance(value, Symbolic):
        return value.expression
    if isinstance(value, tuple | list):
        items = [item if type(item) is int else expression_of(item) for item in value]
        if any(map(operator.is_not, items, value)):
            return call(type(value) if hasattr(value, "_make") else as_tuple, *items)
    return value


def varies(value: Any) -> bool:
    """Whether the value, or anything in it if it is a tuple or a list, depends on the family's sizes."""
    return current.environment is not None and expression_of(value) is not value


def deferred(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`. If any argument varies, the sizing function calls it, and the result is symbolic."""
    if current.environment is not None:
        operands = [*map(expression_of, args)]
        if any(map(operator.is_not, operands, args)):
            return Symbolic(call(function, *operands))  # type: ignore[return-value]
    return function(*args)


def computed(function: Callable[..., T], *args: Any) -> T:
    """As `deferred`, for a number or a bool, which the planner can go on to use."""
    result: Any = deferred(function, *args)
    if type(result) is not Symbolic:
        return result
    kind = type(_tried(result, args))
    if kind is int or kind is float:
        return (SymInt if kind is int else SymFloat)(result.expression)  # type: ignore[return-value]
    return environment().pinned(result.expression) if kind is bool else function(*pinned(args))


def computed_array(shape: tuple[int, ...], function: Callable[..., T], *args: Any) -> T:
    """As `deferred`, for an array of this shape."""
    result: Any = deferred(function, *args)
    if type(result) is not Symbolic:
        return result
    return SymArray(result.expression, shape, _tried(result, args).dtype)  # type: ignore[return-value]


def _tried(result: Symbolic, args: tuple[Any, ...]) -> Any:
    """The example of a result. An error pins the arguments, since the caller may catch it and go on."""
    try:
        return example(result)
    except Exception:
        pinned(args)
        raise


def signature() -> tuple[Any, ...]:
    """The signature of the call, for what is planned later with the same symbols. Empty if none vary."""
    return () if current.environment is None else Symbolic(SIGNATURE)  # type: ignore[return-value]


def example(value: T) -> T:
    """The value in the present call, without a guard. No result may depend on what it decides."""
    expression = value if current.environment is None else expression_of(value)
    return environment().example(expression) if isinstance(expression, Expression) else value


def value_at(value: T, signature: tuple[Any, ...]) -> T:
    """The value in the call that has this signature."""
    expression = expression_of(value)
    return evaluate(expression, {SIGNATURE: signature}) if isinstance(expression, Expression) else value


def pinned(value: T) -> T:
    """The plain value. The family then holds only calls that have the same."""
    if not varies(value):
        return value
    if type(value) is SymInt:
        return environment().pinned(value.expression)  # type: ignore[attr-defined]
    environment().pinned(call(operator.eq, expression_of(value), plain := example(value)))
    return plain


def roughly_exceeds(size: int, threshold: int) -> bool:
    """`size > threshold`, for a choice that affects speed alone. Its guard lets other calls be somewhat off.

    Neither may be negative.
    """
    is_above = example(size) > example(threshold)
    return size * _SLACK > threshold if is_above else size > threshold * _SLACK


def extreme(function: Any, first: int, second: int) -> int:
    """`min` or `max`, without a guard."""
    if type(first) is not SymInt and type(second) is not SymInt:
        return function(first, second)
    x, y = (each.expression if isinstance(each, SymInt) else int(each) for each in (first, second))
    result = expressions.extreme(function, x, y)
    return SymInt(result) if isinstance(result, Expression) else result


def indicator(smaller: int, larger: int) -> int:
    """`int(smaller < larger)`, without a guard."""
    return extreme(min, extreme(max, larger - smaller, 0), 1)
