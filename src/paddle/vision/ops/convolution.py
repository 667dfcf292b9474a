"""The convolutions that vision models add to those of `paddle.nn`."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from paddle import nn
from paddle._arguments import as_axes, as_axis, per_axis
from paddle.base.param_attr import ParamAttrLike
from paddle.nn.functional._padding import Padding, Sizes
from paddlewheel.ops.shape.views import reshape
from paddlewheel.ops.vision.deformable_convolution import deformable_conv
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.tensor import Tensor


def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    deformable_groups: int = 1,
    groups: int = 1,
    mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """A convolution whose taps move by `offset`, a `(dy, dx)` for each, and are weighted by `mask`."""
    window = per_axis(stride, 2, "stride"), per_axis(padding, 2, "padding"), per_axis(dilation, 2, "dilation")
    out = deformable_conv(x, offset, weight, mask, *window, as_axis(deformable_groups), as_axis(groups), 1)
    return with_bias(out, None if bias is None else reshape(bias, (1, -1, 1, 1)))


class DeformConv2D(nn.Layer):
    """Applies `deform_conv2d`, with a learned weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        deformable_groups: int = 1,
        groups: int = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
    ) -> None:
        super().__init__()
        if groups < 1 or in_channels % groups or weight_attr is False:
            raise InvalidArgument(f"needs a weight, and `groups` ({groups}) that divide {in_channels} inputs")
        self._stride, self._padding, self._dilation = stride, padding, dilation
        self._deformable_groups, self._groups = deformable_groups, groups
        kernel = as_axes(per_axis(kernel_size, 2, "kernel_size"))
        self._in_channels, self._out_channels, self._kernel_size = in_channels, out_channels, list(kernel)
        initializer = nn.initializer.Normal(0.0, math.sqrt(2 / max(in_channels * math.prod(kernel), 1)))
        shape = [out_channels, in_channels // groups, *kernel]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=initializer)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        settings = self._stride, self._padding, self._dilation, self._deformable_groups, self._groups
        return deform_conv2d(x, offset, self.weight, self.bias, *settings, mask)


class ConvNormActivation(nn.Sequential):
    """A convolution that keeps the size by default, then a norm and an activation unless they are None."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes = 3,
        stride: Sizes = 1,
        padding: Padding | None = None,
        groups: int = 1,
        norm_layer: Callable[..., nn.Layer] | None = nn.BatchNorm2D,
        activation_layer: Callable[..., nn.Layer] | None = nn.ReLU,
        dilation: Sizes = 1,
        bias: bool | None = None,
    ) -> None:
        if padding is None:
            padding = (np.subtract(kernel_size, 1) // 2 * dilation).tolist()
        has_bias = norm_layer is None if bias is None else bias
        geometry = kernel_size, stride, padding, dilation, groups
        layers: list[nn.Layer] = [nn.Conv2D(in_channels, out_channels, *geometry, bias_attr=has_bias)]
        if norm_layer is not None:
            layers.append(norm_layer(out_channels))
        if activation_layer is not None:
            layers.append(activation_layer())
        super().__init__(*layers)
