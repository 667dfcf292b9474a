"""Inception v3 (Szegedy et al., 2015)."""

from __future__ import annotations

from collections.abc import Sequence

from paddle import nn
from paddle.tensor.manipulation import concat
from paddle.vision.models._blocks import Classifier, chain, scaling_dropout, uniform_within
from paddle.vision.models._published import variant
from paddle.vision.ops.convolution import ConvNormActivation as Conv
from paddlewheel.tensor.tensor import Tensor

__all__ = ["InceptionV3", "inception_v3"]

Layers = dict[str, nn.Layer]


class Branches(nn.Layer):
    """Concatenates the channels of parallel branches.

    Two layers whose names end in "a" and "b" fork a branch: they take the same input, and both outputs are
    kept.
    """

    def __init__(self, *branches: Layers) -> None:
        super().__init__()
        self._branches = [list(branch) for branch in branches]
        for branch in branches:
            for name, layer in branch.items():
                self.add_sublayer(name, layer)

    def forward(self, x: Tensor) -> Tensor:
        outputs = []
        for branch in self._branches:
            y = x
            for name in branch:
                if name.endswith("a"):
                    outputs.append(getattr(self, name)(y))
                else:
                    y = getattr(self, name)(y)
            outputs.append(y)
        return concat(outputs, 1)


def _branch(name: str, inputs: int, *steps: tuple[int, int | Sequence[int]], halves: bool = False) -> Layers:
    """Convolutions, each given by its channels and its size. Only a last one that `halves` has no padding."""
    layers: Layers = {}
    for index, (outputs, size) in enumerate(steps, 1):
        conv = (
            Conv(inputs, outputs, size, 2, 0)
            if halves and index == len(steps)
            else Conv(inputs, outputs, size)
        )
        layers[f"branch{name}_{index}" if len(steps) > 1 else f"branch{name}"], inputs = conv, outputs
    return layers


def _fork(name: str) -> Layers:
    return {f"branch{name}a": Conv(384, 384, (1, 3)), f"branch{name}b": Conv(384, 384, (3, 1))}


def _averaged(inputs: int, outputs: int) -> Layers:
    return {
        "branch_pool": nn.AvgPool2D(3, 1, 1, exclusive=False),
        "branch_pool_conv": Conv(inputs, outputs, 1),
    }


def _grid_35(inputs: int, pooled: int) -> Branches:
    return Branches(
        _branch("1x1", inputs, (64, 1)),
        _branch("5x5", inputs, (48, 1), (64, 5)),
        _branch("3x3dbl", inputs, (64, 1), (96, 3), (96, 3)),
        _averaged(inputs, pooled),
    )


def _to_grid_17() -> Branches:
    return Branches(
        _branch("3x3", 288, (384, 3), halves=True),
        _branch("3x3dbl", 288, (64, 1), (96, 3), (96, 3), halves=True),
        {"branch_pool": nn.MaxPool2D(3, 2)},
    )


def _grid_17(hidden: int) -> Branches:
    row, column = (hidden, (1, 7)), (hidden, (7, 1))
    return Branches(
        _branch("1x1", 768, (192, 1)),
        _branch("7x7", 768, (hidden, 1), row, (192, (7, 1))),
        _branch("7x7dbl", 768, (hidden, 1), column, row, column, (192, (1, 7))),
        _averaged(768, 192),
    )


def _to_grid_8() -> Branches:
    return Branches(
        _branch("3x3", 768, (192, 1), (320, 3), halves=True),
        _branch("7x7x3", 768, (192, 1), (192, (1, 7)), (192, (7, 1)), (192, 3), halves=True),
        {"branch_pool": nn.MaxPool2D(3, 2)},
    )


def _grid_8(inputs: int) -> Branches:
    return Branches(
        _branch("1x1", inputs, (320, 1)),
        {"branch3x3_1": Conv(inputs, 384, 1), **_fork("3x3_2")},
        _branch("3x3dbl", inputs, (448, 1), (384, 3)) | _fork("3x3dbl_3"),
        _averaged(inputs, 192),
    )


class InceptionV3(Classifier):
    """Made for images of 299x299. It has no auxiliary classifier."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.inception_stem = chain(
            conv_1a_3x3=Conv(3, 32, 3, 2, 0),
            conv_2a_3x3=Conv(32, 32, 3, 1, 0),
            conv_2b_3x3=Conv(32, 64, 3),
            max_pool=nn.MaxPool2D(3, 2),
            conv_3b_1x1=Conv(64, 80, 1),
            conv_4a_3x3=Conv(80, 192, 3, 1, 0),
            last_pool=nn.MaxPool2D(3, 2),
        )
        self.inception_block_list = nn.Sequential(
            *(_grid_35(192, 32), _grid_35(256, 64), _grid_35(288, 64), _to_grid_17()),
            *(*map(_grid_17, (128, 160, 160, 192)), _to_grid_8()),
            *map(_grid_8, (1280, 2048)),
        )
        self._add_ending(
            "avg_pool",
            dropout=lambda: scaling_dropout(0.2),
            fc=lambda: nn.Linear(2048, num_classes, uniform_within(2048**-0.5)),
        )


inception_v3 = variant("inception_v3", InceptionV3)
