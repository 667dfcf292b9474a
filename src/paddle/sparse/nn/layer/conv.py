"""Convolution layers for sparse images and volumes."""

from __future__ import annotations

import math
from typing import ClassVar

from paddle._arguments import as_axes, per_axis
from paddle.base.param_attr import ParamAttrLike
from paddle.nn.functional._padding import Padding, Sizes
from paddle.nn.initializer import Normal
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddle.sparse.nn.functional._sites import DATA_FORMATS
from paddle.sparse.nn.functional.conv import conv, require_one_group
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Conv2D", "Conv3D", "SubmConv2D", "SubmConv3D"]


class _Conv(Layer):
    _rank: ClassVar[int]
    _is_submanifold: ClassVar[bool] = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Padding,
        dilation: Sizes,
        groups: int,
        padding_mode: str,
        weight_attr: ParamAttrLike,
        bias_attr: ParamAttrLike,
        data_format: str,
        backend: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        require_one_group(groups)
        require_choice(padding_mode, ["zeros"], "padding_mode")
        require_choice(data_format, [DATA_FORMATS[self._rank]], "data_format")
        require_choice(backend, [None, "igemm"], "backend")
        if weight_attr is False:
            raise InvalidArgument("`weight_attr` is False, but a convolution needs a weight")
        self._in_channels, self._out_channels, self._groups = in_channels, out_channels, groups
        self._kernel_size = list(as_axes(per_axis(kernel_size, self._rank, "kernel_size")))
        self._stride = list(as_axes(per_axis(stride, self._rank, "stride")))
        self._dilation = list(as_axes(per_axis(dilation, self._rank, "dilation")))
        self._padding, self._data_format = padding, data_format
        initializer = Normal(0.0, math.sqrt(2 / max(in_channels * math.prod(self._kernel_size), 1)))
        shape = [*self._kernel_size, in_channels, out_channels]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=initializer)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor) -> Tensor:
        settings = self._stride, self._padding, self._dilation, self._groups, self._data_format
        return conv(self._rank, self._is_submanifold, x, self.weight, self.bias, *settings)

    def extra_repr(self) -> str:
        defaults = {"stride": [1] * self._rank, "padding": 0, "dilation": [1] * self._rank}
        changed = {
            key: value for key, usual in defaults.items() if (value := getattr(self, f"_{key}")) != usual
        }
        settings = describe(kernel_size=self._kernel_size, **changed, data_format=self._data_format)
        return f"{self._in_channels}, {self._out_channels}, {settings}"


class Conv2D(_Conv):
    """Applies `functional.conv2d`, with a learned weight and bias."""

    _rank = 2

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NHWC",
    ) -> None:
        window = kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(in_channels, out_channels, *window, weight_attr, bias_attr, data_format)


class Conv3D(_Conv):
    """Applies `functional.conv3d`, with a learned weight and bias."""

    _rank = 3

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NDHWC",
    ) -> None:
        window = kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(in_channels, out_channels, *window, weight_attr, bias_attr, data_format)


class SubmConv2D(_Conv):
    """Applies `functional.subm_conv2d`, with a learned weight and bias. `key` and `backend` are hints."""

    _rank = 2
    _is_submanifold = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        key: str | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NHWC",
        backend: str | None = None,
    ) -> None:
        window = kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(in_channels, out_channels, *window, weight_attr, bias_attr, data_format, backend)


class SubmConv3D(_Conv):
    """Applies `functional.subm_conv3d`, with a learned weight and bias. `key` and `backend` are hints."""

    _rank = 3
    _is_submanifold = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        key: str | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NDHWC",
        backend: str | None = None,
    ) -> None:
        window = kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(in_channels, out_channels, *window, weight_attr, bias_attr, data_format, backend)
