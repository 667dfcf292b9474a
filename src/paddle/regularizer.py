"""Penalties on the size of parameters, which optimizers add to the gradients."""

from __future__ import annotations

from typing import Any

from paddlewheel.ops.math.arithmetic import sign
from paddlewheel.tensor.tensor import Tensor

__all__ = ["L1Decay", "L2Decay"]


class WeightDecayRegularizer:
    """The base of `L1Decay` and `L2Decay`. A subclass defines `__call__`."""

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = float(coeff)

    def __call__(self, param: Tensor, grad: Tensor, block: Any) -> Tensor:
        """What is added to the gradient of `param`."""
        raise NotImplementedError(f"{type(self).__name__} must define `__call__`")

    def __str__(self) -> str:
        return f"{type(self).__name__}, coeff={self._coeff:f}"


class L1Decay(WeightDecayRegularizer):
    """Adds `coeff * sum(abs(w))` to the loss."""

    def __call__(self, param: Tensor, grad: Tensor, block: Any) -> Tensor:
        return sign(param) * self._coeff


class L2Decay(WeightDecayRegularizer):
    """Adds `coeff / 2 * sum(w ** 2)` to the loss."""

    def __call__(self, param: Tensor, grad: Tensor, block: Any) -> Tensor:
        return param * self._coeff
