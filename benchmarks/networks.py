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


class Recogniser(nn.Layer):
    """Reads a line of text of any width: convolutions, then attention along the line."""

    def __init__(self) -> None:
        super().__init__()
        stages = [(3, 32, 2), (32, 64, 2), (64, 128, (2, 1)), (128, 128, (2, 1))]
        units = (
            [nn.Conv2D(a, b, 3, stride, 1), nn.BatchNorm2D(b), nn.Hardswish()] for a, b, stride in stages
        )
        self.features = nn.Sequential(*(layer for unit in units for layer in unit))
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(128, 4, 256, 0.0), 2)
        self.head = nn.Linear(128, 2000)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        columns = self.features(x).mean(2).transpose([0, 2, 1])
        return nn.functional.softmax(self.head(self.encoder(columns)))


class SentenceEncoder(nn.Layer):
    """Classifies a padded batch of embedded sentences, which fill from half of its length to all of it."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(128, 4, 512), 3)
        self.head = nn.Linear(128, 5)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        batch, length, _ = x.shape
        lengths = paddle.linspace(length / 2, length, batch)
        is_word = (paddle.arange(length, dtype="float32") < lengths[:, None]).astype(x.dtype)
        states = self.encoder(x, (is_word[:, None, None] - 1) * 1e4)
        return self.head((states * is_word[..., None]).sum(1) / is_word.sum(1, keepdim=True))


Cache = tuple[paddle.Tensor, paddle.Tensor]
"""The keys and the values of one block, as `[batch, heads, tokens, width of a head]`."""


class Decoder(nn.Layer):
    """A language model of 27 million parameters. It gives the scores of the next token, and longer caches."""

    WIDTH, HEADS = 512, 8

    def __init__(self) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(6000, self.WIDTH), nn.Embedding(4096, self.WIDTH)
        self.blocks = nn.LayerList([_DecoderBlock(self.WIDTH, self.HEADS) for _ in range(6)])
        self.head = nn.Sequential(nn.LayerNorm(self.WIDTH), nn.Linear(self.WIDTH, 6000))

    def empty_caches(self) -> list[Cache]:
        nothing = paddle.zeros([1, self.HEADS, 0, self.WIDTH // self.HEADS])
        return [(nothing, nothing)] * len(self.blocks)

    def forward(self, tokens: paddle.Tensor, caches: list[Cache]) -> tuple[paddle.Tensor, list[Cache]]:
        past = caches[0][0].shape[2]
        positions = paddle.arange(past + tokens.shape[1])
        mask = (positions > positions[past:, None]).astype("float32") * -1e4
        x, grown = self.words(tokens) + self.positions(positions[past:]), []
        for block, cache in zip(self.blocks, caches):
            x, cache = block(x, cache, mask)
            grown.append(cache)
        return self.head(x[:, -1]), grown


class _DecoderBlock(nn.Layer):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        widen, narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), widen, nn.GELU(), narrow)

    def forward(self, x: paddle.Tensor, cache: Cache, mask: paddle.Tensor) -> tuple[paddle.Tensor, Cache]:
        batch, length, _ = x.shape
        parts = self.project(x).reshape([batch, length, 3, self.heads, -1]).transpose([2, 0, 3, 1, 4])
        query, *new = parts.unbind()
        keys, values = (paddle.concat(pair, 2) for pair in zip(cache, new))
        scores = paddle.matmul(query, keys, transpose_y=True) * query.shape[-1] ** -0.5 + mask
        mixed = nn.functional.softmax(scores) @ values
        x = x + self.merge(mixed.transpose([0, 2, 1, 3]).reshape(x.shape))
        return x + self.feed_forward(x), (keys, values)
