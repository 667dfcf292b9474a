"""Exponentials, logarithms, trigonometric and hyperbolic functions, `sigmoid`, `logit` and `erf`."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import integers_as_float32, to_common_dtype
from paddlewheel.ops.elementwise import Elementwise, elementwise, where
from paddlewheel.ops.math.arithmetic import abs, clip, maximum, rsqrt
from paddlewheel.ops.rules import FLOAT, INEXACT
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _libm_function(
    name: str, kernel: Callable[..., Any], derivative: Callable[..., Any], real: bool = False
) -> Elementwise:
    """A function of one float that back ends know by its C name."""
    input_kinds = FLOAT if real else INEXACT
    return elementwise(
        name,
        1,
        kernel,
        lambda m, x: m.math(name, x),
        input_kinds=input_kinds,
        promotes_to_float=True,
        derivatives=derivative,
    )


def from_scipy(name: str) -> Callable[..., Array]:
    """A kernel from `scipy.special`, which is slow to import."""
    find = cache(lambda: getattr(importlib.import_module("scipy.special"), name))
    return lambda *operands: find()(*operands)


exp = _libm_function("exp", np.exp, lambda out, x: out)
expm1 = _libm_function("expm1", np.expm1, lambda out, x: exp(x))
log = _libm_function("log", np.log, lambda out, x: 1 / x)
log2 = _libm_function("log2", np.log2, lambda out, x: 1 / (x * math.log(2)))
log10 = _libm_function("log10", np.log10, lambda out, x: 1 / (x * math.log(10)))
log1p = _libm_function("log1p", np.log1p, lambda out, x: 1 / (1 + x))
sin = _libm_function("sin", np.sin, lambda out, x: cos(x))
cos = _libm_function("cos", np.cos, lambda out, x: -sin(x))
tan = _libm_function("tan", np.tan, lambda out, x: 1 + out * out)
asin = _libm_function("asin", np.arcsin, lambda out, x: rsqrt(1 - x * x))
acos = _libm_function("acos", np.arccos, lambda out, x: -rsqrt(1 - x * x))
atan = _libm_function("atan", np.arctan, lambda out, x: 1 / (1 + x * x))
sinh = _libm_function("sinh", np.sinh, lambda out, x: cosh(x))
cosh = _libm_function("cosh", np.cosh, lambda out, x: sinh(x))
tanh = _libm_function("tanh", np.tanh, lambda out, x: 1 - out * out)
asinh = _libm_function("asinh", np.arcsinh, lambda out, x: 1 / cosh(out))
acosh = _libm_function("acosh", np.arccosh, lambda out, x: rsqrt(x - 1) * rsqrt(x + 1))
atanh = _libm_function("atanh", np.arctanh, lambda out, x: 1 / ((1 - x) * (1 + x)))
erf = _libm_function("erf", from_scipy("erf"), lambda out, x: 2 / math.sqrt(math.pi) * exp(-x * x), real=True)

sigmoid = elementwise(
    "sigmoid",
    1,
    lambda x: 1 / (1 + np.exp(-x)),
    lambda m, x: 1 / (1 + m.math("exp", -x)),
    promotes_to_float=True,
    derivatives=lambda out, x: out * (1 - out),
)
atan2 = elementwise(
    "atan2",
    2,
    np.arctan2,
    lambda m, y, x: m.math("atan2", y, x),
    input_kinds=FLOAT,
    promotes_to_float=True,
    derivatives=lambda out, y, x: (x / (x * x + y * y), -y / (x * x + y * y)),
)
hypot = elementwise(
    "hypot",
    2,
    np.hypot,
    lambda m, x, y: m.math("hypot", x, y),
    internal=True,
    input_kinds=FLOAT,
    promotes_to_float=True,
    derivatives=lambda out, x, y: (x / where(out == 0, 1, out), y / where(out == 0, 1, out)),
)


def _difference(x: Tensor, y: Tensor) -> Tensor:
    """`x - y`, but 0 between equal infinities."""
    return where((x == y) & (abs(x) == math.inf), 0, x - y)


@composite(internal=True, widens=True, promote=to_common_dtype)
def logaddexp(x: Tensor, y: Tensor) -> Tensor:
    """`log(exp(x) + exp(y))`, as `max(x, y) + log1p(exp(-abs(x - y)))`, which cannot overflow."""
    x, y = integers_as_float32(x), integers_as_float32(y)
    return maximum(x, y) + log1p(exp(-abs(_difference(x, y))))


@logaddexp.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """In closed form, since `maximum` and `abs` have kinks at `x == y` and the function has none."""
    lead = _difference(x, y)
    return g * sigmoid(lead), g * sigmoid(-lead)


@composite(widens=True)
def logit(x: Tensor, eps: float = 1e-6) -> Tensor:
    """`log(x / (1 - x))`. Unless `eps` is 0, `x` is first clipped to `[eps, 1 - eps]`."""
    x = integers_as_float32(x)
    if eps:
        x = clip(clip(x, None, 1 - eps), eps, None)
    return log(x) - log1p(-x)


@composite(widens=True)
def stanh(x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159) -> Tensor:
    return tanh(x * scale_a) * scale_b


@composite(internal=True, inline=True, widens=True)
def sinc(x: Tensor) -> Tensor:
    """`sin(pi * x) / (pi * x)`. Near 0 it is a Taylor series, as the quotient's derivatives cancel there."""
    angle = x * math.pi
    is_near = abs(angle) < 0.1
    far, squared = where(is_near, 1, angle), where(is_near, angle, 0) ** 2
    series = 1 - squared / 6 * (1 - squared / 20 * (1 - squared / 42 * (1 - squared / 72)))
    return where(is_near, series, sin(far) / far)
