"""Arithmetic, square roots, `abs` and `sign`, and elementwise extrema such as `maximum` and `clip`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import dropwhile
from typing import Any

import numpy as np

from paddlewheel.ir.dims import differ, product, shapes_differ
from paddlewheel.ir.dtypes import Kind, Number
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import conjugate, elementwise, number_beside, where
from paddlewheel.ops.rules import INTEGER, NUMERIC, ORDERED, REAL, TRUNCATING, require_kind
from paddlewheel.ops.shape.views import reshape
from paddlewheel.support.errors import DIVISION_BY_ZERO, InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Operand, Tensor


def zero_gradient(g: Tensor, out: Tensor, *operands: Tensor) -> list[Tensor]:
    """The gradient of a step function."""
    return [full(x.dims, 0, x.dtype) for x in operands]


add = elementwise("add", 2, np.add, lambda m, x, y: x + y, gradient=lambda g, out, x, y: (g, g))
subtract = elementwise(
    "subtract",
    2,
    np.subtract,
    lambda m, x, y: x - y,
    input_kinds=NUMERIC,
    gradient=lambda g, out, x, y: (g, -g),
)
multiply = elementwise(
    "multiply", 2, np.multiply, lambda m, x, y: x * y, derivatives=lambda out, x, y: (y, x)
)
negative = elementwise(
    "negative",
    1,
    np.negative,
    lambda m, x: -x,
    internal=True,
    input_kinds=NUMERIC,
    gradient=lambda g, out, x: -g,
)
divide = elementwise("divide", 2, np.divide, lambda m, x, y: x / y, promotes_to_float=True)
sqrt = elementwise(
    "sqrt", 1, np.sqrt, lambda m, x: m.sqrt(x), promotes_to_float=True, derivatives=lambda out, x: 0.5 / out
)
rsqrt = elementwise(
    "rsqrt",
    1,
    lambda x: 1 / np.sqrt(x),
    lambda m, x: 1 / m.sqrt(x),
    promotes_to_float=True,
    derivatives=lambda out, x: -0.5 * out * out * out,
)


@divide.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The partial derivatives are `1 / y` and `-x / y**2`. The square is not formed: it may overflow."""
    quotient = g / conjugate(y)
    return quotient, -quotient * conjugate(x / y)


def _with_zero_check(ufunc: np.ufunc) -> Callable[[Array, Array], Array]:
    def kernel(x: Array, y: Array) -> Array:
        if y.dtype.kind in "iu" and x.size and not y.all():
            raise DIVISION_BY_ZERO.error()
        return ufunc(x, y)

    return kernel


floor_divide = elementwise(
    "floor_divide",
    2,
    _with_zero_check(np.floor_divide),
    lambda m, x, y: m.divmod(x, y)[0],
    input_kinds=REAL,
    gradient=zero_gradient,
)
remainder = elementwise(
    "remainder",
    2,
    _with_zero_check(np.remainder),
    lambda m, x, y: m.divmod(x, y)[1],
    input_kinds=REAL,
    gradient=lambda g, out, x, y: (g, -g * (x // y)),
)


sign = elementwise(
    "sign",
    1,
    np.sign,
    lambda m, x: m.where(
        x > 0, m.like(x, 1), m.where(x < 0, m.like(x, -1), m.where(x == 0, m.like(x, 0), x))
    ),
    input_kinds=REAL,
    gradient=zero_gradient,
)


@primitive(array_kernel=np.abs, scalar_form=lambda m, x: m.abs(x), widens=True)
def abs(x: Tensor) -> TensorType:
    return TensorType(x.dims, x.dtype.real)


@abs.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """`g * sign(x)`, where the sign of a complex number is `x / abs(x)`. It is 0 at 0."""
    return g * (x / where(out == 0, 1, out) if x.dtype.kind is Kind.COMPLEX else sign(x))


def _extremum_gradients(g: Tensor, first_wins: Tensor, second_wins: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients of an extremum. A tie gives each operand half, and a NaN gives both nothing."""
    g = where(first_wins & second_wins, g * 0.5, g)
    return where(first_wins, g, 0), where(second_wins, g, 0)


maximum = elementwise(
    "maximum",
    2,
    np.maximum,
    lambda m, x, y: m.maximum(x, y),
    input_kinds=ORDERED,
    gradient=lambda g, out, x, y: _extremum_gradients(g, x >= y, x <= y),
)
minimum = elementwise(
    "minimum",
    2,
    np.minimum,
    lambda m, x, y: m.minimum(x, y),
    input_kinds=ORDERED,
    gradient=lambda g, out, x, y: _extremum_gradients(g, x <= y, x >= y),
)


@composite()
def fmax(x: Tensor, y: Tensor) -> Tensor:
    """The maximum, which ignores a NaN unless both operands are NaN."""
    return where((x >= y) | (y != y), x, y)


@composite()
def fmin(x: Tensor, y: Tensor) -> Tensor:
    """The minimum, which ignores a NaN unless both operands are NaN."""
    return where((x <= y) | (y != y), x, y)


@composite()
def heaviside(x: Tensor, y: Tensor) -> Tensor:
    """0 where `x < 0`, `y` where `x == 0`, and 1 where `x > 0`."""
    return where(x == 0, y, where(x < 0, 0, sign(x)))


gcd = elementwise("gcd", 2, np.gcd, None, internal=True, input_kinds=INTEGER)
lcm = elementwise("lcm", 2, np.lcm, None, internal=True, input_kinds=INTEGER)


@composite(widens=True)
def square(x: Tensor) -> Tensor:
    return x * x


@composite(widens=True)
def reciprocal(x: Tensor) -> Tensor:
    return 1 / x


def lift_floats(*args: Any) -> tuple[Any, ...] | None:
    """For a lifting rule: the arguments with Python's floats as 0-D tensors of the first tensor's dtype.

    None if there is no float, or that tensor is neither float32 nor float64.
    """
    for x in args if float in map(type, args) else ():
        if isinstance(x, Tensor):
            if x._data.dtype.char not in "fd":
                break
            return tuple([number_beside(arg, x) if type(arg) is float else arg for arg in args])
    return None


@composite(widens=True)
def scale(x: Tensor, scale: Operand = 1.0, bias: Operand = 0.0, bias_after_scale: bool = True) -> Tensor:
    """`x * scale + bias` in the dtype of `x`. As in Paddle, for integers both lose their fractions first."""

    def converted(number: Any) -> Any:
        if x.dtype.is_inexact:
            return number
        if isinstance(number, Tensor):
            return as_type(number, x.dtype)
        return int(number) if isinstance(number, float | np.floating) else number

    factor = converted(reshape(scale, ()) if isinstance(scale, Tensor) else scale)
    if isinstance(bias, Number) and not bias:
        return as_type(x * factor, x.dtype)
    shift = converted(bias)
    return as_type(x * factor + shift if bias_after_scale else (x + shift) * factor, x.dtype)


@scale.lifting
def _(x: Tensor, factor: Operand, bias: Operand, bias_after_scale: bool) -> tuple[Any, ...] | None:
    return lift_floats(x, factor, 0 if isinstance(bias, Number) and not bias else bias, bias_after_scale)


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
    return None if is_refused else lift_floats(x, min, max)


def truncate_for_integers(x: object, number: Any) -> Any:
    """`number` without its fraction if `x` is int32 or int64, as Paddle converts it to that dtype."""
    is_float = isinstance(number, float | np.floating) and math.isfinite(number)
    return int(number) if is_float and isinstance(x, Tensor) and x.dtype in TRUNCATING else number


@composite(widens=True)
def lerp(x: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    """`x + weight * (y - x)`, measured from the nearer end so that both ends are exact."""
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
