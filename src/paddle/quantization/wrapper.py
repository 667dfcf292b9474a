"""An observer in front of, or behind, a layer that has no quantised form."""

from __future__ import annotations

from typing import Any

from paddle.nn import Layer
from paddle.nn.quant._scales import is_float_tensor


class ObserveWrapper(Layer):
    """Runs `observed`, with its first input, or else its result, passed through `observer`."""

    def __init__(self, observer: Layer, observed: Layer, observe_input: bool = True) -> None:
        super().__init__()
        self._observer, self._observed, self._observe_input = observer, observed, observe_input

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self._observe_input:
            return self._observed(*map(self._observe, inputs[:1]), *inputs[1:], **kwargs)
        return self._observe(self._observed(*inputs, **kwargs))

    def _observe(self, x: Any) -> Any:
        """Only floats have a scale: the indices of an embedding, say, must stay as they are."""
        return self._observer(x) if is_float_tensor(x) else x
