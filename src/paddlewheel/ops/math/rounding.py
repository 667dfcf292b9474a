"""Rounding to whole numbers and to decimal places, and the division that rounds towards zero."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddlewheel.ir.dtypes import Kind
from paddlewheel.ir.graph import Array
from paddlewheel.ops.elementwise import elementwise, where
from paddlewheel.ops.math.arithmetic import zero_gradient
from paddlewheel.ops.math.complex_numbers import as_complex, as_real
from paddlewheel.ops.rules import ORDERED
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _rounding(name: str, ufunc: np.ufunc, mode: str) -> Any:
    def kernel(x: Array) -> Array:
        return ufunc(x) if x.dtype.kind in "fc" else x.copy()

    return elementwise(
        name, 1, kernel, lambda m, x: m.round(x, mode), input_kinds=ORDERED, gradient=zero_gradient
    )


floor = _rounding("floor", np.floor, "down")

ceil = _rounding("ceil", np.ceil, "up")

trunc = _rounding("trunc", np.trunc, "toward_zero")

rint = _rounding("rint", np.rint, "to_even")


@composite(widens=True)
def round(x: Tensor, decimals: int = 0) -> Tensor:
    """To `decimals` places, with ties to the even neighbour. As in Paddle, integers stay as they are."""
    if x.dtype.kind is Kind.COMPLEX:
        return as_complex(round(as_real(x), decimals))
    if not x.dtype.is_inexact:
        return x
    if not decimals:
        return rint(x)
    unit = 10.0 ** min(max(decimals, -decimals), 308)
    rounded = rint(x * unit) / unit if decimals > 0 else rint(x / unit) * unit
    # Scaling overflows only if `x` has no digits so far behind the point, or none so far before it.
    return where(rounded - rounded == 0, rounded, x if decimals > 0 else where(x - x == 0, 0, x))


@composite()
def trunc_divide(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.is_inexact or y.dtype.is_inexact:
        return trunc(x / y)
    return x // y + ((x % y != 0) & ((x < 0) != (y < 0)))
