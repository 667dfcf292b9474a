"""Ways to choose a scale, here called a threshold, from the tensors that calibration shows."""

from __future__ import annotations

import abc
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import paddle
from paddle.nn import Layer, Linear
from paddlewheel.ops.quantization.levels import abs_max, highest_level
from paddlewheel.tensor.tensor import Tensor


class BaseQuantizer(abc.ABC):
    """`sample_data` sees each batch. Then `cal_thresholds` sets `thresholds`, with one for each tensor."""

    def __init__(self, quant_bits: int = 8) -> None:
        highest_level(quant_bits)
        self.quant_bits = quant_bits
        self.abs_max_vals: list[Any] = []
        self.thresholds: list[Any] = []

    @abc.abstractmethod
    def sample_data(self, layer: Layer, tensors: Sequence[Tensor]) -> None: ...

    @abc.abstractmethod
    def cal_thresholds(self) -> None: ...


class AbsmaxQuantizer(BaseQuantizer):
    """The largest magnitude."""

    def _largest(self, layer: Layer, x: Tensor) -> Any:
        return float(abs_max(x))

    def sample_data(self, layer: Layer, tensors: Sequence[Tensor]) -> None:
        found = [self._largest(layer, x) for x in tensors]
        self.abs_max_vals = [np.maximum(*pair).tolist() for pair in zip(found, self.abs_max_vals or found)]

    def cal_thresholds(self) -> None:
        self.thresholds = self.abs_max_vals


class PerChannelAbsmaxQuantizer(AbsmaxQuantizer):
    """The largest magnitude in each output channel of a weight."""

    def _largest(self, layer: Layer, x: Tensor) -> Any:
        return abs_max(x, 1 if isinstance(layer, Linear) else 0).tolist()


class BaseHistQuantizer(BaseQuantizer):
    """Keeps a histogram of magnitudes. Its range grows in steps of `1 / upsample_bins` of itself."""

    def __init__(self, quant_bits: int = 8, bins: int = 1024, upsample_bins: int = 64) -> None:
        super().__init__(quant_bits)
        self.bins, self.upsample_bins = bins, upsample_bins
        self.hists: list[Any] = []

    def sample_data(self, layer: Layer, tensors: Sequence[Tensor]) -> None:
        if not self.hists:
            self.abs_max_vals, self.hists = [0.0] * len(tensors), [np.zeros(self.bins) for _ in tensors]
        for index, x in enumerate(tensors):
            if (largest := float(abs_max(x))) == 0:
                continue
            if largest > self.abs_max_vals[index]:
                self._widen(index, largest)
            magnitudes = x.detach().abs().astype("float32")
            self.hists[index] += paddle.histogram(magnitudes, self.bins, 0, self.abs_max_vals[index]).tolist()

    def _widen(self, index: int, largest: float) -> None:
        if old := self.abs_max_vals[index]:
            largest = old * math.ceil(largest / old * self.upsample_bins) / self.upsample_bins
            below = np.concatenate([[0], np.cumsum(self.hists[index])])
            edges = np.linspace(0, 1, self.bins + 1)
            self.hists[index] = np.diff(np.interp(edges * largest, edges * old, below))
        self.abs_max_vals[index] = largest

    @abc.abstractmethod
    def _last_bin(self, counts: Any) -> int:
        """The bin in whose middle the threshold lies."""

    def cal_thresholds(self) -> None:
        self.thresholds = [
            (self._last_bin(counts) + 0.5) * largest / self.bins if largest else 0.0
            for largest, counts in zip(self.abs_max_vals, self.hists)
        ]


class HistQuantizer(BaseHistQuantizer):
    """The magnitude below which the fraction `hist_percent` of all elements lie."""

    def __init__(
        self, quant_bits: int = 8, bins: int = 1024, upsample_bins: int = 64, hist_percent: float = 0.99999
    ) -> None:
        super().__init__(quant_bits, bins, upsample_bins)
        self.hist_percent = hist_percent

    def _last_bin(self, counts: Any) -> int:
        below = np.cumsum(counts)
        return max(
            int(np.searchsorted(below, below[-1] * self.hist_percent)) - 1, 0
        )  # one less, as in Paddle


class KLQuantizer(BaseHistQuantizer):
    """The threshold, in the upper half of the range, that loses least information by KL divergence."""

    def _last_bin(self, counts: Any) -> int:
        levels, middle = highest_level(self.quant_bits), (self.bins - 1) // 2
        candidates = [end for end in range(max(middle, levels), self.bins) if counts[end - 1] > 0]
        if not candidates:  # there are no outliers to cut off but the very largest, or no bins to merge
            occupied = np.flatnonzero(counts[: middle + 1])
            return int(occupied[-1]) if occupied.size and levels <= middle else self.bins - 1
        return min(candidates, key=lambda end: _divergence(counts, end, levels))


def _divergence(counts: Any, end: int, levels: int) -> float:
    """From the histogram clipped to `end` bins, to those bins merged into `levels`."""
    clipped = np.append(counts[: end - 1], counts[end - 1 :].sum())
    level = np.minimum(np.arange(end) // (end // levels), levels - 1)
    occupied = clipped > 0
    merged = np.bincount(level, counts[:end]) / np.maximum(np.bincount(level, occupied), 1)
    p, q = clipped[occupied], merged[level[occupied]]
    p, q = p / p.sum(), q / q.sum()
    return float(np.sum(p * np.log(p / q)))


SUPPORT_ACT_QUANTIZERS = [AbsmaxQuantizer, HistQuantizer, KLQuantizer]
SUPPORT_WT_QUANTIZERS = [AbsmaxQuantizer, PerChannelAbsmaxQuantizer]
