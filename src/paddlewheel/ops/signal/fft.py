"""Discrete Fourier transforms. SciPy's kernels serve what a back end does not."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, below, smaller
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_inexact, as_precise, as_type
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.complex_numbers import as_complex, as_real, real
from paddlewheel.ops.rules import require_choice, with_size, wrap_axes
from paddlewheel.ops.shape.flip_roll import roll
from paddlewheel.ops.shape.views import insert_slice, narrow
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.support.threads import usable_threads
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

_ADJOINT_NORMS = {"backward": "forward", "forward": "backward", "ortho": "ortho"}
"""For each normalization, the one that gives the opposite direction the same factor."""


def pad_or_truncate(x: Tensor, axis: int, size: Extent) -> Tensor:
    """`x` cut off, or continued with zeros, at the end of one axis."""
    axis %= x.ndim
    if size == x.dims[axis]:
        return x
    kept = narrow(x, axis, 0, smaller(size, x.dims[axis]))
    if below(size, x.dims[axis]):
        return kept
    return insert_slice(full(with_size(x.dims, axis, size), 0, x.dtype), kept, (0,) * x.ndim, (1,) * x.ndim)


def _to_precise(x: Tensor, *attributes: Any) -> tuple[Any, ...]:
    return as_precise(x), *attributes


def _to_complex(x: Tensor, *attributes: Any) -> tuple[Any, ...]:
    return as_type(x, as_inexact(x).dtype.complex), *attributes


def _transformed_axes(x: Tensor, axes: tuple[int, ...], normalization: str) -> tuple[int, ...]:
    require_choice(normalization, tuple(_ADJOINT_NORMS), "norm")
    if not x.ndim or not axes:
        raise InvalidArgument(
            f"needs an axis to transform, but got axes {list(axes)} of shape {list(x.dims)}"
        )
    return wrap_axes(axes, x.ndim)


def _with_scipy(name: str, x: Array, sizes: Any, axes: tuple[int, ...], normalization: str) -> Array:
    """The kernels' default `transform`. A back end may pass another library that has SciPy's names."""
    import scipy.fft

    if len(axes) == 1:  # `fft` checks its arguments in half the time of `fftn`
        name, sizes, axes = name[:-1], sizes and sizes[0], axes[0]  # type: ignore[assignment]
    return getattr(scipy.fft, name)(x, sizes, axes, normalization, workers=usable_threads())


@primitive(promote=_to_complex)
def fft_c2c(x: Tensor, axes: tuple[int, ...], normalization: str, forward: bool) -> TensorType:
    _transformed_axes(x, axes, normalization)
    return x.tensor_type


@fft_c2c.kernel
def _(
    x: Array, axes: tuple[int, ...], normalization: str, forward: bool, transform: Any = _with_scipy
) -> Array:
    if not x.size:
        return x.copy()
    return transform("fftn" if forward else "ifftn", x, None, axes, normalization)


@fft_c2c.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axes: tuple[int, ...], normalization: str, forward: bool) -> Tensor:
    """The adjoint: the transform in the opposite direction, with the same scale factor."""
    return fft_c2c(g, axes, _ADJOINT_NORMS[normalization], not forward)


def _weigh_mirrored_bins(spectrum: Tensor, axis: int, length: Extent, weight: float) -> Tensor:
    """Scale the bins of a half spectrum that also stand for their conjugates: all but 0 and `length / 2`."""
    pairs = as_real(spectrum)
    bins = positions(pairs.dims, axis % spectrum.ndim)
    return as_complex(where((bins == 0) | (2 * bins == full((), length, DType.INT64)), pairs, pairs * weight))


@primitive(promote=_to_precise)
def fft_r2c(
    x: Tensor, axes: tuple[int, ...], normalization: str, forward: bool, onesided: bool
) -> TensorType:
    """With `onesided`, the last of `axes` keeps only the frequencies that are not negative."""
    last = _transformed_axes(x, axes, normalization)[-1]
    if x.dtype.kind is Kind.COMPLEX:
        raise InvalidType(f"`x` is {x.dtype.label}, but must be real")
    return TensorType(with_size(x.dims, last, x.dims[last] // 2 + 1) if onesided else x.dims, x.dtype.complex)


@fft_r2c.kernel
def _(
    x: Array,
    axes: tuple[int, ...],
    normalization: str,
    forward: bool,
    onesided: bool,
    transform: Any = _with_scipy,
) -> Array:
    if not x.size:
        shape = list(x.shape)
        if onesided:
            shape[axes[-1]] = shape[axes[-1]] // 2 + 1
        return np.zeros(shape, np.promote_types(x.dtype, np.complex64))
    name = ("rfftn" if forward else "ihfftn") if onesided else ("fftn" if forward else "ifftn")
    return transform(name, x, None, axes, normalization)


@fft_r2c.gradient
def _(
    g: Tensor,
    out: Tensor,
    x: Tensor,
    axes: tuple[int, ...],
    normalization: str,
    forward: bool,
    onesided: bool,
) -> Tensor:
    """The adjoint. `fft_c2r` counts each mirrored bin twice, so those are halved first."""
    adjoint, length = (axes, _ADJOINT_NORMS[normalization], not forward), x.dims[axes[-1]]
    if onesided:
        return fft_c2r(_weigh_mirrored_bins(g, axes[-1], length, 0.5), *adjoint, length)
    return real(fft_c2c(g, *adjoint))


def _signal_length(bins: Any, requested: Any) -> Any:
    return 2 * (bins - 1) if requested in (0, None) else requested


@primitive(promote=_to_complex)
def fft_c2r(
    x: Tensor, axes: tuple[int, ...], normalization: str, forward: bool, last_dim_size: Extent | None = 0
) -> TensorType:
    """`x` holds half a spectrum on the last of `axes`. Without a size there, the result has an even one."""
    last = _transformed_axes(x, axes, normalization)[-1]
    length = _signal_length(x.dims[last], last_dim_size)
    if below(length, 0):
        raise InvalidArgument(f"axis {last} of shape {list(x.dims)} would give a signal of length {length}")
    return TensorType(with_size(x.dims, last, length), x.dtype.real)


@fft_c2r.kernel
def _(
    x: Array,
    axes: tuple[int, ...],
    normalization: str,
    forward: bool,
    last_dim_size: int | None,
    transform: Any = _with_scipy,
) -> Array:
    shape = list(x.shape)
    shape[axes[-1]] = _signal_length(shape[axes[-1]], last_dim_size)
    if not x.size or 0 in shape:
        return np.zeros(shape, x.real.dtype)
    sizes = [shape[axis] for axis in axes]
    return transform("hfftn" if forward else "irfftn", x, sizes, axes, normalization)


@fft_c2r.gradient
def _(
    g: Tensor, out: Tensor, x: Tensor, axes: tuple[int, ...], normalization: str, forward: bool, size: object
) -> Tensor:
    """The adjoint. Each mirrored bin contributes to the signal twice, so its gradient is doubled."""
    last = axes[-1]
    spectrum = fft_r2c(g, axes, _ADJOINT_NORMS[normalization], not forward, True)
    return pad_or_truncate(_weigh_mirrored_bins(spectrum, last, out.dims[last], 2), last, x.dims[last])


@composite(internal=True, inline=True)
def fourier_transform(
    x: Tensor, kind: str, sizes: Dims, axes: tuple[int, ...], normalization: str, forward: bool
) -> Tensor:
    """A transform of `kind` "c2c", "r2c" or "c2r". If there are `sizes`, the signal has those on `axes`."""
    axes = _transformed_axes(x, axes, normalization)
    if sizes and (len(sizes) != len(axes) or any(below(size, 1) for size in sizes)):
        raise InvalidArgument(f"got sizes {list(sizes)}, but each of axes {list(axes)} needs a positive one")
    for axis, size in zip(axes[:-1] if kind == "c2r" else axes, sizes):
        x = pad_or_truncate(x, axis, size)
    if kind == "c2r":
        return fft_c2r(x, axes, normalization, forward, sizes[-1] if sizes else 0)
    if kind == "c2c" and x.dtype.kind is Kind.COMPLEX:
        return fft_c2c(x, axes, normalization, forward)
    return fft_r2c(x, axes, normalization, forward, kind == "r2c")


@composite(internal=True, inline=True)
def shift_spectrum(x: Tensor, axes: tuple[int, ...], to_centre: bool) -> Tensor:
    """`fftshift` moves frequency 0 from the start of each axis to its centre, and `ifftshift` back."""
    halves = tuple(x.dims[axis] // 2 for axis in wrap_axes(axes, x.ndim))
    return roll(x, halves if to_centre else tuple(-half for half in halves), axes) if halves else x


@composite(internal=True, inline=True)
def bin_frequencies(length: Extent, spacing: float, onesided: bool, dtype: DType) -> Tensor:
    """`fftfreq` or `rfftfreq`, in cycles per unit, for `length` samples that are `spacing` units apart."""
    if below(length, 1) or not spacing:
        raise InvalidArgument(f"`n` must be positive and `d` must not be 0, but got {length} and {spacing}")
    if not dtype.is_inexact:
        raise InvalidType(f"frequencies are fractions, which {dtype.label} cannot hold")
    count = full((), length, DType.FLOAT64)
    bins = as_type(iota(length // 2 + 1 if onesided else length), DType.FLOAT64)
    signed = bins if onesided else where(2 * bins < count, bins, bins - count)
    return as_type(signed / (count * spacing), dtype)
