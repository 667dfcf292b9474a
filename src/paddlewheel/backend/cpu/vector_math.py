"""Transcendental functions on vectors, to within a few units in the last place, with IEEE special cases."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from paddlewheel.backend.common.builder import FLOAT32, FLOAT64, INT32, INT64
from paddlewheel.backend.cpu.values import Element, type_name
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.math.polynomials import estrin, interpolant


class _Format(NamedTuple):
    integer: DType
    mantissa_bits: int
    bias: int
    exp_terms: int
    log_terms: int


_FORMATS = {FLOAT32: _Format(INT32, 23, 127, 7, 4), FLOAT64: _Format(INT64, 52, 1023, 13, 10)}

# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2_HIGH, _LN2_LOW = 355 / 512, -2.1219444005469058277e-4
_PI_HIGH, _PI_LOW = 421657428 / 2**27, 1.984187159361081e-09  # likewise
_LARGEST_ANGLE = 2**20


def _multiply_add(x: Element, y: object, z: object) -> Element:
    return x.builder.intrinsic("fmuladd", x, y, z)


def _horner(x: Element, coefficients: Sequence[float]) -> Element:
    """A polynomial by Horner's rule. The coefficients start with the lowest power."""
    total = x.builder.constant(coefficients[-1], x.dtype, x.lanes)
    for coefficient in reversed(coefficients[:-1]):
        total = _multiply_add(total, x, coefficient)
    return total


_estrin = partial(estrin, multiply_add=_multiply_add)


def _clamp(x: Element, low: float, high: float) -> Element:
    x = x.builder.where(x < low, low, x)  # NaN passes both
    return x.builder.where(x > high, high, x)


def _power_of_two(exponent: Element, dtype: DType) -> Element:
    return ((exponent + _FORMATS[dtype].bias) << _FORMATS[dtype].mantissa_bits).bitcast(dtype)


def _reduce_exponential(x: Element) -> tuple[Element, Element]:
    """`n` and `q` such that exp(x) = 2**n * (1 + q)."""
    form = _FORMATS[x.dtype]
    rounder = x.builder.constant(
        1.5 * 2**form.mantissa_bits, x.dtype, x.lanes
    )  # adding it leaves no fraction
    shifted = _multiply_add(x, 1 / math.log(2), rounder)
    whole = shifted - rounder
    reduced = _multiply_add(whole, -_LN2_LOW, _multiply_add(whole, -_LN2_HIGH, x))
    series = _horner(reduced, [1 / math.factorial(power) for power in range(2, form.exp_terms + 1)])
    return shifted.bitcast(form.integer) - rounder.bitcast(form.integer), _multiply_add(
        reduced * reduced, series, reduced
    )


def exp(x: Element) -> Element:
    form = _FORMATS[x.dtype]
    limits = -(form.bias + form.mantissa_bits + 1) * math.log(2), (form.bias + 1.25) * math.log(2)
    exponent, fraction = _reduce_exponential(_clamp(x, *limits))
    half = exponent >> 1  # in two factors, so that subnormal and infinite results come out right
    return (fraction + 1) * _power_of_two(half, x.dtype) * _power_of_two(exponent - half, x.dtype)


def expm1(x: Element) -> Element:
    builder = x.builder
    exponent, fraction = _reduce_exponential(_clamp(x, -40, (_FORMATS[x.dtype].bias + 1.25) * math.log(2)))
    half = _power_of_two(exponent - 1, x.dtype)
    return builder.where(
        builder.intrinsic("fabs", x) < 1e-20, x, _multiply_add(half, fraction, half - 0.5) * 2
    )


def _binary_exponential(x: Element, y: object) -> tuple[Element, Element]:
    """`s` and `q` such that 2**(x * y) = s * (1 + q), for a product that leaves `s` a normal number."""
    form = _FORMATS[x.dtype]
    rounder = 1.5 * 2**form.mantissa_bits + form.bias  # adding it leaves the biased exponent in the last bits
    shifted = _multiply_add(x, y, rounder)
    reduced = _multiply_add(x, y, rounder - shifted)
    first, *others = (math.log(2) ** power / math.factorial(power) for power in range(1, form.exp_terms + 1))
    fraction = _multiply_add(reduced * reduced, _estrin(reduced, others), reduced * first)
    return (shifted.bitcast(form.integer) << form.mantissa_bits).bitcast(x.dtype), fraction


def tanh(x: Element) -> Element:
    builder = x.builder
    size = builder.intrinsic("fabs", x)
    scale, fraction = _binary_exponential(builder.where(size > 20, 20, size), 2 / math.log(2))
    ratio = _multiply_add(scale, fraction, scale - 1) / _multiply_add(scale, fraction, scale + 1)
    return builder.intrinsic("copysign", ratio, x)


def log(x: Element) -> Element:
    """With x = 2**n * m and m near 1, log(m) = 2 atanh((m - 1) / (m + 1))."""
    builder, form = x.builder, _FORMATS[x.dtype]
    subnormal = x < 2.0 ** (1 - form.bias)
    bits = builder.where(subnormal, x * 2.0**form.mantissa_bits, x).bitcast(form.integer)
    exponent = (bits - builder.constant(math.sqrt(0.5), x.dtype).bitcast(form.integer)) >> form.mantissa_bits
    excess = (bits - (exponent << form.mantissa_bits)).bitcast(x.dtype) - 1
    whole = builder.where(subnormal, exponent - form.mantissa_bits, exponent).convert("sitofp", x.dtype)
    ratio = excess / (excess + 2)
    square = ratio * ratio
    series = square * _horner(square, [2 / (2 * term + 3) for term in range(form.log_terms)])
    near_one = _multiply_add(ratio, series - excess, excess)
    result = _multiply_add(whole, _LN2_HIGH, _multiply_add(whole, _LN2_LOW, near_one))
    special = builder.where(x == 0, -math.inf, builder.where(x < 0, math.nan, x))
    return builder.where((x > 0) & (x < math.inf), result, special)


def log1p(x: Element) -> Element:
    builder, rounded = x.builder, x + 1
    lost = builder.where((rounded > 0) & (rounded < math.inf), (x - (rounded - 1)) / rounded, 0)
    return builder.where(rounded == 1, x, log(rounded) + lost)


@cache
def _erf_exponent() -> list[float]:
    """The polynomial `p` with erfc(x) = 2**(x * p(x)), fitted for the least relative error in erf."""
    x = 2 + 2 * np.polynomial.chebyshev.chebpts1(200)
    erfc = np.vectorize(math.erfc)(x)
    fit = np.polynomial.Polynomial.fit(x, np.log2(erfc) / x, 9, w=x * erfc / (1 - erfc) + 1e-4)
    return list(fit.convert().coef)


def erf(x: Element) -> Element:
    if x.dtype is not FLOAT32:
        return from_c_library("erf", x)
    builder = x.builder
    size = builder.intrinsic("fabs", x)
    size = builder.where(size > 4, 4, size)
    scale, fraction = _binary_exponential(size, _horner(size, _erf_exponent()))
    return builder.intrinsic("copysign", _multiply_add(scale, fraction, scale - 1), x)


def from_c_library(name: str, *operands: Element) -> Element:
    """One call per lane: slow, but exact, and it keeps a fused loop whole."""
    builder = operands[0].builder
    aligned = builder.align(*operands)
    result, scalar = aligned[0], type_name(aligned[0].dtype)
    for number in range(result.lanes):
        lanes = (builder.lane(operand, number).typed for operand in aligned)
        value = builder.call(name + "f" * (result.dtype is FLOAT32), scalar, *lanes)
        if result.lanes == 1:
            return Element(builder, value, result.dtype)
        result = result.derive(f"insertelement {result.typed}, {scalar} {value}, i32 {number}")
    return result


def _sine(x: Element, quarter_turns: int) -> Element:
    """sin(x + quarter_turns * pi / 2), to float32's precision for arguments below `_LARGEST_ANGLE`."""
    shifted = _multiply_add(x, 1 / math.pi, quarter_turns / 2) + 1.5 * 2**52
    half_turns = shifted - 1.5 * 2**52 - quarter_turns / 2
    reduced = _multiply_add(half_turns, -_PI_LOW, _multiply_add(half_turns, -_PI_HIGH, x))
    series = _horner(reduced * reduced, [(-1) ** term / math.factorial(2 * term + 1) for term in range(7)])
    sine = ((reduced * series).bitcast(INT64) ^ (shifted.bitcast(INT64) << 63)).bitcast(FLOAT64)
    return sine if quarter_turns else x.builder.where(x == 0, x, sine)


def _power(x: Element, y: Element) -> Element:
    builder = x.builder
    size, is_whole = builder.intrinsic("fabs", x), builder.intrinsic("trunc", y) == y
    result = builder.where((y == 0) | ((size == 1) & ((x == 1) | (y == y))), 1, exp(y * log(size)))
    is_odd = is_whole & (builder.intrinsic("trunc", y * 0.5) != y * 0.5)
    result = builder.where(is_odd, builder.intrinsic("copysign", result, x), result)
    return builder.where((x < 0) & (x > -math.inf) & ~is_whole, math.nan, result)


def _arctangent_ratio(square: Array) -> Array:
    return np.arctan(np.sqrt(square)) / np.sqrt(square)


def _angle(y: Element, x: Element) -> Element:
    """atan2(y, x) to float32's precision, from the angle to the nearer axis."""
    builder = x.builder
    rise, run = builder.intrinsic("fabs", y), builder.intrinsic("fabs", x)
    is_steep = rise > run
    slope = builder.where(is_steep, run, rise) / builder.where(is_steep, rise, run)
    slope = builder.where(rise == run, builder.where(y == 0, rise, 1), slope)  # two zeros or two infinities
    angle = slope * _estrin(slope * slope, interpolant(_arctangent_ratio, 0, 1, 13))
    angle = builder.where(is_steep, math.pi / 2 - angle, angle)
    return builder.intrinsic("copysign", builder.where(x.bitcast(INT64) < 0, math.pi - angle, angle), y)


def _other_side(x: Element) -> Element:
    """Of a right triangle whose hypotenuse is 1."""
    return x.builder.intrinsic("sqrt", 1 - x * x)


_INSTRUCTIONS = ("sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint")
_VECTORISED: dict[str, Callable[..., Element]] = {f.__name__: f for f in (exp, expm1, tanh, log, log1p, erf)}
_VECTORISED["fma"] = _multiply_add

# Formulas whose rounding errors vanish when float64 stands in for float32. So log10(1000) is 3 exactly.
_WIDENED: dict[str, Callable[..., Element]] = {
    "log2": lambda x: log(x) * (1 / math.log(2)),
    "log10": lambda x: log(x) * (1 / math.log(10)),
    "pow": _power,
    "sin": lambda x: _sine(x, 0),
    "cos": lambda x: _sine(x, 1),
    "atan2": _angle,
    "atan": lambda x: _angle(x, x.builder.constant(1, x.dtype, x.lanes)),
    "asin": lambda x: _angle(x, _other_side(x)),
    "acos": lambda x: _angle(_other_side(x), x),
    "sinh": lambda x: (expm1(x) - expm1(-x)) * 0.5,
    "cosh": lambda x: (exp(x) + exp(-x)) * 0.5,
    "atanh": lambda x: log1p((x + x) / (1 - x)) * 0.5,
}


def function(name: str, *operands: Element) -> Element:
    """The function that has this name in the C library."""
    if name in _VECTORISED:
        return _VECTORISED[name](*operands)
    builder, x = operands[0].builder, operands[0]
    if name in _INSTRUCTIONS:
        return builder.intrinsic(name, *operands)
    if name not in _WIDENED or x.dtype is not FLOAT32:
        return from_c_library(name, *operands)
    wide = (each.convert("fpext", FLOAT64) for each in builder.align(*operands))
    result = builder.variable(_WIDENED[name](*wide).convert("fptrunc", FLOAT32))
    if name in ("sin", "cos"):
        with builder.when(builder.any(builder.intrinsic("fabs", x) > _LARGEST_ANGLE)):
            result.value = from_c_library(name, x)
    return result.value
