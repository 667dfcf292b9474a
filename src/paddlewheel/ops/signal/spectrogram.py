"""The steps from a sound to its features: power, the mel scale, decibels."""

from __future__ import annotations

import math

from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import as_inexact
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import clip, maximum, sqrt
from paddlewheel.ops.math.complex_numbers import squared_magnitude
from paddlewheel.ops.math.powers import pow
from paddlewheel.ops.math.transcendental import exp, expm1, log, log1p, log10
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.ops.signal.stft import short_time_transform
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_HTK_MELS, _HTK_HERTZ = 2595 / math.log(10), 700

# Slaney's scale is linear up to a knee, and logarithmic above it.
_KNEE_HERTZ, _KNEE_MELS, _MELS_PER_LOG = 1000, 15, 27 / math.log(6.4)


@composite(internal=True, inline=True, widens=True)
def hertz_to_mels(hertz: Tensor, htk: bool) -> Tensor:
    if htk:
        return _HTK_MELS * log1p(hertz / _HTK_HERTZ)
    ratio = hertz / _KNEE_HERTZ
    return where(ratio < 1, _KNEE_MELS * ratio, _KNEE_MELS + _MELS_PER_LOG * log(clip(ratio, 1, None)))


@composite(internal=True, inline=True, widens=True)
def mels_to_hertz(mels: Tensor, htk: bool) -> Tensor:
    mels = as_inexact(mels)
    if htk:
        return _HTK_HERTZ * expm1(mels / _HTK_MELS)
    return _KNEE_HERTZ * where(mels < _KNEE_MELS, mels / _KNEE_MELS, exp((mels - _KNEE_MELS) / _MELS_PER_LOG))


@composite(internal=True)
def limit_range(x: Tensor, reach: float) -> Tensor:
    """`maximum(x, max(x) - reach)`. It has a type rule, as only known sizes tell whether `x` is empty."""
    return x if 0 in x.dims else maximum(x, reduction.max(x) - reach)


@limit_range.typed
def _(x: Tensor, reach: float) -> TensorType:
    return x.tensor_type


@composite(internal=True, inline=True, widens=True)
def decibels(power: Tensor, ref_value: float, amin: float, top_db: float | None) -> Tensor:
    """`10 * log10(power / ref_value)`, with both at least `amin`, and at most `top_db` below the peak."""
    if not (amin > 0 and ref_value > 0):
        raise InvalidArgument(f"`amin` is {amin} and `ref_value` is {ref_value}, but both must be positive")
    if top_db is not None and not top_db >= 0:
        raise InvalidArgument(f"`top_db` is {top_db}, but must not be negative")
    level = 10 * (log10(clip(as_inexact(power), amin, None)) - math.log10(max(ref_value, amin)))
    return level if top_db is None else limit_range(level, top_db)


@composite(internal=True, inline=True)
def spectrogram(
    x: Tensor,
    window: Tensor,
    n_fft: int,
    hop_length: int,
    win_length: int,
    center: bool,
    pad_mode: str,
    power: float,
) -> Tensor:
    """The magnitude of the short-time transform, to a positive `power`."""
    spectrum = short_time_transform(x, window, n_fft, hop_length, win_length, center, pad_mode, False, None)
    energy = squared_magnitude(spectrum)
    if power == 2:
        return energy
    is_silent = energy == 0  # where a root has no finite slope
    audible = where(is_silent, 1, energy)
    return where(is_silent, 0, sqrt(audible) if power == 1 else pow(audible, power / 2))


@composite(internal=True, inline=True)
def mix_bands(features: Tensor, weights: Tensor, transpose_weights: bool) -> Tensor:
    """Apply a filter bank `[band, new band]` to features `[..., band, frame]`.

    With frames as rows, the product reads them in place.
    """
    return move_axis(matmul(features, weights, True, transpose_weights), -1, -2)
