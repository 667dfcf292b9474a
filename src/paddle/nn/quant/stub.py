"""A place in a model's `forward` where a tensor that no layer takes is to be quantised."""

from __future__ import annotations

from typing import Any

from paddle.nn.layer.layers import Layer
from paddlewheel.tensor.tensor import Tensor


class Stub(Layer):
    """Passes its input on, until `quantize` puts `observer`, or else the configured one, in its place."""

    def __init__(self, observer: Any = None) -> None:
        super().__init__()
        self._observer = observer

    def forward(self, input: Tensor) -> Tensor:
        return input


class QuanterStub(Layer):
    """What `quantize` makes of a `Stub`."""

    def __init__(self, layer: Stub, q_config: Any) -> None:
        super().__init__()
        factory = q_config.activation if layer._observer is None else layer._observer
        self._observer = None if factory is None else factory._instance(layer)

    def forward(self, input: Tensor) -> Tensor:
        return input if self._observer is None else self._observer(input)
