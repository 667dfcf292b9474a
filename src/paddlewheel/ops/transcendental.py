"""Exponentials, logarithms, trigonometry and the error function."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.core.ir import Array
from paddlewheel.ops.arithmetic import rsqrt
from paddlewheel.ops.elementwise import Elementwise, elementwise
from paddlewheel.ops.rules import FLOAT, INEXACT


def _function(
    name: str, kernel: Callable[..., Any], slope: Callable[..., Any], real: bool = False
) -> Elementwise:
    """A function of one float that back ends know by its C name."""
    accepts = FLOAT if real else INEXACT
    return elementwise(
        name, 1, kernel, lambda m, x: m.math(name, x), accepts=accepts, floats=True, slopes=slope
    )


def _erf(x: Array) -> Array:
    import scipy.special

    return scipy.special.erf(x)


exp = _function("exp", np.exp, lambda out, x: out)
expm1 = _function("expm1", np.expm1, lambda out, x: exp(x))
log = _function("log", np.log, lambda out, x: 1 / x)
log2 = _function("log2", np.log2, lambda out, x: 1 / (x * math.log(2)))
log10 = _function("log10", np.log10, lambda out, x: 1 / (x * math.log(10)))
log1p = _function("log1p", np.log1p, lambda out, x: 1 / (1 + x))
sin = _function("sin", np.sin, lambda out, x: cos(x))
cos = _function("cos", np.cos, lambda out, x: -sin(x))
tan = _function("tan", np.tan, lambda out, x: 1 + out * out)
asin = _function("asin", np.arcsin, lambda out, x: rsqrt(1 - x * x))
acos = _function("acos", np.arccos, lambda out, x: -rsqrt(1 - x * x))
atan = _function("atan", np.arctan, lambda out, x: 1 / (1 + x * x))
sinh = _function("sinh", np.sinh, lambda out, x: cosh(x))
cosh = _function("cosh", np.cosh, lambda out, x: sinh(x))
tanh = _function("tanh", np.tanh, lambda out, x: 1 - out * out)
erf = _function("erf", _erf, lambda out, x: 2 / math.sqrt(math.pi) * exp(-x * x), real=True)

sigmoid = elementwise(
    "sigmoid",
    1,
    lambda x: 1 / (1 + np.exp(-x)),
    lambda m, x: 1 / (1 + m.math("exp", -x)),
    floats=True,
    slopes=lambda out, x: out * (1 - out),
)
atan2 = elementwise(
    "atan2",
    2,
    np.arctan2,
    lambda m, y, x: m.math("atan2", y, x),
    accepts=FLOAT,
    floats=True,
    slopes=lambda out, y, x: (x / (x * x + y * y), -y / (x * x + y * y)),
)
