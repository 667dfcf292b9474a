"""SqueezeNet (Iandola et al., 2016)."""

from __future__ import annotations

from paddle import nn
from paddle.nn import functional as F
from paddle.tensor.manipulation import concat
from paddle.vision.models._blocks import Classifier, chain, scaling_dropout
from paddle.vision.models._published import variant
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

__all__ = ["SqueezeNet", "squeezenet1_0", "squeezenet1_1"]

_SQUEEZED = 16, 16, 32, 32, 48, 48, 64, 64
_POOLS_BEFORE = {"1.0": (1, 4, 8), "1.1": (1, 3, 5)}


def _conv(inputs: int, outputs: int, size: int) -> nn.Layer:
    return chain(_conv=nn.Conv2D(inputs, outputs, size, padding=size // 2), relu=nn.ReLU())


class Fire(nn.Layer):
    """Squeezes the channels, then expands them eightfold by convolutions of 1x1 and of 3x3."""

    def __init__(self, inputs: int, squeezed: int) -> None:
        super().__init__()
        self._conv = _conv(inputs, squeezed, 1)
        self._conv_path1, self._conv_path2 = (_conv(squeezed, 4 * squeezed, size) for size in (1, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self._conv(x)
        return concat([self._conv_path1(x), self._conv_path2(x)], 1)


class SqueezeNet(Classifier):
    """`version` is "1.0", or "1.1", which pools earlier. The scores come before the last pooling."""

    def __init__(self, version: str, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        require_choice(version, _POOLS_BEFORE, "version")
        inputs, size, padding = (96, 7, 0) if version == "1.0" else (64, 3, 1)
        self.version, self._conv, self._pool = (
            version,
            nn.Conv2D(3, inputs, size, 2, padding),
            nn.MaxPool2D(3, 2),
        )
        for index, squeezed in enumerate(_SQUEEZED, 1):
            self.add_sublayer(f"_conv{index}", Fire(inputs, squeezed))
            inputs = 8 * squeezed
        if num_classes > 0:
            self._drop, self._conv9 = scaling_dropout(0.5), nn.Conv2D(inputs, num_classes, 1)
        self._avg_pool = nn.AdaptiveAvgPool2D(1)

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(self._conv(x))
        for index in range(1, len(_SQUEEZED) + 1):
            x = getattr(self, f"_conv{index}")(self._pool(x) if index in _POOLS_BEFORE[self.version] else x)
        if self.num_classes > 0:
            x = self._conv9(self._drop(x))
        return self._avg_pool(F.relu(x)).flatten(1) if self.with_pool else x


squeezenet1_0 = variant("squeezenet1_0", SqueezeNet, version="1.0")
squeezenet1_1 = variant("squeezenet1_1", SqueezeNet, version="1.1")
