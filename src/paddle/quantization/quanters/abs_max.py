"""Rounding by a moving average of the largest magnitude."""

from __future__ import annotations

from paddle._arguments import DTypeLike
from paddle.nn import Layer
from paddle.nn.quant._scales import add_moving_average
from paddle.nn.quant.fake_quant import round_by_moving_average
from paddle.quantization.base_quanter import BaseQuanter
from paddle.quantization.factory import QuanterFactory
from paddlewheel.tensor.tensor import Tensor


class FakeQuanterWithAbsMaxObserver(QuanterFactory):
    """Quanters whose scale is a mean of the batches' largest magnitudes, decaying by `moving_rate`."""

    def __init__(
        self,
        moving_rate: float = 0.9,
        bit_length: int = 8,
        dtype: DTypeLike = "float32",
        name: str | None = None,
    ) -> None:
        super().__init__(name=name, moving_rate=moving_rate, bit_length=bit_length, dtype=dtype)

    def _get_class(self) -> type:
        return FakeQuanterWithAbsMaxObserverLayer


class FakeQuanterWithAbsMaxObserverLayer(BaseQuanter):
    """The quanter that `FakeQuanterWithAbsMaxObserver` makes."""

    def __init__(
        self,
        layer: Layer,
        name: str | None = None,
        moving_rate: float = 0.9,
        bit_length: int = 8,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        self._moving_rate, self._bit_length = moving_rate, bit_length
        add_moving_average(self, name or "quant_dequant", 0.001, 1.0, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return round_by_moving_average(self, input, self._moving_rate, self._bit_length)

    def bit_length(self) -> int:
        return self._bit_length

    def quant_axis(self) -> int:
        return -1

    def scales(self) -> Tensor:
        scale: Tensor = self._scale
        return scale

    def zero_points(self) -> None:
        return None
