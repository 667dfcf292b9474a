"""What a layer needs to stand in for a convolution, and run it with another weight."""

from __future__ import annotations

from paddle.nn import functional as F
from paddle.nn.layer.layers import Layer
from paddlewheel.ops.nn.convolution import conv
from paddlewheel.tensor.tensor import Tensor

_SETTINGS = """_groups _stride _padding _padding_mode _dilation _data_format _updated_padding
_padding_algorithm _sides output_padding"""


def adopt_settings(layer: Layer, convolution: Layer) -> None:
    for name in _SETTINGS.split():
        if hasattr(convolution, name):
            setattr(layer, name, getattr(convolution, name))


def convolve(layer: Layer, x: Tensor, weight: Tensor) -> Tensor:
    if layer._padding_mode != "zeros":
        x = F.pad(x, layer._sides, layer._padding_mode, data_format=layer._data_format)
    window = tuple(layer._stride), layer._updated_padding, layer._padding_algorithm, tuple(layer._dilation)
    return conv(x, weight, layer.bias, *window, layer._groups, layer._data_format)
