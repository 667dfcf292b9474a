"""DenseNet (Huang et al., 2016)."""

from __future__ import annotations

from paddle import nn
from paddle.tensor.manipulation import concat
from paddle.vision.models._blocks import Classifier, chain, scaling_dropout, uniform_within
from paddle.vision.models._published import variant
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

__all__ = ["DenseNet", "densenet121", "densenet161", "densenet169", "densenet201", "densenet264"]

_SHAPES = {
    121: (32, (6, 12, 24, 16)),
    161: (48, (6, 12, 36, 24)),
    169: (32, (6, 12, 32, 32)),
    201: (32, (6, 12, 48, 32)),
    264: (32, (6, 12, 64, 48)),
}
"""For each depth: the channels that a layer adds (the growth rate), and the layers in each block."""


def _norm_conv(inputs: int, outputs: int, size: int) -> nn.Layer:
    norm = nn.BatchNorm(inputs, "relu")
    return chain(_batch_norm=norm, _conv=nn.Conv2D(inputs, outputs, size, 1, size // 2, bias=False))


class DenseLayer(nn.Sequential):
    """Appends `growth` channels to its input."""

    def __init__(self, inputs: int, hidden: int, growth: int, dropout: float) -> None:
        super().__init__()
        self.bn_ac_func1, self.bn_ac_func2 = _norm_conv(inputs, hidden, 1), _norm_conv(hidden, growth, 3)
        if dropout:
            self.dropout_func = scaling_dropout(dropout)

    def forward(self, input: Tensor) -> Tensor:
        return concat([input, super().forward(input)], 1)


class DenseNet(Classifier):
    """Four dense blocks. A layer's bottleneck has `bn_size` times the channels that the layer adds."""

    def __init__(
        self,
        layers: int = 121,
        bn_size: int = 4,
        dropout: float = 0.0,
        num_classes: int = 1000,
        with_pool: bool = True,
    ) -> None:
        super().__init__(num_classes, with_pool)
        require_choice(layers, _SHAPES, "layers")
        growth, counts = _SHAPES[layers]
        channels = 2 * growth
        first = nn.Conv2D(3, channels, 7, 2, 3, bias=False)
        self.conv1_func = chain(_conv=first, _batch_norm=nn.BatchNorm(channels, "relu"))
        self.pool2d_max = nn.MaxPool2D(3, 2, 1)
        for stage, count in enumerate(counts, 2):
            block = self.add_sublayer(f"db_conv_{stage}", nn.Sequential())
            for index in range(1, count + 1):
                block.add_sublayer(
                    f"conv{stage}_{index}", DenseLayer(channels, bn_size * growth, growth, dropout)
                )
                channels += growth
            if stage < 5:
                halve = chain(
                    conv_ac_func=_norm_conv(channels, channels // 2, 1), pool2d_avg=nn.AvgPool2D(2, 2)
                )
                self.add_sublayer(f"tr_conv{stage}_blk", halve)
                channels //= 2
        self.batch_norm = nn.BatchNorm(channels, "relu")
        self._add_ending(
            "pool2d_avg", out=lambda: nn.Linear(channels, num_classes, uniform_within(channels**-0.5))
        )


densenet121 = variant("densenet121", DenseNet, layers=121)
densenet161 = variant("densenet161", DenseNet, layers=161)
densenet169 = variant("densenet169", DenseNet, layers=169)
densenet201 = variant("densenet201", DenseNet, layers=201)
densenet264 = variant("densenet264", DenseNet, layers=264)
