"""Penalties on the size of parameters, which optimizers add to the gradients."""

from __future__ import annotations

__all__ = ["L1Decay", "L2Decay"]


class WeightDecayRegularizer:
    """The base of `L1Decay` and `L2Decay`."""

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = float(coeff)

    def __str__(self) -> str:
        return f"{type(self).__name__}, coeff={self._coeff:f}"


class L1Decay(WeightDecayRegularizer):
    """Adds `coeff * sum(abs(w))` to the loss."""


class L2Decay(WeightDecayRegularizer):
    """Adds `coeff / 2 * sum(w ** 2)` to the loss."""
