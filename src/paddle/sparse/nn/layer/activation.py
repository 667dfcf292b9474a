"""Activation layers for sparse tensors."""

from __future__ import annotations

from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddle.sparse.nn import functional as F
from paddlewheel.tensor.tensor import Tensor

__all__ = ["LeakyReLU", "ReLU", "ReLU6", "Softmax"]


class _Activation(Layer):
    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self._name = name

    def extra_repr(self) -> str:
        return describe(self._name)


class ReLU(_Activation):
    """Applies `functional.relu`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x)


class ReLU6(_Activation):
    """Applies `functional.relu6`."""

    def forward(self, x: Tensor) -> Tensor:
        return F.relu6(x)


class LeakyReLU(_Activation):
    """Applies `functional.leaky_relu`."""

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__(name)
        self._negative_slope = negative_slope

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self._negative_slope)


class Softmax(_Activation):
    """Applies `functional.softmax`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self._axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return F.softmax(x, self._axis)
