"""Replacing the layers of a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from paddle import nn
from paddle.nn import Layer
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import on_device_of

_CONTAINERS = nn.LayerList, nn.LayerDict, nn.ParameterList, nn.ParameterDict


def require_layer(model: object) -> None:
    if not isinstance(model, Layer):
        raise InvalidType(f"the model is a {type(model).__name__}, but must be a Layer")


def is_leaf(layer: Layer) -> bool:
    """Whether it has no sublayers, and is called rather than indexed."""
    return not layer.sublayers() and not isinstance(layer, _CONTAINERS)


def replace_layers(model: Layer, replacement: Callable[[Layer], Layer | None]) -> None:
    """Put `replacement(layer)` in the place of each sublayer. Where it is None, go on inside that layer.

    A layer that is used in several places is replaced once, and stays shared.
    """
    seen: dict[Layer, Layer] = {}

    def visit(parent: Layer) -> None:
        for name, child in list(parent._sub_layers.items()):
            if child is None:
                continue
            if child not in seen:
                new = replacement(child)
                seen[child] = child if new is None else new
                if new is None:
                    visit(child)
                elif not child.training:
                    new.eval()
            parent._sub_layers[name] = seen[child]

    parameters = model.parameters()
    with on_device_of(parameters[0]) if parameters else nullcontext():  # new scales go beside the weights
        visit(model)


@contextmanager
def evaluating(model: Layer) -> Iterator[None]:
    """Evaluation mode for a while. Afterwards each layer has the mode that it had before."""
    modes = [(layer, layer.training) for layer in model.sublayers(include_self=True)]
    model.eval()
    try:
        yield
    finally:
        for layer, training in modes:
            layer.training = training


@contextmanager
def replacing(model: Layer, replacement: Callable[[Layer], Layer | None]) -> Iterator[None]:
    """`replace_layers` for a while."""
    before = [(layer, dict(layer._sub_layers)) for layer in model.sublayers(include_self=True)]
    try:
        replace_layers(model, replacement)
        yield
    finally:
        for layer, children in before:
            layer._sub_layers.update(children)
