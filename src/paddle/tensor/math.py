"""Arithmetic. Reductions and the functions of `paddle.tensor.ops` are also found here."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from paddle._keywords import also_named
from paddle.tensor._elementwise import binary, unary
from paddle.tensor.inplace import in_place_form, into
from paddle.tensor.ops import *  # noqa: F403
from paddle.tensor.reduction import *  # noqa: F403
from paddlewheel.core.dims import product
from paddlewheel.core.dtypes import Number
from paddlewheel.core.tensor import Operand, Tensor
from paddlewheel.core.views import in_place
from paddlewheel.ops import arithmetic, complex_numbers, logic, products, table, transcendental
from paddlewheel.ops.elementwise import as_tensors
from paddlewheel.ops.matmul import matmul
from paddlewheel.ops.rules import common_dtype, require_choice
from paddlewheel.ops.views import regroup

__all__ = [
    "add",
    "add_",
    "add_n",
    "addmm",
    "addmm_",
    "angle",
    "atan2",
    "clip",
    "clip_",
    "conj",
    "divide",
    "divide_",
    "floor_divide",
    "floor_divide_",
    "floor_mod",
    "floor_mod_",
    "increment",
    "isfinite",
    "isinf",
    "isnan",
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
    "maximum",
    "minimum",
    "mm",
    "mod",
    "mod_",
    "multiply",
    "multiply_",
    "neg",
    "neg_",
    "negative",
    "outer",
    "pow",
    "pow_",
    "remainder",
    "remainder_",
    "scale",
    "scale_",
    "sign",
    "subtract",
    "subtract_",
    "tanh",
    "tanh_",
    "trunc",
    "trunc_",
]

_unary, _binary = partial(unary, module=__name__), partial(binary, module=__name__)

conj = _unary(complex_numbers.conj, "The complex conjugate.")
isfinite = _unary(logic.isfinite, "Whether each element is neither infinite nor NaN.")
isinf = _unary(logic.isinf, "Whether each element is infinite.")
isnan = _unary(logic.isnan, "Whether each element is NaN.")
log = _unary(transcendental.log, "The natural logarithm.")
log10 = _unary(transcendental.log10, "The logarithm to base 10.")
log1p = _unary(transcendental.log1p, "`log(1 + x)`, accurate near zero.")
log2 = _unary(transcendental.log2, "The logarithm to base 2.")
negative = _unary(arithmetic.negative, "`-x`.")
sign = _unary(arithmetic.sign, "-1, 0 or 1.")
tanh = _unary(transcendental.tanh, "The hyperbolic tangent.")

atan2 = _binary(transcendental.atan2, "The angle of the point whose ordinate is `x` and abscissa is `y`.")
floor_divide = _binary(arithmetic.floor_divide, "`x // y`: the quotient, rounded down.")
maximum = _binary(arithmetic.maximum, "The larger of each pair; NaN if either is.")
minimum = _binary(arithmetic.minimum, "The smaller of each pair; NaN if either is.")
multiply = _binary(arithmetic.multiply, "`x * y`.")
remainder = mod = floor_mod = _binary(arithmetic.remainder, "`x % y`, which has the sign of `y`.")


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
    if common_dtype(as_tensors(x, y)).is_inexact:
        return into(out, arithmetic.trunc(arithmetic.divide(x, y)))
    x, y = as_tensors(x, y)
    return into(out, x // y + ((x % y != 0) & ((x < 0) != (y < 0))))


@also_named(input="x", exponent="y")
def pow(x: Tensor, y: Operand, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """`x ** y`."""
    return into(out, arithmetic.power(x, y))


def neg(x: Tensor, name: str | None = None) -> Tensor:
    """`-x`."""
    return arithmetic.negative(x)


def trunc(input: Tensor, name: str | None = None) -> Tensor:
    """Round toward zero."""
    return arithmetic.trunc(input)


def scale(
    x: Tensor,
    scale: Operand = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`x * scale + bias`, or `(x + bias) * scale`, in the dtype of `x`; then the activation `act`."""
    scaled = arithmetic.scale(x, scale, bias, bias_after_scale)
    if act is None:
        return scaled
    require_choice(act, ("relu", "sigmoid", "softmax", "tanh"), "act")
    return table()[act](scaled)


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
    """A tensor of one element is a number, whatever its rank."""
    return regroup(bound, ()) if isinstance(bound, Tensor) and product(bound.dims) == 1 else bound


def lerp(x: Tensor, y: Tensor, weight: Operand, name: str | None = None) -> Tensor:
    """`x + weight * (y - x)`."""
    start, end, share = as_tensors(x, y, weight)
    if share.dtype.is_narrow:  # a number takes part unrounded
        (share,) = as_tensors(weight)
    return arithmetic.lerp(start, end, share)


def angle(x: Tensor, name: str | None = None) -> Tensor:
    """The angle to the positive real axis, in radians from -pi to pi."""
    return complex_numbers.angle(x)


def increment(x: Tensor, value: float = 1.0, name: str | None = None) -> Tensor:
    """Add `value` to a tensor of one element, in place."""
    return in_place(arithmetic.increment, x, value)


def add_n(inputs: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape."""
    return arithmetic.add_n((inputs,) if isinstance(inputs, Tensor) else inputs)


def addmm(
    input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0, name: str | None = None
) -> Tensor:
    """`beta * input + alpha * (x @ y)`."""
    return products.addmm(input, x, y, beta, alpha)


def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    """`input @ mat2`."""
    return matmul(input, mat2)


@also_named(input="x", vec2="y")
def outer(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The product of each element of `x` with each of `y`, as a matrix."""
    return into(out, products.outer(x, y))


add_ = in_place_form(add)
addmm_ = in_place_form(addmm)
clip_ = in_place_form(clip)
divide_ = in_place_form(divide)
floor_divide_ = in_place_form(floor_divide)
lerp_ = in_place_form(lerp)
log10_ = in_place_form(log10)
log1p_ = in_place_form(log1p)
log2_ = in_place_form(log2)
log_ = in_place_form(log)
multiply_ = in_place_form(multiply)
neg_ = in_place_form(neg)
pow_ = in_place_form(pow)
remainder_ = mod_ = floor_mod_ = in_place_form(remainder)
scale_ = in_place_form(scale)
subtract_ = in_place_form(subtract)
tanh_ = in_place_form(tanh)
trunc_ = in_place_form(trunc)
