"""Functions of one element."""

from __future__ import annotations

from functools import partial

from paddle._arguments import as_axis
from paddle._keywords import also_named
from paddle.tensor._elementwise import unary
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ops.math import arithmetic, rounding, transcendental
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "abs",
    "abs_",
    "acos",
    "acos_",
    "acosh",
    "acosh_",
    "asin",
    "asin_",
    "asinh",
    "asinh_",
    "atan",
    "atan_",
    "atanh",
    "atanh_",
    "ceil",
    "ceil_",
    "cos",
    "cos_",
    "cosh",
    "cosh_",
    "erf",
    "erf_",
    "exp",
    "exp_",
    "expm1",
    "expm1_",
    "floor",
    "floor_",
    "reciprocal",
    "reciprocal_",
    "round",
    "round_",
    "rsqrt",
    "rsqrt_",
    "sigmoid",
    "sigmoid_",
    "sin",
    "sin_",
    "sinh",
    "sinh_",
    "sqrt",
    "sqrt_",
    "square",
    "square_",
    "tan",
    "tan_",
]

_unary = partial(unary, module=__name__)

abs = _unary(arithmetic.abs, "The absolute value; of a complex number, its magnitude.")
ceil = _unary(rounding.ceil, "Round up.")
floor = _unary(rounding.floor, "Round down.")
reciprocal = _unary(arithmetic.reciprocal, "`1 / x`.")
rsqrt = _unary(arithmetic.rsqrt, "`1 / sqrt(x)`.")
sqrt = _unary(arithmetic.sqrt, "The square root.")
square = _unary(arithmetic.square, "`x * x`.")
exp = _unary(transcendental.exp, "`e ** x`.")
expm1 = _unary(transcendental.expm1, "`exp(x) - 1`, accurate near zero.")
sin = _unary(transcendental.sin, "The sine.")
cos = _unary(transcendental.cos, "The cosine.")
tan = _unary(transcendental.tan, "The tangent.")
asin = _unary(transcendental.asin, "The inverse sine.")
acos = _unary(transcendental.acos, "The inverse cosine.")
atan = _unary(transcendental.atan, "The inverse tangent.")
sinh = _unary(transcendental.sinh, "The hyperbolic sine.")
cosh = _unary(transcendental.cosh, "The hyperbolic cosine.")
asinh = _unary(transcendental.asinh, "The inverse hyperbolic sine.")
acosh = _unary(transcendental.acosh, "The inverse hyperbolic cosine.")
atanh = _unary(transcendental.atanh, "The inverse hyperbolic tangent.")
erf = _unary(transcendental.erf, "The error function.")
sigmoid = _unary(transcendental.sigmoid, "`1 / (1 + exp(-x))`.")


@also_named(input="x")
def round(x: Tensor, decimals: int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Round to `decimals` places; a tie goes to the even neighbour. Integers stay as they are."""
    return into(out, rounding.round(x, as_axis(decimals)))


abs_ = in_place_form(abs)
acos_ = in_place_form(acos)
acosh_ = in_place_form(acosh)
asin_ = in_place_form(asin)
asinh_ = in_place_form(asinh)
atan_ = in_place_form(atan)
atanh_ = in_place_form(atanh)
ceil_ = in_place_form(ceil)
cos_ = in_place_form(cos)
cosh_ = in_place_form(cosh)
erf_ = in_place_form(erf)
exp_ = in_place_form(exp)
expm1_ = in_place_form(expm1)
floor_ = in_place_form(floor)
reciprocal_ = in_place_form(reciprocal)
round_ = in_place_form(round)
rsqrt_ = in_place_form(rsqrt)
sigmoid_ = in_place_form(sigmoid)
sin_ = in_place_form(sin)
sinh_ = in_place_form(sinh)
sqrt_ = in_place_form(sqrt)
square_ = in_place_form(square)
tan_ = in_place_form(tan)
