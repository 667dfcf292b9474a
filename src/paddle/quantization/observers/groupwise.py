"""A scale for each group of rows in each column of a weight."""

from __future__ import annotations

from paddle.nn import Layer
from paddle.quantization.factory import ObserverFactory
from paddle.quantization.observers.abs_max import AbsmaxObserverLayer
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

_SMALLEST_SCALE = 1e-8


class GroupWiseWeightObserver(ObserverFactory):
    """Observers of a Linear's weight, with a scale for every `group_size` (64 or 128) inputs of an output."""

    def __init__(self, quant_bits: int = 8, group_size: int = 128) -> None:
        super().__init__(quant_bits=quant_bits, group_size=group_size)

    def _get_class(self) -> type:
        return GroupWiseWeightObserverLayer


class GroupWiseWeightObserverLayer(AbsmaxObserverLayer):
    """The observer that `GroupWiseWeightObserver` makes."""

    def __init__(self, layer: Layer, quant_bits: int = 8, group_size: int = 128) -> None:
        super().__init__(layer, quant_bits)
        require_choice(group_size, (64, 128), "group_size")
        self.group_size = group_size

    def _measure(self, x: Tensor) -> Tensor:
        if x.ndim != 2 or x.shape[0] % self.group_size:
            raise InvalidArgument(
                f"the weight has shape {x.shape}, but must be a matrix of {self.group_size} * n rows"
            )
        groups = x.detach().astype("float32").reshape([-1, self.group_size, x.shape[1]])
        return groups.abs().max(axis=1).clip(min=_SMALLEST_SCALE)

    def min_value(self) -> float:
        return 0.0

    def max_value(self) -> Tensor | None:
        return self._max
