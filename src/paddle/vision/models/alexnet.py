"""AlexNet (Krizhevsky et al., 2012)."""

from __future__ import annotations

from paddle import nn
from paddle.nn import functional as F
from paddle.vision.models._blocks import chain, scaling_dropout, uniform_within
from paddle.vision.models._published import variant
from paddlewheel.tensor.tensor import Tensor

__all__ = ["AlexNet", "alexnet"]


def _conv(inputs: int, outputs: int, size: int, stride: int = 1, padding: int = 1) -> nn.Conv2D:
    attr = uniform_within((inputs * size * size) ** -0.5)
    return nn.Conv2D(inputs, outputs, size, stride, padding, weight_attr=attr, bias_attr=attr)


def _pooled(conv: nn.Conv2D) -> nn.Layer:
    return chain(_conv=conv, relu=nn.ReLU(), _pool=nn.MaxPool2D(3, 2))


class AlexNet(nn.Layer):
    """For images of 224x224. It ends after the convolutions unless `num_classes` is positive."""

    def __init__(self, num_classes: int = 1000) -> None:
        super().__init__()
        self.num_classes = num_classes
        self._conv1, self._conv2 = _pooled(_conv(3, 64, 11, 4, 2)), _pooled(_conv(64, 192, 5, 1, 2))
        self._conv3, self._conv4 = _conv(192, 384, 3), _conv(384, 256, 3)
        self._conv5 = _pooled(_conv(256, 256, 3))
        if num_classes > 0:
            attr = uniform_within(9216**-0.5)
            self._drop1, self._fc6 = scaling_dropout(0.5), nn.Linear(9216, 4096, attr, attr)
            self._drop2, self._fc7 = scaling_dropout(0.5), nn.Linear(4096, 4096, attr, attr)
            self._fc8 = nn.Linear(4096, num_classes, attr, attr)

    def forward(self, inputs: Tensor) -> Tensor:
        x = self._conv2(self._conv1(inputs))
        x = self._conv5(F.relu(self._conv4(F.relu(self._conv3(x)))))
        if self.num_classes <= 0:
            return x
        x = F.relu(self._fc6(self._drop1(x.flatten(1))))
        return self._fc8(F.relu(self._fc7(self._drop2(x))))


alexnet = variant("alexnet", AlexNet)
