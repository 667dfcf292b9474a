"""Arithmetic, rounding and extrema."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import dropwhile
from typing import Any

import numpy as np

from paddlewheel.core.dims import differ, product, shapes_differ
from paddlewheel.core.dtypes import DType, Kind, Number
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.ir import Array, TensorType
from paddlewheel.core.op import Op, composite, dispatch, primitive
from paddlewheel.core.tensor import OPS, Operand, Tensor
from paddlewheel.ops.elementwise import as_tensors, conjugate, elementwise, where
from paddlewheel.ops.rules import (
    INTEGER,
    NUMERIC,
    ORDERED,
    REAL,
    TRUNCATING,
    as_computed,
    as_type,
    require_kind,
)

_MULTIPLIED_OUT = (1, 2, 3, 4)  # powers


def _flat(g: Tensor, out: Tensor, *operands: Tensor) -> list[Tensor]:
    """The gradient of a step function."""
    return [OPS["full"](x.dims, 0, x.dtype) for x in operands]


add = elementwise("add", 2, np.add, lambda m, x, y: x + y, gradient=lambda g, out, x, y: (g, g))
subtract = elementwise(
    "subtract", 2, np.subtract, lambda m, x, y: x - y, accepts=NUMERIC, gradient=lambda g, out, x, y: (g, -g)
)
multiply = elementwise("multiply", 2, np.multiply, lambda m, x, y: x * y, slopes=lambda out, x, y: (y, x))
negative = elementwise(
    "negative", 1, np.negative, lambda m, x: -x, accepts=NUMERIC, gradient=lambda g, out, x: -g
)
divide = elementwise("divide", 2, np.divide, lambda m, x, y: x / y, floats=True)
sqrt = elementwise("sqrt", 1, np.sqrt, lambda m, x: m.sqrt(x), floats=True, slopes=lambda out, x: 0.5 / out)
rsqrt = elementwise(
    "rsqrt",
    1,
    lambda x: 1 / np.sqrt(x),
    lambda m, x: 1 / m.sqrt(x),
    floats=True,
    slopes=lambda out, x: -0.5 * out * out * out,
)


@divide.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    quotient = g / conjugate(y)
    return quotient, -quotient * conjugate(x / y)


def _refusing_zero(ufunc: np.ufunc) -> Callable[[Array, Array], Array]:
    def kernel(x: Array, y: Array) -> Array:
        if y.dtype.kind in "iu" and x.size and not y.all():
            raise InvalidArgument("integer division by zero")
        return ufunc(x, y)

    return kernel


floor_divide = elementwise(
    "floor_divide",
    2,
    _refusing_zero(np.floor_divide),
    lambda m, x, y: m.divmod(x, y)[0],
    accepts=REAL,
    gradient=_flat,
)
remainder = elementwise(
    "remainder",
    2,
    _refusing_zero(np.remainder),
    lambda m, x, y: m.divmod(x, y)[1],
    accepts=REAL,
    gradient=lambda g, out, x, y: (g, -g * (x // y)),
)


def _rounding(name: str, ufunc: np.ufunc, mode: str) -> Any:
    def kernel(x: Array) -> Array:
        return ufunc(x) if x.dtype.kind in "fc" else x.copy()

    return elementwise(name, 1, kernel, lambda m, x: m.round(x, mode), accepts=ORDERED, gradient=_flat)


floor = _rounding("floor", np.floor, "down")
ceil = _rounding("ceil", np.ceil, "up")
trunc = _rounding("trunc", np.trunc, "toward_zero")
rint = _rounding("rint", np.rint, "to_even")

sign = elementwise(
    "sign",
    1,
    np.sign,
    lambda m, x: m.where(
        x > 0, m.like(x, 1), m.where(x < 0, m.like(x, -1), m.where(x == 0, m.like(x, 0), x))
    ),
    accepts=REAL,
    gradient=_flat,
)


@primitive(array_kernel=np.abs, scalar_form=lambda m, x: m.abs(x), widens=True)
def abs(x: Tensor) -> TensorType:
    return TensorType(x.dims, x.dtype.real)


@abs.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return g * (x / where(out == 0, 1, out) if x.dtype.kind is Kind.COMPLEX else sign(x))


def _shared_on_ties(g: Tensor, first_wins: Tensor, second_wins: Tensor) -> tuple[Tensor, Tensor]:
    """On a tie both win, and beside a NaN neither does."""
    g = where(first_wins & second_wins, g * 0.5, g)
    return where(first_wins, g, 0), where(second_wins, g, 0)


maximum = elementwise(
    "maximum",
    2,
    np.maximum,
    lambda m, x, y: m.maximum(x, y),
    accepts=ORDERED,
    gradient=lambda g, out, x, y: _shared_on_ties(g, x >= y, x <= y),
)
minimum = elementwise(
    "minimum",
    2,
    np.minimum,
    lambda m, x, y: m.minimum(x, y),
    accepts=ORDERED,
    gradient=lambda g, out, x, y: _shared_on_ties(g, x <= y, x >= y),
)


@composite()
def fmax(x: Tensor, y: Tensor) -> Tensor:
    return where((x >= y) | (y != y), x, y)


@composite()
def fmin(x: Tensor, y: Tensor) -> Tensor:
    return where((x <= y) | (y != y), x, y)


@composite()
def heaviside(x: Tensor, y: Tensor) -> Tensor:
    return where(x == 0, y, where(x < 0, 0, sign(x)))


@composite()
def trunc_divide(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.is_inexact or y.dtype.is_inexact:
        return trunc(x / y)
    return x // y + ((x % y != 0) & ((x < 0) != (y < 0)))


gcd = elementwise("gcd", 2, np.gcd, None, accepts=INTEGER)
lcm = elementwise("lcm", 2, np.lcm, None, accepts=INTEGER)


@composite(widens=True)
def square(x: Tensor) -> Tensor:
    return x * x


@composite(widens=True)
def reciprocal(x: Tensor) -> Tensor:
    return 1 / x


def _lifted(*args: Any) -> tuple[Any, ...] | None:
    """The arguments with Python's floats as 0-D tensors, if the tensor beside them has such elements."""
    x = next((arg for arg in args if isinstance(arg, Tensor)), None)
    if x is None or x.dtype not in (DType.FLOAT32, DType.FLOAT64) or float not in map(type, args):
        return None
    return tuple([as_tensors(x, arg)[1] if type(arg) is float else arg for arg in args])


@composite(widens=True)
def scale(x: Tensor, scale: Operand = 1.0, bias: Operand = 0.0, bias_after_scale: bool = True) -> Tensor:
    """`x * scale + bias` in the dtype of `x`. As in Paddle, for integers both lose their fractions first."""

    def converted(number: Any) -> Any:
        if x.dtype.is_inexact:
            return number
        if isinstance(number, Tensor):
            return as_type(number, x.dtype)
        return int(number) if isinstance(number, float | np.floating) else number

    factor = converted(OPS["reshape"](scale, ()) if isinstance(scale, Tensor) else scale)
    if isinstance(bias, Number) and not bias:
        return as_type(x * factor, x.dtype)
    shift = converted(bias)
    return as_type(x * factor + shift if bias_after_scale else (x + shift) * factor, x.dtype)


@scale.lifting
def _(x: Tensor, factor: Operand, bias: Operand, bias_after_scale: bool) -> tuple[Any, ...] | None:
    return _lifted(x, factor, 0 if isinstance(bias, Number) and not bias else bias, bias_after_scale)


@composite()
def clip(x: Tensor, min: Operand | None, max: Operand | None) -> Tensor:
    """NaN stays NaN, and `max` wins over a larger `min`. At a bound, the gradient goes to `x`."""
    require_kind(x, REAL)
    if isinstance(min, Number) and isinstance(max, Number) and min > max:  # type: ignore[operator]
        raise InvalidArgument(f"`min` ({min}) must not be greater than `max` ({max})")
    if min is not None:
        x = where(x < min, min, x)
    return x if max is None else where(x > max, max, x)


@clip.lifting
def _(x: Tensor, min: Any, max: Any) -> tuple[Any, ...] | None:
    is_refused = isinstance(min, int | float) and isinstance(max, int | float) and min > max
    return None if is_refused else _lifted(x, min, max)


def _power(x: Array, y: Array) -> Array:
    if x.dtype.kind != "i":
        return np.power(x, y)
    # NumPy refuses negative integer powers; the exact value is truncated toward zero.
    return np.where(y < 0, np.power(x, y & 1) * (np.abs(x) == 1), np.power(x, np.maximum(y, 0)))


elementwise_pow = elementwise("elementwise_pow", 2, _power, lambda m, x, y: m.power(x, y), accepts=NUMERIC)


@elementwise_pow.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    by_base = y * elementwise_pow(x, where((y == 0) & (x == 0), 1, y - 1))
    by_exponent = out * OPS["log"](where(x == 0, 1, x))
    return g * conjugate(by_base), g * conjugate(by_exponent)


def truncated_for(x: object, number: Any) -> Any:
    """A number as those of Paddle's functions take it that convert it to the dtype of `x`."""
    is_float = isinstance(number, float | np.floating) and math.isfinite(number)
    return int(number) if is_float and isinstance(x, Tensor) and x.dtype in TRUNCATING else number


@composite(widens=True)
def pow(x: Tensor, y: Number) -> Tensor:
    """A constant power. Small whole ones are products."""
    x, exponent = as_tensors(x, y := truncated_for(x, y))
    if y in _MULTIPLIED_OUT:
        x = as_type(x, exponent.dtype)
        return x if y == 1 else x * x if y == 2 else x * x * x if y == 3 else square(x * x)
    return elementwise_pow(x, exponent)


def _raised(x: Operand, y: Operand) -> Tensor:
    if isinstance(x, Tensor) and isinstance(y, Number):
        return pow(as_computed(x) if isinstance(y, float) else x, y)
    return elementwise_pow(x, y)


class _Power(Op[..., Tensor]):
    def __call__(self, x: Any, y: Any) -> Tensor:
        has_array = isinstance(x, np.ndarray) or isinstance(y, np.ndarray)
        return dispatch(self, as_tensors(x, y) if has_array else (x, y))


power = _Power("power", _raised, decomposition=_raised, inline=True)
"""The `**` operator. Unlike `pow`, it turns integers into floats for a float exponent."""


@power.lifting
def _(x: Operand, y: Operand) -> tuple[Any, ...] | None:
    return None if isinstance(y, Number) and y in _MULTIPLIED_OUT else _lifted(x, y)


@composite(widens=True)
def round(x: Tensor, decimals: int = 0) -> Tensor:
    """To `decimals` places, with ties to the even neighbour. As in Paddle, integers stay as they are."""
    if x.dtype.kind is Kind.COMPLEX:
        return OPS["as_complex"](round(OPS["as_real"](x), decimals))
    if not x.dtype.is_inexact:
        return x
    if not decimals:
        return rint(x)
    unit = 10.0 ** min(max(decimals, -decimals), 308)
    rounded = rint(x * unit) / unit if decimals > 0 else rint(x / unit) * unit
    # Scaling overflows only if `x` has no digits so far behind the point, or none so far before it.
    return where(rounded - rounded == 0, rounded, x if decimals > 0 else where(x - x == 0, 0, x))


@composite(widens=True)
def lerp(x: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    """Measured from the nearer end, so that both ends are exact."""
    span = y - x
    return where(weight < 0.5, x + weight * span, y - (1 - weight) * span)


@composite()
def increment(x: Tensor, value: float = 1.0) -> Tensor:
    if differ(product(x.dims), 1):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have one element")
    return scale(x, 1, value)


@composite(widens=True)
def add_n(inputs: Sequence[Tensor]) -> Tensor:
    """As in Paddle, a 0-D tensor joins those of one element, and leading empty tensors are left out."""
    terms = list(dropwhile(lambda x: 0 in x.dims, inputs)) or inputs
    shapes = [x.dims for x in terms]
    fullest = max(shapes, key=len, default=())
    if not terms or any(shapes_differ(dims or (1,) * len(fullest), fullest) for dims in shapes):
        raise InvalidArgument(f"needs tensors of one shape, but got shapes {[list(x.dims) for x in inputs]}")
    return reduce(add, terms)
