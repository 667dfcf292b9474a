"""Complex numbers and their parts."""

from __future__ import annotations

import math

import numpy as np

from paddlewheel.ir.dims import broadcast, differ
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.casting import as_inexact, as_precise, to_common_dtype
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.elementwise import elementwise, where
from paddlewheel.ops.math.arithmetic import abs, sign
from paddlewheel.ops.math.logic import isnan
from paddlewheel.ops.math.transcendental import atan2, cos, sin
from paddlewheel.ops.rules import ORDERED, require_kind
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import broadcast_to, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def _complex_layout(layout: Layout) -> Layout | None:
    if layout.strides[-1] != layout.itemsize:
        return None
    return Layout(layout.shape[:-1], layout.strides[:-1], layout.itemsize * 2, layout.offset)


def _real_layout(layout: Layout) -> Layout:
    half = layout.itemsize // 2
    return Layout((*layout.shape, 2), (*layout.strides, half), half, layout.offset)


@primitive(
    aliases=True,
    restride=_complex_layout,
    scatter=lambda base, view: as_real(view),
    gradient_rule=lambda g, out, x: as_real(g),
)
def as_complex(x: Tensor) -> TensorType:
    if x.dtype not in (DType.FLOAT32, DType.FLOAT64):
        raise InvalidType(f"`x` is {x.dtype.label}, but must be float32 or float64")
    if not x.ndim or differ(x.dims[-1], 2):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but its last axis must have size 2")
    return TensorType(x.dims[:-1], x.dtype.complex)


@as_complex.kernel
def _(x: Array) -> Array:
    adjacent = x if x.strides[-1] == x.itemsize else np.ascontiguousarray(x)
    return adjacent.view(np.promote_types(x.dtype, np.complex64))[..., 0]


@primitive(
    aliases=True,
    array_kernel=lambda x: x[..., None].view(x.real.dtype),
    restride=_real_layout,
    scatter=lambda base, view: as_complex(view),
    gradient_rule=lambda g, out, x: as_complex(g),
)
def as_real(x: Tensor) -> TensorType:
    require_kind(x, {Kind.COMPLEX})
    return TensorType((*x.dims, 2), x.dtype.real)


conj = elementwise(
    "conj",
    1,
    lambda x: np.conj(x) if x.dtype.kind == "c" else x.copy(),
    None,
    gradient=lambda g, out, x: conj(g),
)


def _part(x: Tensor, index: int) -> Tensor:
    return reshape_to(narrow(as_real(x), x.ndim, index, 1), x.dims)


@composite()
def real(x: Tensor) -> Tensor:
    return _part(x, 0) if x.dtype.kind is Kind.COMPLEX else x


@composite()
def imag(x: Tensor) -> Tensor:
    return _part(x, 1) if x.dtype.kind is Kind.COMPLEX else zeros_like(x)


@composite(promote=to_common_dtype)
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + imag * 1j`, by interleaving the parts: the product would turn an infinity into NaN."""
    dims = broadcast(real.dims, imag.dims)
    return as_complex(concat([reshape_to(broadcast_to(part, dims), (*dims, 1)) for part in (real, imag)], -1))


@composite(internal=True, inline=True, promote=to_common_dtype)
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    require_kind(abs, ORDERED, "abs")
    abs, angle = as_precise(abs), as_precise(angle)
    return complex(abs * cos(angle), abs * sin(angle))


def squared_magnitude(x: Tensor) -> Tensor:
    """`abs(x)**2`, from the two parts, since real numbers have native loops and complex ones do not."""
    if x.dtype.kind is not Kind.COMPLEX:
        return x * x
    re, im = _part(x, 0), _part(x, 1)
    return re * re + im * im


@composite()
def angle(x: Tensor) -> Tensor:
    if x.dtype.kind is Kind.COMPLEX:
        return atan2(imag(x), real(x))
    x = as_inexact(x)
    return where(x < 0, math.pi, where(isnan(x), x, 0))


@angle.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """`g * 1j * x / abs(x)**2`, but 0 and not NaN at the origin, where the spectrum of silence lies."""
    if x.dtype.kind is not Kind.COMPLEX:
        return zeros_like(x)
    radius = abs(x)
    radius = where(radius == 0, math.inf, radius)
    return complex(-imag(x) / radius * g / radius, real(x) / radius * g / radius)


@composite(internal=True, inline=True)
def sgn(x: Tensor) -> Tensor:
    """`sign`, which for a complex number is its direction."""
    if x.dtype.kind is not Kind.COMPLEX:
        return sign(x)
    radius = abs(x)
    return x / where(radius == 0, math.inf, radius)
