"""The matrix exponential, by scaling and squaring a Taylor polynomial.

It needs only products, which batch well, where a Padé approximant needs a linear solve for each matrix.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import cast
from paddlewheel.ops.control.control_flow import loop
from paddlewheel.ops.creation.triangular import eye
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math.arithmetic import abs, maximum, minimum
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.reduction import any_, max, sum
from paddlewheel.ops.math.rounding import ceil
from paddlewheel.ops.math.transcendental import exp, log
from paddlewheel.ops.rules import INEXACT, require_kind
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_DEGREES = {DType.FLOAT32: 12, DType.FLOAT64: 20}
_RADIUS = 1.4
"""Up to this norm, the terms past those degrees are below rounding."""
_HEADROOM = 16
"""Rows are summed at 2**-16 of their size, so that finite elements have a finite norm."""


def _log2_norm(x: Tensor) -> Tensor:
    """The binary logarithm of each matrix's infinity norm, which is its largest absolute row sum."""
    rows = sum(abs(detach(x)) * 2.0**-_HEADROOM, (-1,), None, True)
    return log(max(rows, (-2,), True)) / math.log(2) + _HEADROOM


def _halvings(log2_norm: Tensor) -> Tensor:
    """How many halvings bring a norm within `_RADIUS`; negative if it has room to spare."""
    return ceil(log2_norm - math.log2(_RADIUS))


def _power_of_half(count: Tensor) -> Tensor:
    """2**-count, exactly, which `pow` does not promise."""
    bits = cast(count, DType.INT32)
    factor = cast(bits >= 0, count.dtype)
    for bit in range(np.finfo(count.dtype.numpy).maxexp.bit_length()):
        factor = where(bits & 2**bit != 0, factor * 2.0 ** -(2**bit), factor)
    return factor


def _scaled_powers(x: Tensor) -> tuple[list[Tensor], Tensor]:
    """The first four powers of `x / 2**s`, and for each matrix the least `s` at which the series converges.

    The norm of `x` can far overstate how fast its powers grow, and needless squarings cost accuracy. So some
    halvings are taken back, by the bound of Al-Mohy and Higham, as far as the fourth power cannot underflow.
    """
    log2_norm = _log2_norm(x)
    needed = where(isfinite(log2_norm), maximum(_halvings(log2_norm), 0), 0)
    first = x * _power_of_half(needed)
    second = matrix_product(first, first)
    powers = [first, second, matrix_product(second, first), matrix_product(second, second)]
    log2_fourth = _log2_norm(powers[3])
    log2_fifth = log2_fourth + log2_norm - needed  # a bound on it, which saves a product
    spare = -_halvings(maximum(log2_fourth / 4, log2_fifth / 5))
    limit = np.finfo(needed.dtype.numpy).maxexp // 5
    spare = where(spare > 0, minimum(spare, minimum(needed, limit)), 0)
    growth = factor = 1 / _power_of_half(spare)
    for index, power in enumerate(powers):
        powers[index], factor = power * factor, factor * growth
    return powers, needed - spare


def _taylor(powers: Sequence[Tensor], degree: int) -> Tensor:
    """By Paterson and Stockmeyer's scheme: Horner's rule in the highest power, over blocks of the others."""
    *lower, highest = powers
    identity = eye(highest.dims[-2], highest.dims[-1], highest.dtype)
    total = highest * (1 / math.factorial(degree))
    for start in reversed(range(0, degree, len(powers))):
        for offset, power in reversed(list(enumerate([identity, *lower]))):
            total = total + power * (1 / math.factorial(start + offset))
        if start:
            total = matrix_product(total, highest)
    return total


@composite(internal=True, inline=True, widens=True)
def matrix_exp(x: Tensor) -> Tensor:
    require_kind(x, INEXACT)
    if x.ndim == 1 or (x.ndim and differ(*x.dims[-2:])):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must be a square matrix or a stack of them")
    if 0 in x.dims or x.dims[-2:] in ((), (1, 1)):
        return exp(x)

    def square(y: Tensor, left: Tensor) -> list[Tensor]:
        return [any_(left > 1), where(left > 0, matrix_product(y, y), y), left - 1]

    powers, squarings = _scaled_powers(x)
    start = [_taylor(powers, _DEGREES[x.dtype.real]), cast(squarings, DType.INT32)]
    return loop(any_(squarings > 0), start, square)[0]
