"""What all initializers have in common."""

from __future__ import annotations

from paddle.base.variables import initialising
from paddlewheel.core.dims import Dims
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidType
from paddlewheel.core.tensor import Tensor
from paddlewheel.core.views import write

__all__ = ["Initializer"]


class Initializer:
    """Fills a tensor in place when called with it. In static mode, the startup program does the filling."""

    def __call__(self, param: Tensor, block: object = None) -> None:
        if not isinstance(param, Tensor):
            raise InvalidType(f"needs a Tensor, but got {type(param).__name__}", type(self).__name__)
        with initialising(param):
            self.forward(param, block)

    def forward(self, param: Tensor, block: object = None) -> None:
        """Fill `param`. Subclasses replace this, or `values`."""
        write(param, self.values(param.dims, param.dtype))

    def values(self, shape: Dims, dtype: DType) -> Tensor:
        """What a tensor of this type is filled with."""
        raise NotImplementedError(f"{type(self).__name__} must define `forward`")
