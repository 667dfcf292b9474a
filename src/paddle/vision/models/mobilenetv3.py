"""MobileNetV3 (Howard et al., 2019)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from paddle import nn
from paddle.nn import Hardswish, ReLU
from paddle.vision.models._blocks import Classifier, LayerMaker, rounded_channels
from paddle.vision.models._published import at_scale, with_weights
from paddle.vision.ops.convolution import ConvNormActivation
from paddlewheel.tensor.tensor import Tensor

__all__ = ["MobileNetV3Large", "MobileNetV3Small", "mobilenet_v3_large", "mobilenet_v3_small"]


class _Row(NamedTuple):
    """A block, as the tables of the paper give it."""

    size: int
    expanded: int
    outputs: int
    excites: bool
    activation: LayerMaker
    stride: int = 1


_SMALL = (
    _Row(3, 16, 16, True, ReLU, 2),
    _Row(3, 72, 24, False, ReLU, 2),
    _Row(3, 88, 24, False, ReLU),
    _Row(5, 96, 40, True, Hardswish, 2),
    *[_Row(5, 240, 40, True, Hardswish)] * 2,
    _Row(5, 120, 48, True, Hardswish),
    _Row(5, 144, 48, True, Hardswish),
    _Row(5, 288, 96, True, Hardswish, 2),
    *[_Row(5, 576, 96, True, Hardswish)] * 2,
)
_LARGE = (
    _Row(3, 16, 16, False, ReLU),
    _Row(3, 64, 24, False, ReLU, 2),
    _Row(3, 72, 24, False, ReLU),
    _Row(5, 72, 40, True, ReLU, 2),
    *[_Row(5, 120, 40, True, ReLU)] * 2,
    _Row(3, 240, 80, False, Hardswish, 2),
    _Row(3, 200, 80, False, Hardswish),
    *[_Row(3, 184, 80, False, Hardswish)] * 2,
    _Row(3, 480, 112, True, Hardswish),
    _Row(3, 672, 112, True, Hardswish),
    _Row(5, 672, 160, True, Hardswish, 2),
    *[_Row(5, 960, 160, True, Hardswish)] * 2,
)

_conv = partial(ConvNormActivation, norm_layer=partial(nn.BatchNorm2D, momentum=0.99, epsilon=0.001))


class SqueezeExcitation(nn.Layer):
    """Scales each channel by a gate that sees the means of all channels."""

    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.avgpool = nn.AdaptiveAvgPool2D(1)
        self.fc1, self.fc2 = nn.Conv2D(channels, squeezed, 1), nn.Conv2D(squeezed, channels, 1)
        self.activation, self.scale_activation = ReLU(), nn.Hardsigmoid()

    def forward(self, x: Tensor) -> Tensor:
        return x * self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(x)))))


class InvertedResidual(nn.Sequential):
    """Expands, filters each channel, excites and projects, beside a shortcut where the shapes allow one."""

    def __init__(self, inputs: int, row: _Row) -> None:
        super().__init__()
        size, hidden, outputs, excites, activation, stride = row
        self.use_res_connect = stride == 1 and inputs == outputs
        if hidden != inputs:
            self.expand_conv = _conv(inputs, hidden, 1, activation_layer=activation)
        self.bottleneck_conv = _conv(hidden, hidden, size, stride, groups=hidden, activation_layer=activation)
        if excites:
            self.mid_se = SqueezeExcitation(hidden, rounded_channels(hidden // 4))
        self.linear_conv = _conv(hidden, outputs, 1, activation_layer=None)

    def forward(self, input: Tensor) -> Tensor:
        y = super().forward(input)
        return input + y if self.use_res_connect else y


class MobileNetV3(Classifier):
    """Blocks as `rows` gives them, with `scale` times the channels."""

    def __init__(
        self, rows: Sequence[_Row], last_channel: int, scale: float, num_classes: int, with_pool: bool
    ) -> None:
        super().__init__(num_classes, with_pool)
        self.scale, self.last_channel = scale, rounded_channels(last_channel * scale)
        inputs = rounded_channels(16 * scale)
        self.conv, self.blocks = _conv(3, inputs, 3, 2, activation_layer=Hardswish), nn.Sequential()
        for index, row in enumerate(rows):
            expanded, outputs = rounded_channels(row.expanded * scale), rounded_channels(row.outputs * scale)
            block = InvertedResidual(inputs, row._replace(expanded=expanded, outputs=outputs))
            self.blocks.add_sublayer(str(index), block)
            inputs = outputs
        self.lastconv = _conv(inputs, 6 * inputs, 1, activation_layer=Hardswish)

        def head() -> nn.Layer:
            hidden = nn.Linear(6 * inputs, self.last_channel)
            return nn.Sequential(
                hidden, Hardswish(), nn.Dropout(0.2), nn.Linear(self.last_channel, num_classes)
            )

        self._add_ending("avgpool", classifier=head)


class MobileNetV3Small(MobileNetV3):
    """The network of 11 blocks."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(_SMALL, 1024, scale, num_classes, with_pool)


class MobileNetV3Large(MobileNetV3):
    """The network of 15 blocks."""

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(_LARGE, 1280, scale, num_classes, with_pool)


def mobilenet_v3_small(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV3Small:
    """A `MobileNetV3Small`. `pretrained` downloads its ImageNet weights, which exist at scale 1."""
    return with_weights(MobileNetV3Small(scale, **kwargs), pretrained, at_scale("mobilenet_v3_small", scale))


def mobilenet_v3_large(pretrained: bool = False, scale: float = 1.0, **kwargs: Any) -> MobileNetV3Large:
    """A `MobileNetV3Large`. `pretrained` downloads its ImageNet weights, which exist at scale 1."""
    return with_weights(MobileNetV3Large(scale, **kwargs), pretrained, at_scale("mobilenet_v3_large", scale))
