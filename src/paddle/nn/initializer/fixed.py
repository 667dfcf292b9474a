"""Initializers that always give the same values."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddle.base.mode import in_dynamic_mode
from paddle.nn.initializer.initializer import Initializer
from paddlewheel.ir.dims import Dims, product, without_ones
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.math.arithmetic import abs
from paddlewheel.ops.shape.views import broadcast_to, reshape
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.mutation import transform
from paddlewheel.tensor.tensor import Tensor, from_array, read

__all__ = ["Assign", "Bilinear", "Constant", "Dirac"]


class Constant(Initializer):
    """Every element is `value`."""

    def __init__(self, value: float = 0.0) -> None:
        self._value = value

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        return full(shape, self._value, dtype)


class Assign(Initializer):
    """The elements of an array, list or Tensor, in the parameter's dtype.

    As in Paddle, an eager parameter takes their shape. A static variable keeps its own.
    """

    def __init__(self, value: Any, name: str | None = None) -> None:
        if not isinstance(value, np.ndarray | list | tuple | Tensor):
            raise InvalidType(f"needs an array, a list or a Tensor, but got {type(value).__name__}", "Assign")
        array = np.asarray(read(value) if isinstance(value, Tensor) else value)
        self._value = np.array(array, from_numpy(array.dtype).numpy, order="C")

    def forward(self, param: Tensor, block: object = None) -> None:
        if param.dims != self._value.shape and in_dynamic_mode():  # only an eager one is reshaped
            transform(lambda x: full(self._value.shape, 0, x.dtype), param)
        super().forward(param, block)

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        given = self._value.shape
        # Other shapes of one size, such as the transpose, would scramble the elements.
        if self._value.size != product(shape) or (
            len(given) > 1 and without_ones(given) != without_ones(shape)
        ):
            raise InvalidArgument(f"the value has shape {list(given)}, not {list(shape)}", "Assign")
        return cast(reshape(from_array(self._value), shape), dtype)


class Dirac(Initializer):
    """A convolution kernel that passes each of a group's input channels through unchanged."""

    def __init__(self, groups: int = 1, name: str | None = None) -> None:
        if not isinstance(groups, int) or groups < 1:
            raise InvalidArgument(f"`groups` is {groups!r}, but must be a positive integer", "Dirac")
        self._groups = groups

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        if len(shape) not in (3, 4, 5) or shape[0] % self._groups:
            raise InvalidArgument(
                f"shape {list(shape)} must have 3 to 5 axes, the first divisible by {self._groups}", "Dirac"
            )
        is_one = positions(shape, 0) % (shape[0] // self._groups) == positions(shape, 1)
        for axis in range(2, len(shape)):
            is_one = is_one & (positions(shape, axis) == shape[axis] // 2)
        return cast(is_one, dtype)


class Bilinear(Initializer):
    """Paddle's kernel for upsampling by a transposed convolution. It is a skewed bilinear one."""

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        if len(shape) != 4 or shape[2] != shape[3]:
            raise InvalidArgument(f"shape {list(shape)} must have 4 axes, the last two equal", "Bilinear")
        size: Any = shape[3]
        factor = (size + 1) // 2
        row, column = (cast(positions(shape, axis), DType.FLOAT64) for axis in (2, 3))
        centre = (2 * factor - 1 - factor % 2) * 0.5
        rows, columns = (1 - abs(at - centre) / factor for at in (row + column / size, column))
        return cast(broadcast_to(rows * columns, shape), dtype)
