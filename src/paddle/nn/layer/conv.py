"""Convolution layers."""

from __future__ import annotations

import math

from paddle._arguments import DTypeLike, as_axis, per_axis
from paddle._keywords import also_named
from paddle.base.param_attr import ParamAttrLike
from paddle.device import PlaceLike
from paddle.nn import functional as F
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddle.nn.initializer import Normal
from paddle.nn.layer._settings import describe
from paddle.nn.layer.layers import Layer
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.nn.convolution import conv, is_channels_last
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Conv1D", "Conv2D", "Conv3D"]


class _ConvNd(Layer):
    _use_cudnn = False

    def __init__(
        self,
        rank: int,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Padding,
        dilation: Sizes,
        groups: int,
        padding_mode: str,
        device: PlaceLike,
        dtype: DTypeLike | None,
        weight_attr: ParamAttrLike,
        bias_attr: ParamAttrLike,
        data_format: str,
    ) -> None:
        super().__init__(dtype=dtype or default_float().label)
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise InvalidArgument(
                f"`groups` is {groups}, but must divide {in_channels} inputs and {out_channels} outputs"
            )
        if weight_attr is False:
            raise InvalidArgument("`weight_attr` is False, but a convolution needs a weight")
        require_choice(padding_mode, ("zeros", "reflect", "replicate", "circular"), "padding_mode")
        self._in_channels, self._out_channels, self._groups = in_channels, out_channels, as_axis(groups)
        self._data_format = data_format
        self._channel_dim = rank + 1 if is_channels_last(data_format, rank) else 1
        self._kernel_size = list(per_axis(kernel_size, rank, "kernel_size"))
        self._stride = list(per_axis(stride, rank, "stride"))
        self._dilation = list(per_axis(dilation, rank, "dilation"))
        self._padding, self._padding_mode = padding, padding_mode
        self._updated_padding, self._padding_algorithm = read_padding(padding, rank, data_format)
        if padding_mode != "zeros":
            if isinstance(padding, str):
                raise InvalidType(f"`padding` must be given in numbers for `padding_mode` {padding_mode!r}")
            self._sides = _last_axis_first(self._updated_padding, rank)
            self._updated_padding = (0,) * rank

        self._op_type = f"conv{max(rank, 2)}d"  # subclasses pass this and `_use_cudnn` on to `_conv_nd`
        self._param_attr, self._bias_attr = weight_attr, bias_attr
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        fan_in = in_channels * math.prod(map(as_axis, self._kernel_size))  # Paddle leaves the groups out
        initializer = Normal(0.0, math.sqrt(2 / max(fan_in, 1)))
        self.weight = self.create_parameter(
            shape, weight_attr, dtype, default_initializer=initializer, device=device
        )
        self.bias = self.create_parameter([out_channels], bias_attr, dtype, is_bias=True, device=device)

    @also_named(input="x")
    def forward(self, x: Tensor) -> Tensor:
        if self._padding_mode != "zeros":
            x = F.pad(x, self._sides, self._padding_mode, data_format=self._data_format)
        window = tuple(self._stride), *self._paddings(), tuple(self._dilation)
        return conv(x, self.weight, self.bias, *window, self._groups, self._data_format)

    def _paddings(self) -> tuple[Dims, str]:
        """The paddings and the algorithm, from the attribute that Paddle reads, since models change it.

        That is `_padding` in a 1-D convolution, and otherwise `_updated_padding`.
        """
        if len(self._stride) == 1 and self._padding_mode == "zeros":
            return read_padding(self._padding, 1, self._data_format)
        return self._updated_padding, self._padding_algorithm

    def extra_repr(self) -> str:
        ones = [1] * len(self._stride)
        defaults = {"stride": ones, "padding": 0, "padding_mode": "zeros", "dilation": ones, "groups": 1}
        changed = {
            key: value for key, usual in defaults.items() if (value := getattr(self, f"_{key}")) != usual
        }
        settings = describe(kernel_size=self._kernel_size, **changed, data_format=self._data_format)
        return f"{self._in_channels}, {self._out_channels}, {settings}"


def _last_axis_first(paddings: Dims, rank: int) -> Dims:
    """A convolution's paddings in the order in which `pad` takes them."""
    before, after = (paddings, paddings) if len(paddings) == rank else (paddings[::2], paddings[1::2])
    return tuple(side for axis in reversed(range(rank)) for side in (before[axis], after[axis]))


class Conv1D(_ConvNd):
    """Applies `functional.conv1d`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCL",
    ) -> None:
        geometry = in_channels, out_channels, kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(1, *geometry, device, dtype, weight_attr, bias_attr if bias else False, data_format)


class Conv2D(_ConvNd):
    """Applies `functional.conv2d`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCHW",
    ) -> None:
        geometry = in_channels, out_channels, kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(2, *geometry, device, dtype, weight_attr, bias_attr if bias else False, data_format)


class Conv3D(_ConvNd):
    """Applies `functional.conv3d`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: PlaceLike = None,
        dtype: DTypeLike | None = None,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NCDHW",
    ) -> None:
        geometry = in_channels, out_channels, kernel_size, stride, padding, dilation, groups, padding_mode
        super().__init__(3, *geometry, device, dtype, weight_attr, bias_attr if bias else False, data_format)
