"""Layers that round a tensor to levels, or only measure its scale. They update their scales in training."""

from __future__ import annotations

from paddle._arguments import DTypeLike
from paddle.nn.layer.layers import Layer
from paddle.nn.quant._scales import (
    ScaleKeeper,
    add_moving_average,
    scale_parameter,
    store,
    store_moving_average,
)
from paddlewheel.ops.quantization import fake
from paddlewheel.ops.quantization.levels import TIES_AWAY
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


def round_by_moving_average(layer: Layer, x: Tensor, moving_rate: float, bits: int) -> Tensor:
    """`x` rounded by the scale of a layer that has had `add_moving_average`, which training updates."""
    out, *statistics = fake.fake_quantize_dequantize_moving_average_abs_max(
        x, layer._scale, layer._accum, layer._state, float(moving_rate), bits, not layer.training
    )
    if layer.training:
        store_moving_average(layer, statistics)
    return out


class _ByLargestMagnitude(ScaleKeeper):
    _scale: Tensor | None

    def _note(self, scale: Tensor) -> None:
        if self._scale is not None and self.training:
            store(self._scale, scale)
            self._agree_on(self._scale)


class FakeQuantAbsMax(_ByLargestMagnitude):
    """Rounds its input to levels that reach to its largest magnitude."""

    def __init__(
        self,
        name: str | None = None,
        quant_bits: int = 8,
        dtype: DTypeLike = "float32",
        quant_on_weight: bool = False,
        reduce_type: str | None = None,
    ) -> None:
        super().__init__(reduce_type)
        self._quant_bits, self._name = quant_bits, name
        scale_name = f"{name or 'quant_dequant'}.scale"
        self._scale = scale_parameter(self, scale_name, 0.001, dtype) if quant_on_weight else None

    def forward(self, input: Tensor) -> Tensor:
        out, scale = fake.fake_quantize_dequantize_abs_max(input, self._quant_bits)
        self._note(scale)
        return out


class FakeQuantChannelWiseAbsMax(_ByLargestMagnitude):
    """Rounds each channel of a weight to levels that reach to that channel's largest magnitude."""

    def __init__(
        self,
        name: str | None = None,
        channel_num: int | None = None,
        quant_bits: int = 8,
        quant_axis: int = 0,
        dtype: DTypeLike = "float32",
        quant_on_weight: bool = False,
        reduce_type: str | None = None,
    ) -> None:
        super().__init__(reduce_type)
        if not quant_on_weight or channel_num is None:
            raise InvalidArgument(
                "scales by channel are for weights: give `quant_on_weight` and `channel_num`"
            )
        self._quant_bits, self._quant_axis, self._name = quant_bits, quant_axis, name
        self._scale = scale_parameter(self, f"{name or 'quant_dequant'}.scale", 0.0, dtype, (channel_num,))

    def forward(self, input: Tensor) -> Tensor:
        out, scale = fake.fake_channel_wise_quantize_dequantize_abs_max(
            input, self._quant_bits, TIES_AWAY, self._quant_axis
        )
        self._note(scale)
        return out


class FakeQuantMovingAverageAbsMax(ScaleKeeper):
    """Rounds its input to levels that reach to a moving average of the largest magnitudes in training."""

    def __init__(
        self,
        name: str | None = None,
        moving_rate: float = 0.9,
        quant_bits: int = 8,
        dtype: DTypeLike = "float32",
        reduce_type: str | None = None,
    ) -> None:
        super().__init__(reduce_type)
        self._moving_rate, self._quant_bits = moving_rate, quant_bits
        add_moving_average(self, name or "quant_dequant", 0.001, 1.0, dtype)

    def forward(self, input: Tensor) -> Tensor:
        out = round_by_moving_average(self, input, self._moving_rate, self._quant_bits)
        if self.training:
            self._agree_on(self._scale)
        return out


class MovingAverageAbsMaxScale(ScaleKeeper):
    """Passes its input on, and in training keeps a moving average of the largest magnitudes."""

    def __init__(
        self,
        name: str | None = None,
        moving_rate: float = 0.9,
        dtype: DTypeLike = "float32",
        reduce_type: str | None = None,
    ) -> None:
        super().__init__(reduce_type)
        self._moving_rate = moving_rate
        add_moving_average(self, name or "outscale", 0.0, 0.0, dtype)

    def forward(self, input: Tensor) -> Tensor:
        if self.training:
            _, *statistics = fake.moving_average_abs_max_scale(
                input.detach(), self._accum, self._state, float(self._moving_rate)
            )
            store_moving_average(self, statistics)
            self._agree_on(self._scale)
        return input


class QuantStub(MovingAverageAbsMaxScale):
    """Marks a tensor in a model's `forward` whose scale is to be measured."""
