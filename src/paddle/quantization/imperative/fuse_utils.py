"""Folding a batch norm into the layer before it, so that the weight that is rounded is the one deployed."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import paddle
from paddle import nn
from paddle.nn import Layer
from paddle.quantization._rewriting import replace_layers
from paddlewheel.support.errors import InvalidArgument, NotFound, PreconditionNotMet


def _fold(layer: Layer, norm: Layer) -> None:
    if layer.training or norm.training:
        raise PreconditionNotMet("a batch norm can be folded only in evaluation mode; call eval()")
    with paddle.no_grad():
        factor = paddle.rsqrt(norm._variance + norm._epsilon) * (1 if norm.weight is None else norm.weight)
        bias = ((0 if layer.bias is None else layer.bias) - norm._mean) * factor
        by_output = factor if isinstance(layer, nn.Linear) else factor.reshape([-1, 1, 1, 1])
        layer.weight.set_value(layer.weight * by_output)
        if layer.bias is None:
            layer.bias = layer.create_parameter(bias.shape, dtype=layer.weight.dtype, is_bias=True)
        layer.bias.set_value(bias if norm.bias is None else bias + norm.bias)


def fuse_layers(model: Layer, layers_to_fuse: Sequence[Sequence[str]], inplace: bool = False) -> Layer:
    """The model with each named pair folded: a Conv2D and a BatchNorm2D, or a Linear and a BatchNorm1D."""
    model = model if inplace else copy.deepcopy(model)
    layers = dict(model.named_sublayers())
    if missing := [name for names in layers_to_fuse for name in names if name not in layers]:
        raise NotFound(f"the model has no layers named {missing}")
    pairs = [[layers[name] for name in names] for names in layers_to_fuse]
    for names, pair in zip(layers_to_fuse, pairs):
        if tuple(map(type, pair)) not in ((nn.Conv2D, nn.BatchNorm2D), (nn.Linear, nn.BatchNorm1D)):
            raise InvalidArgument(
                f"{names} are not a Conv2D and a BatchNorm2D, or a Linear and a BatchNorm1D"
            )
    for layer, norm in pairs:
        _fold(layer, norm)
    folded = {norm for _, norm in pairs}
    replace_layers(model, lambda layer: nn.Identity() if layer in folded else None)
    return model
