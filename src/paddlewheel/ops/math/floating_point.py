"""The parts of a float (sign and exponent), its neighbours, and `nan_to_num`."""

from __future__ import annotations

import math

import numpy as np

from paddlewheel.ir.dims import broadcast
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type, assign, common_dtype, to_common_dtype
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.elementwise import as_tensors, elementwise, where
from paddlewheel.ops.math.arithmetic import abs, sign
from paddlewheel.ops.math.logic import isnan
from paddlewheel.ops.rules import FLOAT, ORDERED, require_kind
from paddlewheel.ops.shape.views import broadcast_to
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Operand, Tensor

_EXPONENT_SPAN = 4096  # more than the distance between the least and the greatest exponent of float64

signbit = elementwise(
    "signbit",
    1,
    np.signbit,
    lambda m, x: m.math("copysign", m.like(x, 1), x) < 0,
    internal=True,
    input_kinds=FLOAT,
    promotes_to_float=True,
    result_dtype=DType.BOOL,
)


@composite(widens=True)
def copysign(x: Tensor, y: Operand) -> Tensor:
    """`abs(x)` with the sign of `y`. Integers stay integers. Unsigned types and bools are unchanged."""
    require_kind(x, ORDERED)
    x, y = as_tensors(x, y)
    if x.dtype.numpy.kind in "bu":
        return broadcast_to(x, broadcast(x.dims, y.dims))
    size = abs(as_type(x, common_dtype((x, y))) if x.dtype.is_inexact else x)
    return where(signbit(y), -size, size)


@copysign.gradient
def _(g: Tensor, out: Tensor, x: Tensor, y: Operand) -> tuple[Tensor, Tensor]:
    return g * sign(x) * sign(out), zeros_like(g)


@primitive(
    array_kernel=np.nextafter,
    promote=to_common_dtype,
    gradient_rule=lambda g, out, x, y: (g, zeros_like(y)),
)
def nextafter(x: Tensor, y: Tensor) -> TensorType:
    """The next float after `x` towards `y`. It does not widen: the next float32 would round back to `x`."""
    require_kind(x, FLOAT)
    return TensorType(broadcast(x.dims, y.dims), x.dtype)


def _ldexp(x: Array, exponent: Array) -> Array:
    """`x * 2**exponent`, without forming the power, which may overflow where the product does not."""
    exponent = np.clip(exponent, -_EXPONENT_SPAN, _EXPONENT_SPAN)
    whole = np.nan_to_num(np.ceil(exponent))
    return np.ldexp(x * np.exp2(exponent - whole), whole.astype(np.int32))


ldexp = elementwise(
    "ldexp",
    2,
    _ldexp,
    None,
    internal=True,
    input_kinds=FLOAT,
    promotes_to_float=True,
    gradient=lambda g, out, x, exponent: (ldexp(g, exponent), g * out * math.log(2)),
)
binary_exponent = elementwise(
    "binary_exponent",
    1,
    lambda x: np.frexp(x)[1].astype(x.dtype),
    None,
    internal=True,
    input_kinds=FLOAT,
    gradient=lambda g, out, x: zeros_like(x),
)


@composite(internal=True, inline=True)
def nan_to_num(x: Tensor, nan: float, posinf: float | None, neginf: float | None) -> Tensor:
    """An infinity without a replacement becomes the nearest finite number."""
    require_kind(x, ORDERED)
    if not x.dtype.is_inexact:
        return assign(x)
    import ml_dtypes  # slow to import

    greatest = float(ml_dtypes.finfo(x.dtype.numpy).max)
    out = where(x == math.inf, greatest if posinf is None else posinf, x)
    out = where(x == -math.inf, -greatest if neginf is None else neginf, out)
    return where(isnan(x), nan, out)
