"""ShuffleNet V2 (Ma et al., 2018)."""

from __future__ import annotations

from functools import partial

from paddle import nn
from paddle.tensor.manipulation import concat, split
from paddle.vision.models._blocks import Classifier, LayerMaker
from paddle.vision.models._published import variant
from paddle.vision.ops.convolution import ConvNormActivation
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "ShuffleNetV2",
    "shufflenet_v2_swish",
    "shufflenet_v2_x0_5",
    "shufflenet_v2_x0_25",
    "shufflenet_v2_x0_33",
    "shufflenet_v2_x1_0",
    "shufflenet_v2_x1_5",
    "shufflenet_v2_x2_0",
]

_ACTIVATIONS: dict[str | None, LayerMaker | None] = {"relu": nn.ReLU, "swish": nn.Swish, None: None}
_CHANNELS = {
    0.25: (24, 48, 96, 512),
    0.33: (32, 64, 128, 512),
    0.5: (48, 96, 192, 1024),
    1.0: (116, 232, 464, 1024),
    1.5: (176, 352, 704, 1024),
    2.0: (224, 488, 976, 2048),
}
"""For each scale: the channels of the three stages and of the last convolution."""


def _depthwise(channels: int, stride: int) -> nn.Layer:
    return ConvNormActivation(channels, channels, 3, stride, groups=channels, activation_layer=None)


def _interleaved(left: Tensor, right: Tensor) -> Tensor:
    """A shuffle of two groups, in ops that every reader of a saved model has."""
    return concat([left.unsqueeze(2), right.unsqueeze(2)], 2).flatten(1, 2)


class InvertedResidual(nn.Layer):
    """Transforms half of the channels, and shuffles them with the others."""

    def __init__(self, channels: int, pointwise: LayerMaker) -> None:
        super().__init__()
        half = channels // 2
        self._conv_pw, self._conv_dw = pointwise(half, half), _depthwise(half, 1)
        self._conv_linear = pointwise(half, half)

    def forward(self, x: Tensor) -> Tensor:
        kept, changed = split(x, 2, 1)
        return _interleaved(kept, self._conv_linear(self._conv_dw(self._conv_pw(changed))))


class InvertedResidualDS(nn.Layer):
    """Halves the size in two branches, and shuffles their channels."""

    def __init__(self, inputs: int, outputs: int, pointwise: LayerMaker) -> None:
        super().__init__()
        half = outputs // 2
        self._conv_dw_1, self._conv_linear_1 = _depthwise(inputs, 2), pointwise(inputs, half)
        self._conv_pw_2, self._conv_dw_2 = pointwise(inputs, half), _depthwise(half, 2)
        self._conv_linear_2 = pointwise(half, half)

    def forward(self, x: Tensor) -> Tensor:
        left = self._conv_linear_1(self._conv_dw_1(x))
        return _interleaved(left, self._conv_linear_2(self._conv_dw_2(self._conv_pw_2(x))))


class ShuffleNetV2(Classifier):
    """`scale` is 0.25, 0.33, 0.5, 1, 1.5 or 2, and `act` is "relu", "swish" or None."""

    def __init__(
        self, scale: float = 1.0, act: str | None = "relu", num_classes: int = 1000, with_pool: bool = True
    ) -> None:
        super().__init__(num_classes, with_pool)
        require_choice(scale, _CHANNELS, "scale")
        require_choice(act, _ACTIVATIONS, "act")
        self.scale, (*stages, last), inputs = scale, _CHANNELS[scale], 24
        pointwise = partial(ConvNormActivation, kernel_size=1, activation_layer=_ACTIVATIONS[act])
        self._conv1 = ConvNormActivation(3, inputs, 3, 2, activation_layer=_ACTIVATIONS[act])
        self._max_pool = nn.MaxPool2D(3, 2, 1)
        for stage, (channels, blocks) in enumerate(zip(stages, (4, 8, 4)), 2):
            self.add_sublayer(f"{stage}_1", InvertedResidualDS(inputs, channels, pointwise))
            for index in range(2, blocks + 1):
                self.add_sublayer(f"{stage}_{index}", InvertedResidual(channels, pointwise))
            inputs = channels
        self._last_conv = pointwise(inputs, last)
        self._add_ending("_pool2d_avg", _fc=lambda: nn.Linear(last, num_classes))


shufflenet_v2_x0_25 = variant("shufflenet_v2_x0_25", ShuffleNetV2, scale=0.25)
shufflenet_v2_x0_33 = variant("shufflenet_v2_x0_33", ShuffleNetV2, scale=0.33)
shufflenet_v2_x0_5 = variant("shufflenet_v2_x0_5", ShuffleNetV2, scale=0.5)
shufflenet_v2_x1_0 = variant("shufflenet_v2_x1_0", ShuffleNetV2, scale=1.0)
shufflenet_v2_x1_5 = variant("shufflenet_v2_x1_5", ShuffleNetV2, scale=1.5)
shufflenet_v2_x2_0 = variant("shufflenet_v2_x2_0", ShuffleNetV2, scale=2.0)
shufflenet_v2_swish = variant("shufflenet_v2_swish", ShuffleNetV2, act="swish")
