"""The largest magnitude ever seen, as the scale."""

from __future__ import annotations

import paddle
from paddle.nn import Layer
from paddle.quantization.base_observer import BaseObserver
from paddle.quantization.factory import ObserverFactory
from paddlewheel.ops.quantization.levels import abs_max
from paddlewheel.tensor.tensor import Tensor

_SMALLEST_SCALE = 1e-7


class AbsmaxObserver(ObserverFactory):
    """Observers with one scale: the largest magnitude that they have seen."""

    def __init__(self, quant_bits: int = 8) -> None:
        super().__init__(quant_bits=quant_bits)

    def _get_class(self) -> type:
        return AbsmaxObserverLayer


class AbsmaxObserverLayer(BaseObserver):
    """The observer that `AbsmaxObserver` makes."""

    def __init__(self, layer: Layer, quant_bits: int = 8) -> None:
        super().__init__()
        self._quant_bits = quant_bits
        self._max: Tensor | None = None
        self._scale: Tensor | None = None

    def _measure(self, x: Tensor) -> Tensor:
        largest = abs_max(x).astype("float32").reshape([]).clip(min=_SMALLEST_SCALE)
        return largest if self._max is None else paddle.maximum(largest, self._max)

    def forward(self, input: Tensor) -> Tensor:
        self._max = self._measure(input)
        return input

    def cal_thresholds(self) -> None:
        self._scale = self._max

    def bit_length(self) -> int:
        return self._quant_bits

    def quant_axis(self) -> int:
        return -1

    def scales(self) -> Tensor | None:
        self.cal_thresholds()
        return self._scale

    def zero_points(self) -> Tensor | None:
        return None if self._max is None else paddle.zeros_like(self._max)
