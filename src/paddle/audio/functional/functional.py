"""The mel and decibel scales, and the matrices that features are made with.

The matrices depend on numbers alone. They are computed in float64, and are constants in a static program.
"""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from paddle._arguments import DTypeLike
from paddle.tensor.conversion import to_tensor
from paddlewheel.ir.graph import Array
from paddlewheel.ir.op import Op
from paddlewheel.ops.signal import spectrogram
from paddlewheel.support.errors import FailedAssertion, InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, read, wrap

__all__ = [
    "compute_fbank_matrix",
    "create_dct",
    "fft_frequencies",
    "hz_to_mel",
    "mel_frequencies",
    "mel_to_hz",
    "power_to_db",
]

Quantity = TypeVar("Quantity", Tensor, float, Array)


def _apply(op: Op[..., Tensor], value: Any, *attributes: object) -> Any:
    """Apply `op` to a tensor, an array or a number, and return the same kind.

    The last two are computed at once, and are never recorded.
    """
    if isinstance(value, Tensor):
        return op(value, *attributes)
    with context.using(recorder=None):
        result = read(op(wrap(np.asarray(value).astype(np.float64, casting="same_kind")), *attributes))
    return result if result.ndim else result.item()


def hz_to_mel(freq: Quantity, htk: bool = False) -> Quantity:
    """Hertz as mels, on Slaney's scale or on HTK's."""
    return _apply(spectrogram.hertz_to_mels, freq, htk)


def mel_to_hz(mel: Quantity, htk: bool = False) -> Quantity:
    """Undo `hz_to_mel`."""
    return _apply(spectrogram.mels_to_hertz, mel, htk)


def power_to_db(
    spect: Quantity, ref_value: float = 1.0, amin: float = 1e-10, top_db: float | None = 80.0
) -> Quantity:
    """`10 log10(max(spect, amin) / ref_value)`, raised to at least `top_db` below the largest of all."""
    reach = None if top_db is None else float(top_db)
    return _apply(spectrogram.decibels, spect, float(ref_value), float(amin), reach)


def _mel_spaced(count: int, f_min: float, f_max: float, htk: bool) -> Array:
    return mel_to_hz(np.linspace(hz_to_mel(float(f_min), htk), hz_to_mel(float(f_max), htk), count), htk)


def mel_frequencies(
    n_mels: int = 64,
    f_min: float = 0.0,
    f_max: float = 11025.0,
    htk: bool = False,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Frequencies from `f_min` to `f_max` hertz that are evenly spaced in mels."""
    return to_tensor(_mel_spaced(n_mels, f_min, f_max, htk), dtype)


def _bin_frequencies(sr: float, n_fft: int) -> Array:
    if n_fft < 1:
        raise InvalidArgument(f"`n_fft` is {n_fft}, but must be positive")
    return np.linspace(0, sr / 2, int(n_fft) // 2 + 1)


def fft_frequencies(sr: int, n_fft: int, dtype: DTypeLike = "float32") -> Tensor:
    """The frequency of each bin of a one-sided spectrum, in hertz at the sample rate `sr`.

    As in Paddle, the last is `sr / 2` even for an odd `n_fft`, whose spectrum ends half a bin lower.
    """
    return to_tensor(_bin_frequencies(sr, n_fft), dtype)


def compute_fbank_matrix(
    sr: int,
    n_fft: int,
    n_mels: int = 64,
    f_min: float = 0.0,
    f_max: float | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Triangular mel filters as `[mel, bin]`. "slaney" gives each unit area; a number p, unit p-norm."""
    f_max = sr / 2 if f_max is None else f_max
    if n_mels < 0 or not f_min < f_max:
        reason = f"cannot place {n_mels} filters between {f_min} and {f_max} Hz"
        raise InvalidArgument(reason, "compute_fbank_matrix")
    corners, bins = _mel_spaced(n_mels + 2, f_min, f_max, htk)[:, None], _bin_frequencies(sr, n_fft)
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    filters = np.minimum((bins - low) / (peak - low), (high - bins) / (high - peak)).clip(min=0)
    if norm == "slaney":
        filters *= 2 / (high - low)
    elif isinstance(norm, str):
        raise InvalidArgument(
            f"`norm` is {norm!r}, but must be 'slaney', a number or None", "compute_fbank_matrix"
        )
    elif norm is not None:
        lengths = np.linalg.norm(filters, norm, axis=1, keepdims=True)
        filters /= np.where(lengths > 0, lengths, 1)  # a narrow filter may fall between two bins
    return to_tensor(filters, dtype)


def create_dct(n_mfcc: int, n_mels: int, norm: str | None = "ortho", dtype: DTypeLike = "float32") -> Tensor:
    """The first `n_mfcc` basis vectors of the type II cosine transform, as `[mel, coefficient]`."""
    if norm not in ("ortho", None):
        raise FailedAssertion(f"`norm` is {norm!r}, but must be 'ortho' or None", "create_dct")
    if n_mfcc < 0 or n_mels < 1:
        raise InvalidArgument(f"cannot take {n_mfcc} coefficients from {n_mels} bands", "create_dct")
    orders = np.arange(n_mfcc)
    scales = 2 if norm is None else np.sqrt(np.where(orders, 2, 1) / n_mels)
    return to_tensor(scales * np.cos(np.outer(np.arange(n_mels) + 0.5, orders) * np.pi / n_mels), dtype)
