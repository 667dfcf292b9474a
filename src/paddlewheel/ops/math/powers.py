"""Powers: by a constant, by a tensor, and the `**` operator."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import Number
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type, integers_as_float32
from paddlewheel.ops.elementwise import as_tensors, conjugate, elementwise, where
from paddlewheel.ops.math.arithmetic import lift_floats, square, truncate_for_integers
from paddlewheel.ops.math.transcendental import log
from paddlewheel.ops.rules import NUMERIC
from paddlewheel.tensor.dispatch import DispatchedOp, composite, dispatch
from paddlewheel.tensor.tensor import Operand, Tensor

_UNROLLED_EXPONENTS = (1, 2, 3, 4)


def _power_kernel(x: Array, y: Array) -> Array:
    if x.dtype.kind != "i":
        return np.power(x, y)
    # NumPy refuses negative integer powers; the exact value is truncated toward zero.
    return np.where(y < 0, np.power(x, y & 1) * (np.abs(x) == 1), np.power(x, np.maximum(y, 0)))


elementwise_pow = elementwise(
    "elementwise_pow", 2, _power_kernel, lambda m, x, y: m.power(x, y), input_kinds=NUMERIC
)


@elementwise_pow.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The partial derivatives are `y * x**(y - 1)` and `out * log(x)`, kept from `0 * inf` where `x` is 0."""
    by_base = y * elementwise_pow(x, where((y == 0) & (x == 0), 1, y - 1))
    by_exponent = out * log(where(x == 0, 1, x))
    return g * conjugate(by_base), g * conjugate(by_exponent)


@composite(widens=True)
def pow(x: Tensor, y: Number) -> Tensor:
    """`x**y` for a number `y`. The exponents 1 to 4 are unrolled into products."""
    x, exponent = as_tensors(x, y := truncate_for_integers(x, y))
    if y in _UNROLLED_EXPONENTS:
        x = as_type(x, exponent.dtype)
        return x if y == 1 else x * x if y == 2 else x * x * x if y == 3 else square(x * x)
    return elementwise_pow(x, exponent)


def _power_operator(x: Operand, y: Operand) -> Tensor:
    if isinstance(x, Tensor) and isinstance(y, Number):
        return pow(integers_as_float32(x) if isinstance(y, float) else x, y)
    return elementwise_pow(x, y)


class _Power(DispatchedOp[..., Tensor]):
    def __call__(self, x: Any, y: Any) -> Tensor:
        has_array = isinstance(x, np.ndarray) or isinstance(y, np.ndarray)
        return dispatch(self, *as_tensors(x, y)) if has_array else dispatch(self, x, y)


power = _Power("power", _power_operator, internal=True, decomposition=_power_operator, inline=True)
"""The `**` operator. Unlike `pow`, it turns integers into floats for a float exponent."""


@power.lifting
def _(x: Operand, y: Operand) -> tuple[Any, ...] | None:
    return None if isinstance(y, Number) and y in _UNROLLED_EXPONENTS else lift_floats(x, y)
