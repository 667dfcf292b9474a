"""Functions as layers, so that quantisation can find them in a model and measure their results."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from paddle._arguments import ShapeLike
from paddle.nn.layer.layers import Layer
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "FloatFunctionalLayer",
    "add",
    "concat",
    "divide",
    "flatten",
    "matmul",
    "multiply",
    "reshape",
    "subtract",
    "transpose",
]


class FloatFunctionalLayer(Layer):
    """A layer that calls the function of its name."""


class add(FloatFunctionalLayer):
    """`paddle.add` as a layer."""

    def forward(self, x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
        return paddle.add(x, y)


class subtract(FloatFunctionalLayer):
    """`paddle.subtract` as a layer."""

    def forward(self, x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
        return paddle.subtract(x, y)


class multiply(FloatFunctionalLayer):
    """`paddle.multiply` as a layer."""

    def forward(self, x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
        return paddle.multiply(x, y)


class divide(FloatFunctionalLayer):
    """`paddle.divide` as a layer."""

    def forward(self, x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
        return paddle.divide(x, y)


class reshape(FloatFunctionalLayer):
    """`paddle.reshape` as a layer."""

    def forward(self, x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
        return paddle.reshape(x, shape)


class transpose(FloatFunctionalLayer):
    """`paddle.transpose` as a layer."""

    def forward(self, x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
        return paddle.transpose(x, perm)


class concat(FloatFunctionalLayer):
    """`paddle.concat` as a layer."""

    def forward(self, x: Sequence[Tensor], axis: int = 0, name: str | None = None) -> Tensor:
        return paddle.concat(x, axis)


class flatten(FloatFunctionalLayer):
    """`paddle.flatten` as a layer."""

    def forward(self, x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
        return paddle.flatten(x, start_axis, stop_axis)


class matmul(FloatFunctionalLayer):
    """`paddle.matmul` as a layer."""

    def forward(
        self,
        x: Tensor,
        y: Tensor,
        transpose_x: bool = False,
        transpose_y: bool = False,
        name: str | None = None,
    ) -> Tensor:
        return paddle.matmul(x, y, transpose_x, transpose_y)
