"""Recipes for layers, so that each pipeline stage builds only its own, and the ways to divide them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from paddle.nn import Layer
from paddlewheel.support.errors import InvalidArgument, InvalidType


class LayerDesc:
    """A class of layers, with the arguments to build one."""

    def __init__(self, layer_func: type[Layer], *inputs: Any, **kwargs: Any) -> None:
        if not (isinstance(layer_func, type) and issubclass(layer_func, Layer)):
            raise InvalidType(f"needs a subclass of Layer, but got {layer_func!r:.60}", type(self).__name__)
        self.layer_func, self.inputs, self.kwargs = layer_func, inputs, kwargs

    def build_layer(self, **extra_kwargs: Any) -> Layer:
        """A new layer."""
        return self.layer_func(*self.inputs, **self.kwargs | extra_kwargs)

    def __repr__(self) -> str:
        arguments = [*map(repr, self.inputs), *(f"{name}={value!r}" for name, value in self.kwargs.items())]
        return f"{self.layer_func.__name__}({', '.join(arguments)})"


class TiedLayerDesc(LayerDesc):
    """Layers with one `key` have the same `shared_weight_attr`, which is a name or a list of names.

    If there is a `forward_func`, `forward_func(layer, input)` is called in place of the layer.
    """

    def __init__(
        self,
        key: str,
        layer_func: type[Layer],
        forward_func: Callable[..., Any] | None = None,
        shared_weight_attr: str | Sequence[str] = "weight",
        *inputs: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(layer_func, *inputs, **kwargs)
        self.layer_name, self.forward_func = key, forward_func
        self.shared_weight_attr = (
            [shared_weight_attr] if isinstance(shared_weight_attr, str) else list(shared_weight_attr)
        )


class SharedLayerDesc(TiedLayerDesc):
    """A layer whose weight is tied to that of others, in any stage."""


class LocalSharedLayerDesc(TiedLayerDesc):
    """A layer whose weight is tied to that of others in its own stage."""


def segment(layers: Sequence[Any], count: int, method: str | Sequence[int]) -> list[int]:
    """The `count + 1` bounds of consecutive parts.

    `method` is "uniform", "layer:PATTERN" for equal numbers of the layers whose class name has a match, or
    the parts' starts.
    """
    if not isinstance(method, str):
        bounds = list(method) if len(method) > count else [*method, len(layers)]
    elif method == "uniform":
        size, extra = divmod(len(layers), count)
        bounds = [*accumulate((size + (part >= count - extra) for part in range(count)), initial=0)]
    elif method.startswith("layer:"):
        pattern = re.compile(method.removeprefix("layer:"), re.IGNORECASE)
        ends = [index + 1 for index, layer in enumerate(layers) if pattern.search(_name_of(layer))]
        if not ends or len(ends) % count:
            raise InvalidArgument(
                f"{len(ends)} layers match {method!r}, which {count} stages cannot divide", "PipelineLayer"
            )
        size = len(ends) // count
        bounds = [0, *ends[size - 1 : -1 : size], len(layers)]
    else:
        raise InvalidArgument(f"there is no `seg_method` {method!r}", "PipelineLayer")
    if bounds[::count] != [0, len(layers)] or any(start >= stop for start, stop in pairwise(bounds)):
        raise InvalidArgument(
            f"{len(layers)} layers cannot fill {count} stages with the bounds {bounds}", "PipelineLayer"
        )
    return bounds


def _name_of(layer: Any) -> str:
    named = layer.layer_func if isinstance(layer, LayerDesc) else layer
    return getattr(named, "__name__", type(named).__name__)
