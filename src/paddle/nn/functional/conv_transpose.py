"""Transposed convolutions."""

from __future__ import annotations

from paddle._arguments import ShapeLike, SizeLike, as_axis, per_axis
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddlewheel.ops.nn.transposed_convolution import conv_transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["conv1d_transpose", "conv2d_transpose", "conv3d_transpose"]


def _convolve_transposed(
    rank: int,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Padding,
    output_padding: Sizes,
    dilation: Sizes,
    groups: int,
    output_size: SizeLike | ShapeLike | None,
    data_format: str,
) -> Tensor:
    strides, dilations = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    paddings, algorithm = read_padding(padding, rank, data_format)
    extra = per_axis(output_padding, rank, "output_padding")
    size = () if output_size is None else per_axis(output_size, rank, "output_size")
    if size and any(extra):
        raise InvalidArgument(
            "give `output_padding` or `output_size`, but not both", f"conv{rank}d_transpose"
        )
    geometry = strides, paddings, extra if any(extra) else (), size, algorithm
    return conv_transpose(x, weight, bias, *geometry, as_axis(groups), dilations, data_format)


def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    output_size: SizeLike | ShapeLike | None = None,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """Upsample sequences with a `weight` of shape `[channels, outputs / groups, length]`."""
    geometry = stride, padding, output_padding, dilation, groups, output_size
    return _convolve_transposed(1, x, weight, bias, *geometry, data_format)


def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    output_size: SizeLike | ShapeLike | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Upsample images with a `weight` of shape `[channels, outputs / groups, height, width]`."""
    geometry = stride, padding, output_padding, dilation, groups, output_size
    return _convolve_transposed(2, x, weight, bias, *geometry, data_format)


def conv3d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    output_size: SizeLike | ShapeLike | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """Upsample volumes with a `weight` of shape `[channels, outputs / groups, depth, height, width]`."""
    geometry = stride, padding, output_padding, dilation, groups, output_size
    return _convolve_transposed(3, x, weight, bias, *geometry, data_format)
