"""Spectrograms and cepstra. Each layer takes `[time]` or `[batch, time]` to `[..., feature, frame]`.

The private sublayers have Paddle's names, because those are keys in checkpoints.
"""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike
from paddle.audio.functional import compute_fbank_matrix, create_dct, get_window, power_to_db
from paddle.nn import Layer
from paddle.signal import frame_sizes
from paddlewheel.ops.signal.spectrogram import mix_bands, spectrogram
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.tensor import Tensor

__all__ = ["MFCC", "LogMelSpectrogram", "MelSpectrogram", "Spectrogram"]


class Spectrogram(Layer):
    """The magnitude of `paddle.signal.stft`, to a `power`."""

    def __init__(
        self,
        n_fft: int = 512,
        hop_length: int | None = 512,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 1.0,
        center: bool = True,
        pad_mode: str = "reflect",
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        if not power > 0:
            raise FailedAssertion(f"`power` is {power}, but must be positive", "Spectrogram")
        n_fft, hop_length, win_length = frame_sizes(n_fft, hop_length, win_length)
        self.power, self._framing = power, (n_fft, hop_length, win_length, center, pad_mode)
        self.register_buffer("fft_window", get_window(window, win_length, dtype=dtype))

    def forward(self, x: Tensor) -> Tensor:
        return spectrogram(x, self.fft_window, *self._framing, float(self.power))


class MelSpectrogram(Layer):
    """A `Spectrogram` through the filters of `compute_fbank_matrix`."""

    def __init__(
        self,
        sr: int = 22050,
        n_fft: int = 2048,
        hop_length: int | None = 512,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 2.0,
        center: bool = True,
        pad_mode: str = "reflect",
        n_mels: int = 64,
        f_min: float = 50.0,
        f_max: float | None = None,
        htk: bool = False,
        norm: str | float | None = "slaney",
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        self.n_mels, self.f_min, self.f_max, self.htk, self.norm = n_mels, f_min, f_max, htk, norm
        self._spectrogram = Spectrogram(n_fft, hop_length, win_length, window, power, center, pad_mode, dtype)
        f_max = sr // 2 if f_max is None else f_max
        filters = compute_fbank_matrix(sr, n_fft, n_mels, f_min, f_max, htk, norm, dtype)
        self.register_buffer("fbank_matrix", filters)

    def forward(self, x: Tensor) -> Tensor:
        return mix_bands(self._spectrogram(x), self.fbank_matrix, True)


class LogMelSpectrogram(Layer):
    """A `MelSpectrogram` in decibels, by `power_to_db`."""

    def __init__(
        self,
        sr: int = 22050,
        n_fft: int = 512,
        hop_length: int | None = None,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 2.0,
        center: bool = True,
        pad_mode: str = "reflect",
        n_mels: int = 64,
        f_min: float = 50.0,
        f_max: float | None = None,
        htk: bool = False,
        norm: str | float | None = "slaney",
        ref_value: float = 1.0,
        amin: float = 1e-10,
        top_db: float | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        self.ref_value, self.amin, self.top_db = ref_value, amin, top_db
        framing = n_fft, hop_length, win_length, window, power, center, pad_mode
        self._melspectrogram = MelSpectrogram(sr, *framing, n_mels, f_min, f_max, htk, norm, dtype)

    def forward(self, x: Tensor) -> Tensor:
        return power_to_db(self._melspectrogram(x), self.ref_value, self.amin, self.top_db)


class MFCC(Layer):
    """Mel-frequency cepstral coefficients: the cosine transform of a `LogMelSpectrogram` across its bands."""

    def __init__(
        self,
        sr: int = 22050,
        n_mfcc: int = 40,
        n_fft: int = 512,
        hop_length: int | None = None,
        win_length: int | None = None,
        window: str | tuple[Any, ...] = "hann",
        power: float = 2.0,
        center: bool = True,
        pad_mode: str = "reflect",
        n_mels: int = 64,
        f_min: float = 50.0,
        f_max: float | None = None,
        htk: bool = False,
        norm: str | float | None = "slaney",
        ref_value: float = 1.0,
        amin: float = 1e-10,
        top_db: float | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        if n_mfcc > n_mels:
            raise FailedAssertion(f"`n_mfcc` is {n_mfcc}, but there are only {n_mels} mel bands", "MFCC")
        framing = n_fft, hop_length, win_length, window, power, center, pad_mode
        filters = n_mels, f_min, f_max, htk, norm
        self._log_melspectrogram = LogMelSpectrogram(sr, *framing, *filters, ref_value, amin, top_db, dtype)
        self.register_buffer("dct_matrix", create_dct(n_mfcc, n_mels, dtype=dtype))

    def forward(self, x: Tensor) -> Tensor:
        return mix_bands(self._log_melspectrogram(x), self.dct_matrix, False)
