"""The interface of quanters."""

from __future__ import annotations

import abc
from typing import Any

from paddle.nn import Layer
from paddlewheel.tensor.tensor import Tensor


class BaseQuanter(Layer, metaclass=abc.ABCMeta):
    """A layer that simulates the quantisation of a tensor, and tells `convert` how to fix it."""

    def __init__(self) -> None:
        super().__init__()

    @abc.abstractmethod
    def forward(self, input: Tensor) -> Tensor:
        """The tensor as the rest of the network is to see it."""

    @abc.abstractmethod
    def scales(self) -> Any:
        """The value of the highest level: one number, or one for each channel."""

    @abc.abstractmethod
    def zero_points(self) -> Any:
        """The level that stands for zero, or None."""

    @abc.abstractmethod
    def quant_axis(self) -> int | None:
        """The axis of the channels, or -1 if there is one scale."""

    @abc.abstractmethod
    def bit_length(self) -> int | tuple[int, int]:
        """The number of bits in a level."""
