"""Arithmetic. What Paddle keeps in its module of this name is also found here."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from paddle._arguments import SizeLike, as_dims, require_tensor
from paddle._keywords import also_named
from paddle.tensor._elementwise import binary, in_widest_float, unary, with_truncated_number, without_gradient
from paddle.tensor.combinatorics import *  # noqa: F403
from paddle.tensor.cumulative import *  # noqa: F403
from paddle.tensor.floating_point import *  # noqa: F403
from paddle.tensor.inplace import in_place_form, into, overwrite
from paddle.tensor.linalg import inverse  # noqa: F401
from paddle.tensor.logic import (  # noqa: F401
    bitwise_left_shift,
    bitwise_left_shift_,
    bitwise_right_shift,
    bitwise_right_shift_,
)
from paddle.tensor.ops import *  # noqa: F403
from paddle.tensor.products import *  # noqa: F403
from paddle.tensor.reduction import *  # noqa: F403
from paddle.tensor.size import user_size
from paddle.tensor.special_functions import *  # noqa: F403
from paddlewheel.ir.dims import UNKNOWN, broadcast, product
from paddlewheel.ir.dtypes import DType, Kind, Number
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import as_tensors
from paddlewheel.ops.math import arithmetic, complex_numbers, powers, rounding, transcendental
from paddlewheel.ops.nn import activation
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.mutation import in_place
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "add",
    "add_",
    "add_n",
    "angle",
    "atan2",
    "broadcast_shape",
    "broadcast_shapes",
    "clamp",
    "clamp_",
    "clip",
    "clip_",
    "conj",
    "deg2rad",
    "div",
    "div_",
    "divide",
    "divide_",
    "floor_divide",
    "floor_divide_",
    "floor_mod",
    "floor_mod_",
    "fmax",
    "fmin",
    "frac",
    "frac_",
    "gcd",
    "gcd_",
    "heaviside",
    "hypot",
    "hypot_",
    "increment",
    "lcm",
    "lcm_",
    "lerp",
    "lerp_",
    "log",
    "log1p",
    "log1p_",
    "log2",
    "log2_",
    "log10",
    "log10_",
    "log_",
    "logaddexp",
    "logit",
    "logit_",
    "maximum",
    "minimum",
    "mod",
    "mod_",
    "mul",
    "mul_",
    "multiply",
    "multiply_",
    "neg",
    "neg_",
    "negative",
    "positive",
    "pow",
    "pow_",
    "rad2deg",
    "remainder",
    "remainder_",
    "scale",
    "scale_",
    "sgn",
    "sign",
    "sinc",
    "sinc_",
    "stanh",
    "sub",
    "sub_",
    "subtract",
    "subtract_",
    "tanh",
    "tanh_",
    "true_divide",
    "trunc",
    "trunc_",
]

_unary, _binary = partial(unary, module=__name__), partial(binary, module=__name__)
_promoting = partial(_binary, prepare=in_widest_float)


def _as_coordinates(x: Tensor, y: Operand) -> Sequence[Operand]:
    """Paddle finds the angle of two integers in float64."""
    if isinstance(x, Tensor) and isinstance(y, Tensor) and x.dtype.kind is y.dtype.kind is Kind.INTEGER:
        return as_type(x, DType.FLOAT64), as_type(y, DType.FLOAT64)
    return in_widest_float(x, y)


conj = _unary(complex_numbers.conj, "The complex conjugate.")
log = _unary(transcendental.log, "The natural logarithm.")
log10 = _unary(transcendental.log10, "The logarithm to base 10.")
log1p = _unary(transcendental.log1p, "`log(1 + x)`, accurate near zero.")
log2 = _unary(transcendental.log2, "The logarithm to base 2.")
negative = _unary(arithmetic.negative, "`-x`.")
sgn = _unary(complex_numbers.sgn, "-1, 0 or 1; of a complex number, `x / abs(x)`.")
sinc = _unary(transcendental.sinc, "`sin(pi * x) / (pi * x)`, and 1 at 0.")
tanh = _unary(transcendental.tanh, "The hyperbolic tangent.")

atan2 = _binary(
    transcendental.atan2,
    "The angle of the point whose ordinate is `x` and abscissa is `y`.",
    prepare=_as_coordinates,
)
floor_divide = _promoting(arithmetic.floor_divide, "`x // y`: the quotient, rounded down.")
fmax = _promoting(arithmetic.fmax, "The larger of each pair; beside a NaN, the other one.")
fmin = _promoting(arithmetic.fmin, "The smaller of each pair; beside a NaN, the other one.")
gcd = _binary(arithmetic.gcd, "The greatest common divisor.")
heaviside = _binary(arithmetic.heaviside, "0 where `x` is negative, 1 where it is positive, and `y` at 0.")
hypot = _binary(transcendental.hypot, "`sqrt(x * x + y * y)`, without overflow.")
lcm = _binary(arithmetic.lcm, "The least common multiple.")
logaddexp = _promoting(transcendental.logaddexp, "`log(exp(x) + exp(y))`, without overflow.")
maximum = _promoting(arithmetic.maximum, "The larger of each pair; NaN if either is.")
minimum = _promoting(arithmetic.minimum, "The smaller of each pair; NaN if either is.")
multiply = mul = _binary(arithmetic.multiply, "`x * y`.")
remainder = mod = floor_mod = _binary(
    arithmetic.remainder, "`x % y`, which has the sign of `y`.", prepare=with_truncated_number
)


@also_named(input="x", other="y")
def add(
    x: Tensor, y: Operand, name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None
) -> Tensor:
    """`x + alpha * y`."""
    return into(out, arithmetic.add(x, y if alpha == 1 else arithmetic.multiply(y, alpha)))


@also_named(input="x", other="y")
def subtract(
    x: Tensor, y: Operand, name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None
) -> Tensor:
    """`x - alpha * y`."""
    return into(out, arithmetic.subtract(x, y if alpha == 1 else arithmetic.multiply(y, alpha)))


@also_named(input="x", other="y")
def divide(
    x: Tensor,
    y: Operand,
    name: str | None = None,
    *,
    rounding_mode: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """`x / y`; with a `rounding_mode`, rounded down ("floor") or toward zero ("trunc")."""
    if rounding_mode is None:
        return into(out, arithmetic.divide(x, y))
    require_choice(rounding_mode, ("floor", "trunc"), "rounding_mode")
    if rounding_mode == "floor":
        return into(out, arithmetic.floor_divide(x, y))
    return into(out, rounding.trunc_divide(*as_tensors(x, y)))


def true_divide(input: Tensor, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """`input / other`."""
    return into(out, arithmetic.divide(input, other))


@also_named(input="x", exponent="y")
def pow(x: Tensor, y: Operand, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`x ** y`, except that integers stay integers: a number in the exponent loses its fraction."""
    return into(out, powers.power(*with_truncated_number(x, y)))


@also_named(input="x")
def sign(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The same as `sgn`."""
    return into(out, complex_numbers.sgn(x))


def neg(x: Tensor, name: str | None = None) -> Tensor:
    """`-x`."""
    return arithmetic.negative(x)


def positive(x: Tensor, name: str | None = None) -> Tensor:
    """`+x`: the tensor itself."""
    require_tensor("positive", x)
    if x.dtype is DType.BOOL:
        raise InvalidType("a bool tensor has no sign", "positive")
    return x


@also_named(input="x")
def frac(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The fractional part, which has the sign of `x`."""
    require_tensor("frac", x)
    return into(out, x - rounding.trunc(x))


def trunc(input: Tensor, name: str | None = None) -> Tensor:
    """Round toward zero."""
    return rounding.trunc(input)


_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": activation.relu,
    "sigmoid": transcendental.sigmoid,
    "softmax": activation.softmax,
    "tanh": transcendental.tanh,
}


def scale(
    x: Tensor,
    scale: Operand = 1.0,
    bias: Operand = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`x * scale + bias`, or `(x + bias) * scale`, in the dtype of `x`; then the activation `act`.

    For integers, `scale` and `bias` lose their fractions first. They take no gradient.
    """
    scaled = arithmetic.scale(x, without_gradient(scale), without_gradient(bias), bias_after_scale)
    if act is None:
        return scaled
    require_choice(act, tuple(_ACTIVATIONS), "act")
    return _ACTIVATIONS[act](scaled)


@also_named(input="x")
def clip(
    x: Tensor,
    min: Operand | None = None,
    max: Operand | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Limit each element to the range from `min` to `max`."""
    return into(out, arithmetic.clip(x, _bound(min), _bound(max)))


def _bound(bound: Operand | None) -> Operand | None:
    """A tensor of one element is a number, whatever its rank, and takes no gradient."""
    return (
        reshape_to(without_gradient(bound), ())
        if isinstance(bound, Tensor) and product(bound.dims) == 1
        else bound
    )


def lerp(x: Tensor, y: Tensor, weight: Operand, name: str | None = None) -> Tensor:
    """`x + weight * (y - x)`. As in Paddle, `weight` takes no gradient."""
    weight = without_gradient(weight)
    start, end, share = as_tensors(*in_widest_float(x, y), weight)
    if share.dtype.is_narrow:  # a number takes part unrounded
        (share,) = as_tensors(weight)
    return arithmetic.lerp(start, end, share)


@also_named(input="x")
def logit(x: Tensor, eps: float | None = None, name: str | None = None) -> Tensor:
    """`log(x / (1 - x))`. With `eps`, `x` is first held between `eps` and `1 - eps`."""
    return transcendental.logit(x, eps or 0.0)


def stanh(x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159, name: str | None = None) -> Tensor:
    """`scale_b * tanh(scale_a * x)`."""
    return transcendental.stanh(x, scale_a, scale_b)


@also_named(input="x")
def deg2rad(x: Tensor, name: str | None = None) -> Tensor:
    """Degrees as radians."""
    return arithmetic.multiply(x, math.pi / 180)


@also_named(input="x")
def rad2deg(x: Tensor, name: str | None = None) -> Tensor:
    """Radians as degrees."""
    return arithmetic.multiply(x, 180 / math.pi)


def angle(x: Tensor, name: str | None = None) -> Tensor:
    """The angle to the positive real axis, in radians from -pi to pi."""
    return complex_numbers.angle(x)


def increment(x: Tensor, value: float = 1.0, name: str | None = None) -> Tensor:
    """Add `value` to a tensor of one element, in place."""
    return overwrite(x, arithmetic.increment(x.detach() if x.is_leaf else x, value))


def add_n(inputs: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape, or of one element each."""
    return arithmetic.add_n((inputs,) if isinstance(inputs, Tensor) else in_widest_float(*inputs))


def broadcast_shapes(*shapes: Tensor | Sequence[SizeLike]) -> list[int]:
    """The shape that all of `shapes` stretch to. -1 is an unknown size."""
    given = [tuple(UNKNOWN if size == -1 else size for size in as_dims(shape)) for shape in shapes]
    return list(map(user_size, broadcast((), *given)))


def broadcast_shape(x_shape: Tensor | Sequence[SizeLike], y_shape: Tensor | Sequence[SizeLike]) -> list[int]:
    """`broadcast_shapes` of two."""
    return broadcast_shapes(x_shape, y_shape)


def _clip_in_place(function: Callable[..., Tensor], x: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
    """Unlike other in-place forms, it keeps the dtype of `x`."""
    return in_place(lambda *given, **named: as_type(function(*given, **named), x.dtype), x, *args, **kwargs)


clamp, div, sub = clip, divide, subtract

add_ = in_place_form(add, op=arithmetic.add)
clip_ = clamp_ = in_place_form(clip, _clip_in_place)
divide_ = div_ = in_place_form(divide, op=arithmetic.divide)
floor_divide_ = in_place_form(floor_divide)
frac_ = in_place_form(frac)
gcd_ = in_place_form(gcd)
hypot_ = in_place_form(hypot)
lcm_ = in_place_form(lcm)
lerp_ = in_place_form(lerp)
log10_ = in_place_form(log10)
log1p_ = in_place_form(log1p)
log2_ = in_place_form(log2)
log_ = in_place_form(log)
logit_ = in_place_form(logit)
multiply_ = mul_ = in_place_form(multiply, op=arithmetic.multiply)
neg_ = in_place_form(neg)
pow_ = in_place_form(pow)
remainder_ = mod_ = floor_mod_ = in_place_form(remainder)
scale_ = in_place_form(scale)
sinc_ = in_place_form(sinc)
subtract_ = sub_ = in_place_form(subtract, op=arithmetic.subtract)
tanh_ = in_place_form(tanh)
trunc_ = in_place_form(trunc)
