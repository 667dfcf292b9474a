"""Observers, which choose scales from the tensors that pass through a trained model."""

from paddle.quantization.observers.abs_max import AbsmaxObserver
from paddle.quantization.observers.groupwise import GroupWiseWeightObserver

__all__ = ["AbsmaxObserver", "GroupWiseWeightObserver"]
