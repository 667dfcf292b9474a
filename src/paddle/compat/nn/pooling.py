"""Average pooling in which the padding counts by default."""

from __future__ import annotations

from typing import Any

from paddle._arguments import per_axis
from paddle.nn import Layer
from paddle.nn import functional as F
from paddle.nn.layer._settings import describe
from paddlewheel.tensor.tensor import Tensor


class _AvgPool(Layer):
    def __init__(
        self,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.padding = kernel_size, padding
        self.stride = kernel_size if stride is None else stride
        self.ceil_mode, self.count_include_pad = ceil_mode, count_include_pad
        self.divisor_override = divisor_override

    def _settings(self) -> dict[str, Any]:
        window = {name: getattr(self, name) for name in ("kernel_size", "stride", "padding", "ceil_mode")}
        return window | {"exclusive": not self.count_include_pad}

    def extra_repr(self) -> str:
        return describe(kernel_size=self.kernel_size, stride=self.stride, padding=self.padding)


class AvgPool1D(_AvgPool):
    """The mean of each window of `[batch, channels, length]`."""

    def __init__(
        self,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        size = per_axis(kernel_size, 1, "kernel_size")
        stride = size if stride is None else per_axis(stride, 1, "stride")
        super().__init__(size, stride, per_axis(padding, 1, "padding"), ceil_mode, count_include_pad)

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool1d(input, **self._settings())


class AvgPool2D(_AvgPool):
    """The mean of each window of `[batch, channels, height, width]`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool2d(input, **self._settings(), divisor_override=self.divisor_override)


class AvgPool3D(_AvgPool):
    """The mean of each window of `[batch, channels, depth, height, width]`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool3d(input, **self._settings(), divisor_override=self.divisor_override)
