"""What all initializers have in common."""

from __future__ import annotations

import math
from typing import Any

from paddle.base.variables import initialising
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Initializer"]


def fans(shape: Any) -> tuple[int, int]:
    """The inputs and outputs of a weight: `[in, out]`, or a kernel `[out, in, *window]`."""
    if len(shape) <= 2:
        return (shape[0], shape[-1]) if shape else (1, 1)
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


class Initializer:
    """Fills a tensor in place when called with it. In static mode, the startup program does the filling."""

    _seed = 0
    """If it is not 0, a random initializer draws the same values every time."""

    @on_operands_device
    def __call__(self, param: Tensor, block: object = None) -> None:
        if not isinstance(param, Tensor):
            raise InvalidType(f"needs a Tensor, but got {type(param).__name__}", type(self).__name__)
        with initialising(param):
            self.forward(param, block)

    def forward(self, param: Tensor, block: object = None) -> None:
        """Fill `param`. Subclasses replace this, or `values`."""
        write(param, self.values(param.dims, param.dtype))

    def _compute_fans(self, var: Tensor) -> tuple[int, int]:
        """For subclasses: the inputs and outputs of a weight."""
        return fans(var.dims)

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        """What a tensor of this type is filled with."""
        raise NotImplementedError(f"{type(self).__name__} must define `forward`")
