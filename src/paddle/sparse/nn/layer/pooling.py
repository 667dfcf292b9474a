"""The pooling layer for sparse volumes."""

from __future__ import annotations

from paddle.nn.functional._padding import Padding, Sizes
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddle.sparse.nn import functional as F
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor

__all__ = ["MaxPool3D"]


class MaxPool3D(Layer):
    """Applies `functional.max_pool3d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NDHWC",
        name: str | None = None,
    ) -> None:
        super().__init__()
        if return_mask:
            raise Unimplemented("sparse pooling has no `return_mask`", "MaxPool3D")
        self.ksize, self.stride, self.padding, self.return_mask = kernel_size, stride, padding, return_mask
        self.ceil_mode, self.data_format, self.name = ceil_mode, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool3d(x, self.ksize, self.stride, self.padding, self.ceil_mode, self.data_format)

    def extra_repr(self) -> str:
        return describe(kernel_size=self.ksize, stride=self.stride, padding=self.padding)
