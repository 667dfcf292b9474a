"""MobileNetV2 (Sandler et al., 2018)."""

from __future__ import annotations

from functools import partial
from typing import Any

from paddle import nn
from paddle.vision.models._blocks import Classifier, rounded_channels
from paddle.vision.models._published import at_scale, with_weights
from paddle.vision.ops.convolution import ConvNormActivation
from paddlewheel.tensor.tensor import Tensor

__all__ = ["MobileNetV2", "mobilenet_v2"]

_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)
"""For each stage: the expansion factor, the channels, the number of blocks and the first block's stride."""

_conv = partial(ConvNormActivation, activation_layer=nn.ReLU6)


class InvertedResidual(nn.Layer):
    """Expands, filters each channel and projects, beside a shortcut where the shapes allow one."""

    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        self.use_res_connect, hidden = stride == 1 and inputs == outputs, inputs * expansion
        self.conv = nn.Sequential(
            *([_conv(inputs, hidden, 1)] if expansion != 1 else []),
            _conv(hidden, hidden, 3, stride, groups=hidden),
            nn.Conv2D(hidden, outputs, 1, bias=False),
            nn.BatchNorm2D(outputs),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(x) if self.use_res_connect else self.conv(x)


class MobileNetV2(Classifier):
    """Inverted residual blocks, with `scale` times the usual channels."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        inputs, self.last_channel = rounded_channels(32 * scale), rounded_channels(1280 * max(1, scale))
        layers: list[nn.Layer] = [_conv(3, inputs, 3, 2)]
        for expansion, channels, blocks, stride in _STAGES:
            outputs = rounded_channels(channels * scale)
            for index in range(blocks):
                layers.append(InvertedResidual(inputs, outputs, 1 if index else stride, expansion))
                inputs = outputs
        self.features = nn.Sequential(*layers, _conv(inputs, self.last_channel, 1))
        self._add_ending(
            "pool2d_avg",
            classifier=lambda: nn.Sequential(nn.Dropout(0.2), nn.Linear(self.last_channel, num_classes)),
        )


def mobilenet_v2(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV2:
    """A `MobileNetV2`. `pretrained` downloads its ImageNet weights, which exist at scale 1."""
    return with_weights(MobileNetV2(scale, **kwargs), pretrained, at_scale("mobilenet_v2", scale))
