"""GoogLeNet (Szegedy et al., 2014)."""

from __future__ import annotations

from paddle import nn
from paddle.nn import functional as F
from paddle.tensor.manipulation import concat
from paddle.vision.models._blocks import Classifier, chain, scaling_dropout, uniform_within
from paddle.vision.models._published import variant
from paddlewheel.tensor.tensor import Tensor

__all__ = ["GoogLeNet", "googlenet"]

_BLOCKS = {
    "3a": (192, 64, 96, 128, 16, 32, 32),
    "3b": (256, 128, 128, 192, 32, 96, 64),
    "4a": (480, 192, 96, 208, 16, 48, 64),
    "4b": (512, 160, 112, 224, 24, 64, 64),
    "4c": (512, 128, 128, 256, 24, 64, 64),
    "4d": (512, 112, 144, 288, 32, 64, 64),
    "4e": (528, 256, 160, 320, 32, 128, 128),
    "5a": (832, 256, 160, 320, 32, 128, 128),
    "5b": (832, 384, 192, 384, 48, 128, 128),
}


def _conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Layer:
    return chain(_conv=nn.Conv2D(inputs, outputs, size, stride, size // 2, bias=False))


def _linear(inputs: int, outputs: int, fan: int = 1024) -> nn.Linear:
    return nn.Linear(inputs, outputs, uniform_within((3 / fan) ** 0.5))


class Inception(nn.Layer):
    """Convolutions of three sizes and a pooling, side by side."""

    def __init__(
        self, inputs: int, one: int, to_three: int, three: int, to_five: int, five: int, pooled: int
    ) -> None:
        super().__init__()
        self._conv1 = _conv(inputs, one)
        self._conv3r, self._conv3 = _conv(inputs, to_three), _conv(to_three, three, 3)
        self._conv5r, self._conv5 = _conv(inputs, to_five), _conv(to_five, five, 5)
        self._pool, self._convprj = nn.MaxPool2D(3, 1, 1), _conv(inputs, pooled)

    def forward(self, x: Tensor) -> Tensor:
        three, five = self._conv3(self._conv3r(x)), self._conv5(self._conv5r(x))
        return F.relu(concat([self._conv1(x), three, five, self._convprj(self._pool(x))], 1))


class GoogLeNet(Classifier):
    """For images of 224x224. It gives the scores, and then those of the two auxiliary classifiers."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self._conv, self._pool = _conv(3, 64, 7, 2), nn.MaxPool2D(3, 2)
        self._conv_1, self._conv_2 = _conv(64, 64), _conv(64, 192, 3)
        for name, channels in _BLOCKS.items():
            self.add_sublayer(f"_ince{name}", Inception(*channels))
        if with_pool:
            self._pool_5 = nn.AdaptiveAvgPool2D(1)
            self._pool_o1, self._pool_o2 = nn.AvgPool2D(5, 3), nn.AvgPool2D(5, 3)
        if num_classes > 0:
            self._drop, self._fc_out = scaling_dropout(0.4), _linear(1024, num_classes)
            self._conv_o1, self._fc_o1 = _conv(512, 128), _linear(1152, 1024, 2048)
            self._drop_o1, self._out1 = scaling_dropout(0.7), _linear(1024, num_classes)
            self._conv_o2, self._fc_o2 = _conv(528, 128), _linear(1152, 1024, 2048)
            self._drop_o2, self._out2 = scaling_dropout(0.7), _linear(1024, num_classes)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:  # type: ignore[override]
        x, after = self._conv_2(self._conv_1(self._pool(self._conv(x)))), {}
        for name in _BLOCKS:
            x = after[name] = getattr(self, f"_ince{name}")(self._pool(x) if name.endswith("a") else x)
        early, late = after["4a"], after["4d"]
        if self.with_pool:
            x, early, late = self._pool_5(x), self._pool_o1(early), self._pool_o2(late)
        if self.num_classes > 0:
            x = self._fc_out(self._drop(x).flatten(1))
            early = self._out1(self._drop_o1(F.relu(self._fc_o1(self._conv_o1(early).flatten(1)))))
            late = self._out2(self._drop_o2(self._fc_o2(self._conv_o2(late).flatten(1))))
        return x, early, late


googlenet = variant("googlenet", GoogLeNet)
