"""The parts of a float (sign, mantissa and exponent), its neighbours, and the values that are not finite."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from paddle._arguments import require_tensor
from paddle._keywords import also_named
from paddle.tensor._elementwise import binary, in_widest_float, unary, without_gradient
from paddle.tensor.inplace import in_place_form
from paddlewheel.ir.dtypes import Kind
from paddlewheel.ops.casting import as_precise, to_common_dtype
from paddlewheel.ops.elementwise import as_tensors
from paddlewheel.ops.math import complex_numbers, logic
from paddlewheel.ops.math import floating_point as ops
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "copysign",
    "copysign_",
    "frexp",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "isreal",
    "ldexp",
    "ldexp_",
    "nan_to_num",
    "nan_to_num_",
    "nextafter",
    "signbit",
]

_unary, _binary = partial(unary, module=__name__), partial(binary, module=__name__)


def _as_common_floats(x: Tensor, y: Operand) -> Sequence[Operand]:
    are_floats = all(isinstance(each, Tensor) and each.dtype.kind is Kind.FLOAT for each in (x, y))
    return to_common_dtype(*as_tensors(x, y)) if are_floats else (x, y)


def _as_precise_floats(x: Tensor, y: Operand) -> Sequence[Operand]:
    require_tensor("ldexp", x)
    return in_widest_float(as_precise(x), y)


isfinite = _unary(logic.isfinite, "Whether each element is neither infinite nor NaN.")
isinf = _unary(logic.isinf, "Whether each element is infinite.")
isnan = _unary(logic.isnan, "Whether each element is NaN.")
signbit = _unary(ops.signbit, "Whether the sign is negative, as it is for -0.0.")

copysign = _binary(ops.copysign, "The magnitude of `x` with the sign of `y`.", prepare=_as_common_floats)
ldexp = _binary(ops.ldexp, "`x * 2 ** y`, in at least float32.", prepare=_as_precise_floats)
nextafter = _binary(
    ops.nextafter,
    "The float next to `x` in the direction of `y`.",
    prepare=lambda x, y: in_widest_float(without_gradient(x), without_gradient(y)),
)


def isposinf(x: Tensor, name: str | None = None) -> Tensor:
    """Whether each element is positive infinity."""
    require_tensor("isposinf", x)
    return logic.isinf(x) & (x > 0)


def isneginf(x: Tensor, name: str | None = None) -> Tensor:
    """Whether each element is negative infinity."""
    require_tensor("isneginf", x)
    return logic.isinf(x) & (x < 0)


def isreal(x: Tensor, name: str | None = None) -> Tensor:
    """Whether each element's imaginary part is zero."""
    return complex_numbers.imag(x) == 0


def frexp(x: Tensor, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A mantissa of magnitude from 0.5 up to 1, and the power of 2 that scales it to `x`. Both are floats."""
    require_tensor("frexp", x)
    exponent = ops.binary_exponent(x)
    return ops.ldexp(x, -exponent), exponent


@also_named(input="x")
def nan_to_num(
    x: Tensor,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    name: str | None = None,
) -> Tensor:
    """Replace NaN and the infinities, by default with 0 and with the dtype's extremes."""
    return ops.nan_to_num(x, nan, posinf, neginf)


copysign_ = in_place_form(copysign)
ldexp_ = in_place_form(ldexp)
nan_to_num_ = in_place_form(nan_to_num)
