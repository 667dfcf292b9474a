"""The base of the layers that keep a model in step with its counterparts on other ranks."""

from __future__ import annotations

from typing import Any

from paddle.nn import Layer
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor


class LayerWrapper(Layer):
    """Calls `layers`, and has its state dict, so that a checkpoint fits with or without the wrapper."""

    def __init__(self, layers: Layer, suffix: str) -> None:
        if not isinstance(layers, Layer):
            raise InvalidType(f"needs a Layer, but got {type(layers).__name__}", type(self).__name__)
        super().__init__(f"{layers.full_name()}_{suffix}")
        self._layers = layers

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self._layers(*inputs, **kwargs)

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """The wrapped layer's state dict."""
        return self._layers.state_dict(*args, **kwargs)

    def sharded_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """The wrapped layer's sharded state dict."""
        return self._layers.sharded_state_dict(*args, **kwargs)

    def set_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """Load a state dict into the wrapped layer."""
        return self._layers.set_state_dict(*args, **kwargs)

    set_dict = load_dict = set_state_dict
