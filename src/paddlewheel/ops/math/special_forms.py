"""Scalar forms of special functions, for float32 on any back end.

They compute in float64 to about nine digits, so the result is as good as rounded once. float64 itself is left
to the array kernels.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.math.polynomials import estrin, interpolant
from paddlewheel.ops.math.transcendental import from_scipy

Form = Callable[[Any, Any], Any]

_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)  # numbers 2, 4, 6 and so on
_SINE = [(-1) ** n * math.pi ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(10)]
_COSINE = [(-1) ** n * math.pi ** (2 * n) / math.factorial(2 * n) for n in range(10)]
_BESSEL_SCALE = 4.0


def _in_double(form: Form) -> Form:
    def widened(m: Any, x: Any) -> Any:
        if x.dtype is not DType.FLOAT32:
            raise NotImplementedError
        return m.cast(form(m, m.cast(x, DType.FLOAT64)), DType.FLOAT32)

    return widened


def _polynomial(m: Any, x: Any, coefficients: Sequence[float]) -> Any:
    return estrin(x, coefficients, partial(m.math, "fma"))


def _erfinv_ratio(root: Array) -> Array:
    """`erfinv(x) / x`, as a function of `sqrt(4 - log(1 - x * x)) - 3`, in which it is nearly a line."""
    x = np.sqrt(-np.expm1(4 - (root + 3) ** 2))
    return from_scipy("erfinv")(x) / x


@_in_double
def erfinv(m: Any, x: Any) -> Any:
    root = m.sqrt(4 - m.math("log", 1 - x * x)) - 3
    ratio = _polynomial(m, root, interpolant(_erfinv_ratio, -1, 1.47, 18))  # no float32 below 1 is further
    return x * m.where(m.abs(x) == 1, math.inf, ratio)


def _raised(m: Any, x: Any) -> tuple[Any, Any, Any]:
    """For positive `x`: a `z` of at least 8, where Stirling's series is accurate, and `gamma(z) / gamma(x)`.

    The third result is the derivative of the second.
    """
    is_small, pair = x < 8, x * (x + 7)  # the eight factors x, x + 1, ... pair up as `pair` plus a constant
    product = pair * _polynomial(m, pair, (720, 252, 28, 1))
    slope = (x + x + 7) * _polynomial(m, pair, (720, 504, 84, 4))
    return m.where(is_small, x + 8, x), m.where(is_small, product, 1), m.where(is_small, slope, 0)


def _fraction(m: Any, x: Any) -> Any:
    return x - m.round(x, "to_even")


def _sin_pi(m: Any, fraction: Any) -> Any:
    return fraction * _polynomial(m, fraction * fraction, _SINE)


@_in_double
def gammaln(m: Any, x: Any) -> Any:
    """By Stirling's series, and for negative `x` by `gamma(x) * gamma(1 - x) = pi / sin(pi * x)`."""
    z, product, _ = _raised(m, m.where(x < 0, 1 - x, x))
    inverse = 1 / z
    terms = [number / (2 * n * (2 * n - 1)) for n, number in enumerate(_BERNOULLI, 1)]
    series = inverse * _polynomial(m, inverse * inverse, terms) + math.log(2 * math.pi) / 2
    factor = m.where(x < 0, math.pi * product / m.abs(_sin_pi(m, _fraction(m, x))), product)
    out = (z - 0.5) * m.math("log", z) - z + series - m.math("log", factor)
    out = m.where((x == 1) | (x == 2), 0, m.where(x < 0, -out, out))
    return m.where(m.abs(x) == math.inf, x, out)


@_in_double
def digamma(m: Any, x: Any) -> Any:
    """The derivative of each step of `gammaln`."""
    z, product, slope = _raised(m, m.where(x < 0, 1 - x, x))
    inverse, fraction = 1 / z, _fraction(m, x)
    terms = [0.0, *(number / (2 * n) for n, number in enumerate(_BERNOULLI, 1))]
    out = m.math("log", z) - inverse * 0.5 - _polynomial(m, inverse * inverse, terms) - slope / product
    cotangent = _polynomial(m, fraction * fraction, _COSINE) / _sin_pi(m, fraction)
    return m.where(x < 0, m.where(fraction == 0, math.nan, out - math.pi * cotangent), out)


def _even_bessel_ratio(share: Array) -> Array:
    return from_scipy("i0e")(_BESSEL_SCALE / share - _BESSEL_SCALE) / np.sqrt(share)


def _odd_bessel_ratio(share: Array) -> Array:
    x = _BESSEL_SCALE / share - _BESSEL_SCALE
    return from_scipy("i1e")(x) / (x * share * np.sqrt(share))


def bessel(order: int, is_scaled: bool) -> Form:
    """`i0` or `i1`, times `exp(-abs(x))` if it `is_scaled`: a polynomial in a variable from 1 down to 0."""

    @_in_double
    def form(m: Any, x: Any) -> Any:
        share = _BESSEL_SCALE / (m.abs(x) + _BESSEL_SCALE)
        ratio = interpolant(_odd_bessel_ratio if order else _even_bessel_ratio, 0, 1, 20)
        out = _polynomial(m, share, ratio) * m.sqrt(share)
        if order:
            out = out * m.where(share == 0, m.math("copysign", m.like(x, 1), x), x * share)
        return out if is_scaled else out * m.math("exp", m.abs(x))

    return form
