"""Variance and standard deviation."""

from __future__ import annotations

from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_inexact, as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.math.arithmetic import maximum, sqrt
from paddlewheel.ops.math.complex_numbers import real
from paddlewheel.ops.math.reduction import Axes, mean, reduce_mean, reduced_axes, sum
from paddlewheel.ops.rules import TRUNCATING
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _centred(x: Tensor, axis: Axes) -> Tensor:
    if x.dtype in TRUNCATING:
        return as_type(x, DType.FLOAT64) - mean(x, axis, True)
    x = as_inexact(x)
    return x - reduce_mean(x, reduced_axes(x, axis))


@composite(inline=True, widens=True)
def variance(x: Tensor, axis: Axes, keepdim: bool, correction: float) -> Tensor:
    """`sum(abs(x - mean(x))**2) / (count - correction)`.

    As in Paddle, integers deviate from their truncated mean, and the result is truncated too.
    """
    axes, centred = reduced_axes(x, axis), _centred(x, axis)
    squares = sum(real(centred * conjugate(centred)), axis, None, keepdim)
    count = full((), product(x.dims[index] for index in axes), squares.dtype)
    out = squares / maximum(count - correction, 0)
    return as_type(out, x.dtype) if x.dtype in TRUNCATING else out


@composite(internal=True, inline=True, widens=True)
def deviation(x: Tensor, axis: Axes, keepdim: bool, correction: float) -> Tensor:
    """The standard deviation, which is `paddle.std`."""
    return sqrt(variance(x, axis, keepdim, correction))
