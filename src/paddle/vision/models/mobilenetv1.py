"""MobileNet (Howard et al., 2017)."""

from __future__ import annotations

from typing import Any

from paddle import nn
from paddle.vision.models._blocks import Classifier, chain
from paddle.vision.models._published import at_scale, with_weights
from paddle.vision.ops.convolution import ConvNormActivation

__all__ = ["MobileNetV1", "mobilenet_v1"]

_BLOCKS = {
    "conv2_1": (64, 1),
    "conv2_2": (128, 2),
    "conv3_1": (128, 1),
    "conv3_2": (256, 2),
    "conv4_1": (256, 1),
    "conv4_2": (512, 2),
    **{f"conv5_{index}": (512, 1) for index in range(1, 6)},
    "conv5_6": (1024, 2),
    "conv6": (1024, 1),
}
"""The output channels and the stride of each block."""


class MobileNetV1(Classifier):
    """Depthwise separable convolutions, with `scale` times the usual channels."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.scale, inputs = scale, int(32 * scale)
        self.conv1 = ConvNormActivation(3, inputs, 3, 2)
        for name, (channels, stride) in _BLOCKS.items():
            depthwise = ConvNormActivation(inputs, inputs, 3, stride, groups=inputs)
            pointwise = ConvNormActivation(inputs, inputs := int(channels * scale), 1)
            self.add_sublayer(name, chain(_depthwise_conv=depthwise, _pointwise_conv=pointwise))
        self._add_ending("pool2d_avg", fc=lambda: nn.Linear(inputs, num_classes))


def mobilenet_v1(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV1:
    """A `MobileNetV1`. `pretrained` downloads its ImageNet weights, which exist at scale 1."""
    return with_weights(MobileNetV1(scale, **kwargs), pretrained, at_scale("mobilenet_v1", scale))
