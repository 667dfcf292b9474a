"""Transposed convolution layers."""

from __future__ import annotations

from paddle._arguments import ShapeLike, SizeLike, as_axis, per_axis
from paddle.base.param_attr import ParamAttrLike
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddle.nn.functional.conv_transpose import _convolve_transposed
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.nn.convolution import is_channels_last
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Conv1DTranspose", "Conv2DTranspose", "Conv3DTranspose"]


class _ConvNdTranspose(Layer):
    def __init__(
        self,
        rank: int,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Padding,
        output_padding: Sizes,
        dilation: Sizes,
        groups: int,
        weight_attr: ParamAttrLike,
        bias_attr: ParamAttrLike,
        data_format: str,
    ) -> None:
        super().__init__(dtype=default_float().label)
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise InvalidArgument(
                f"`groups` is {groups}, but must divide {in_channels} inputs and {out_channels} outputs"
            )
        if weight_attr is False:
            raise InvalidArgument("`weight_attr` is False, but a convolution needs a weight")
        self._in_channels, self._out_channels, self._groups = in_channels, out_channels, as_axis(groups)
        self._data_format = data_format
        self._channel_dim = rank + 1 if is_channels_last(data_format, rank) else 1
        self._kernel_size = list(per_axis(kernel_size, rank, "kernel_size"))
        self._stride = list(map(as_axis, per_axis(stride, rank, "stride")))
        self._dilation = list(map(as_axis, per_axis(dilation, rank, "dilation")))
        self._padding, self.output_padding = padding, output_padding
        self._updated_padding, self._padding_algorithm = read_padding(padding, rank, data_format)
        self._param_attr, self._bias_attr = weight_attr, bias_attr
        self.weight = self.create_parameter(
            [in_channels, out_channels // groups, *self._kernel_size], weight_attr
        )
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, output_size: SizeLike | ShapeLike | None = None) -> Tensor:
        """An `output_size` takes the place of the layer's `output_padding`."""
        extra = self.output_padding if output_size is None else 0
        geometry = self._stride, self._padding, extra, self._dilation, self._groups, output_size
        return _convolve_transposed(
            len(self._kernel_size), x, self.weight, self.bias, *geometry, self._data_format
        )

    def extra_repr(self) -> str:
        ones = [1] * len(self._stride)
        optional = {
            "stride": (self._stride, ones),
            "padding": (self._padding, 0),
            "output_padding": (self.output_padding, 0),
            "dilation": (self._dilation, ones),
            "groups": (self._groups, 1),
        }
        changed = {key: value for key, (value, usual) in optional.items() if value != usual}
        settings = describe(kernel_size=self._kernel_size, **changed, data_format=self._data_format)
        return f"{self._in_channels}, {self._out_channels}, {settings}"


class Conv1DTranspose(_ConvNdTranspose):
    """Applies `functional.conv1d_transpose`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCL",
    ) -> None:
        geometry = in_channels, out_channels, kernel_size, stride, padding, output_padding, dilation, groups
        super().__init__(1, *geometry, weight_attr, bias_attr, data_format)


class Conv2DTranspose(_ConvNdTranspose):
    """Applies `functional.conv2d_transpose`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
    ) -> None:
        geometry = in_channels, out_channels, kernel_size, stride, padding, output_padding, dilation, groups
        super().__init__(2, *geometry, weight_attr, bias_attr, data_format)


class Conv3DTranspose(_ConvNdTranspose):
    """Applies `functional.conv3d_transpose`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCDHW",
    ) -> None:
        geometry = in_channels, out_channels, kernel_size, stride, padding, output_padding, dilation, groups
        super().__init__(3, *geometry, weight_attr, bias_attr, data_format)
