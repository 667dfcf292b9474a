"""The benchmarked networks that `paddle.vision.models` lacks. They run on paddlewheel and on PaddlePaddle."""

import paddle
from paddle import nn


class UNet(nn.Layer):
    """One level of a U-Net, with the deeper ones inside it."""

    def __init__(self, channels: int = 3, width: int = 32, depth: int = 3) -> None:
        super().__init__()
        self.enter = _twice(channels, width)
        self.is_deepest = depth == 0
        if depth:
            inner = UNet(width, 2 * width, depth - 1)
            self.deeper = nn.Sequential(nn.MaxPool2D(2), inner, nn.Conv2DTranspose(2 * width, width, 2, 2))
            self.leave = _twice(2 * width, width)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        x = self.enter(x)
        return x if self.is_deepest else self.leave(paddle.concat([x, self.deeper(x)], 1))


def _twice(channels: int, width: int) -> nn.Layer:
    units = ([nn.Conv2D(c, width, 3, padding=1), nn.BatchNorm2D(width), nn.ReLU()] for c in (channels, width))
    return nn.Sequential(*(layer for unit in units for layer in unit))


class VisionTransformer(nn.Layer):
    """The sizes of ViT-Tiny."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2D(3, 192, 16, 16)
        block = nn.TransformerEncoderLayer(192, 3, 768, 0.0, "gelu", normalize_before=True)
        self.encoder = nn.TransformerEncoder(block, 12, nn.LayerNorm(192))
        self.head = nn.Linear(192, 1000)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.encoder(self.patches(x).flatten(2).transpose([0, 2, 1])).mean(1))


class Tagger(nn.Layer):
    """Two bidirectional LSTM layers, as in a text recogniser."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(128, 256, 2, direction="bidirect")
        self.head = nn.Linear(512, 100)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.lstm(x)[0])
