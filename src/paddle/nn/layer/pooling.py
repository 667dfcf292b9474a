"""Pooling layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from paddle._keywords import also_named
from paddle.nn import functional as F
from paddle.nn.functional._padding import Padding, Sizes
from paddle.nn.functional.pooling import Maxima, OutputSize
from paddle.nn.layer._settings import alias, describe
from paddle.nn.layer.layers import Layer
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "AdaptiveAvgPool1D",
    "AdaptiveAvgPool2D",
    "AdaptiveAvgPool3D",
    "AdaptiveMaxPool1D",
    "AdaptiveMaxPool2D",
    "AdaptiveMaxPool3D",
    "AvgPool1D",
    "AvgPool2D",
    "AvgPool3D",
    "FractionalMaxPool2D",
    "FractionalMaxPool3D",
    "LPPool1D",
    "LPPool2D",
    "MaxPool1D",
    "MaxPool2D",
    "MaxPool3D",
]


class _WindowPool(Layer):
    ksize = alias("kernel_size")

    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None, padding: Padding, ceil_mode: bool, name: str | None
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = kernel_size, stride, padding
        self.ceil_mode, self.name = ceil_mode, name

    def extra_repr(self) -> str:
        return describe(kernel_size=self.kernel_size, stride=self.stride, padding=self.padding)


class _AdaptiveAvgPool(Layer):
    output_size = alias("_output_size")

    def __init__(self, output_size: OutputSize, name: str | None = None) -> None:
        super().__init__()
        self._output_size, self._name = output_size, name

    def extra_repr(self) -> str:
        return describe(output_size=self._output_size)


class _AdaptiveMaxPool(Layer):
    return_indices = alias("_return_mask")

    @also_named(return_indices="return_mask")
    def __init__(self, output_size: OutputSize, return_mask: bool = False, name: str | None = None) -> None:
        super().__init__()
        self._output_size, self._return_mask, self._name = output_size, return_mask, name

    def extra_repr(self) -> str:
        return describe(output_size=self._output_size, return_mask=self._return_mask)


class AvgPool1D(_WindowPool):
    """Applies `functional.avg_pool1d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        exclusive: bool = True,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive = exclusive

    def forward(self, x: Tensor) -> Tensor:
        return F.avg_pool1d(x, self.kernel_size, self.stride, self.padding, self.exclusive, self.ceil_mode)


class AvgPool2D(_WindowPool):
    """Applies `functional.avg_pool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive, self.divisor, self.data_format = exclusive, divisor_override, data_format

    def forward(self, x: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding
        return F.avg_pool2d(x, *window, self.ceil_mode, self.exclusive, self.divisor, self.data_format)


class AvgPool3D(_WindowPool):
    """Applies `functional.avg_pool3d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive, self.divisor, self.data_format = exclusive, divisor_override, data_format

    def forward(self, x: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding
        return F.avg_pool3d(x, *window, self.ceil_mode, self.exclusive, self.divisor, self.data_format)


class MaxPool1D(_WindowPool):
    """Applies `functional.max_pool1d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.return_mask = return_mask

    def forward(self, input: Tensor) -> Maxima:
        return F.max_pool1d(
            input, self.kernel_size, self.stride, self.padding, self.return_mask, self.ceil_mode
        )


class MaxPool2D(_WindowPool):
    """Applies `functional.max_pool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.return_mask, self.data_format = return_mask, data_format

    def forward(self, x: Tensor) -> Maxima:
        return F.max_pool2d(
            x, self.kernel_size, self.stride, self.padding, self.return_mask, self.ceil_mode, self.data_format
        )


class MaxPool3D(_WindowPool):
    """Applies `functional.max_pool3d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.return_mask, self.data_format = return_mask, data_format

    def forward(self, x: Tensor) -> Maxima:
        return F.max_pool3d(
            x, self.kernel_size, self.stride, self.padding, self.return_mask, self.ceil_mode, self.data_format
        )


class AdaptiveAvgPool1D(_AdaptiveAvgPool):
    """Applies `functional.adaptive_avg_pool1d`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool1d(input, self._output_size)


class AdaptiveAvgPool2D(_AdaptiveAvgPool):
    """Applies `functional.adaptive_avg_pool2d`."""

    def __init__(self, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(output_size, name)
        self._data_format = data_format

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(x, self._output_size, self._data_format)


class AdaptiveAvgPool3D(_AdaptiveAvgPool):
    """Applies `functional.adaptive_avg_pool3d`."""

    def __init__(self, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None) -> None:
        super().__init__(output_size, name)
        self._data_format = data_format

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        return F.adaptive_avg_pool3d(x, self._output_size, self._data_format)


class AdaptiveMaxPool1D(_AdaptiveMaxPool):
    """Applies `functional.adaptive_max_pool1d`."""

    def forward(self, input: Tensor) -> Maxima:
        return F.adaptive_max_pool1d(input, self._output_size, self._return_mask)


class AdaptiveMaxPool2D(_AdaptiveMaxPool):
    """Applies `functional.adaptive_max_pool2d`."""

    @also_named(input="x")
    def forward(self, x: Tensor) -> Maxima:
        return F.adaptive_max_pool2d(x, self._output_size, self._return_mask)


class AdaptiveMaxPool3D(_AdaptiveMaxPool):
    """Applies `functional.adaptive_max_pool3d`."""

    @also_named(input="x")
    def forward(self, x: Tensor) -> Maxima:
        return F.adaptive_max_pool3d(x, self._output_size, self._return_mask)


class _LPPool(_WindowPool):
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.norm_type, self.data_format = float(norm_type), data_format

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        return type(self)._function(x, self.norm_type, *window, self.data_format)

    def extra_repr(self) -> str:
        return f"norm_type={self.norm_type}, {super().extra_repr()}"


class LPPool1D(_LPPool):
    """Applies `functional.lp_pool1d`."""

    _function = F.lp_pool1d

    def __init__(
        self,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(norm_type, kernel_size, stride, padding, ceil_mode, data_format, name)


class LPPool2D(_LPPool):
    """Applies `functional.lp_pool2d`."""

    _function = F.lp_pool2d


class _FractionalMaxPool(_AdaptiveMaxPool):
    _function: ClassVar[Callable[..., Maxima]]

    def __init__(
        self,
        output_size: OutputSize,
        kernel_size: Sizes | None = None,
        random_u: float | None = None,
        return_mask: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(output_size, return_mask, name)
        self._kernel_size, self._random_u = kernel_size, random_u

    def forward(self, x: Tensor) -> Maxima:
        return type(self)._function(
            x, self._output_size, self._kernel_size, self._random_u, self._return_mask
        )


class FractionalMaxPool2D(_FractionalMaxPool):
    """Applies `functional.fractional_max_pool2d`."""

    _function = F.fractional_max_pool2d


class FractionalMaxPool3D(_FractionalMaxPool):
    """Applies `functional.fractional_max_pool3d`."""

    _function = F.fractional_max_pool3d
