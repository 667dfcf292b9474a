"""Convolutions."""

from __future__ import annotations

from paddle._arguments import as_axis, per_axis
from paddle._keywords import also_named
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddlewheel.ops.nn.convolution import conv
from paddlewheel.tensor.tensor import Tensor

__all__ = ["conv1d", "conv2d", "conv3d"]


def _convolve(
    rank: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Padding,
    dilation: Sizes,
    groups: int,
    data_format: str,
) -> Tensor:
    strides, dilations = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    paddings, algorithm = read_padding(padding, rank, data_format)
    return conv(x, weight, bias, strides, paddings, algorithm, dilations, as_axis(groups), data_format)


def _conv_nd(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    padding_algorithm: str | None = None,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    channel_dim: int = 1,
    op_type: str = "conv2d",
    use_cudnn: bool = True,
    name: str | None = None,
) -> Tensor:
    """The form that generated model code calls. `data_format` implies `channel_dim` and `op_type`."""
    if padding_algorithm not in (None, "EXPLICIT"):
        padding = padding_algorithm
    return _convolve(len(data_format) - 2, x, weight, bias, stride, padding, dilation, groups, data_format)


@also_named(input="x")
def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """Cross-correlate sequences with a `weight` of shape `[outputs, channels / groups, length]`."""
    return _convolve(1, x, weight, bias, stride, padding, dilation, groups, data_format)


@also_named(input="x")
def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Cross-correlate images with a `weight` of shape `[outputs, channels / groups, height, width]`."""
    return _convolve(2, x, weight, bias, stride, padding, dilation, groups, data_format)


@also_named(input="x")
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """Cross-correlate volumes with a `weight` shaped `[outputs, channels / groups, depth, height, width]`."""
    return _convolve(3, x, weight, bias, stride, padding, dilation, groups, data_format)
