"""Builders of convolutions. `use_cudnn` and `im2col_step` are hints."""

from __future__ import annotations

import math
from typing import Any

import paddle
from paddle._arguments import ShapeLike, SizeLike, per_axis
from paddle.base.param_attr import ParamAttrLike
from paddle.nn import functional as F
from paddle.nn.functional._padding import Padding, Sizes
from paddle.nn.initializer import Normal
from paddle.static.nn.common import Builder, channels_of
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["conv2d", "conv2d_transpose", "conv3d", "conv3d_transpose", "deform_conv2d"]


def _per_group(count: Any, groups: int, caller: str) -> Any:
    if groups < 1 or (isinstance(count, int) and count % groups):
        raise InvalidArgument(f"{count} channels do not split into {groups} groups", caller)
    return count // groups


def _filters(
    builder: Builder, channels: Any, count: int, kernel: Any, groups: int, attr: ParamAttrLike
) -> Tensor:
    fan_in = math.prod(builder.known((channels, *kernel)))
    dims = count, _per_group(channels, groups, builder.kind), *kernel
    return builder.weight(dims, attr, Normal(0.0, math.sqrt(2 / max(fan_in, 1))))


def _convolution(rank: int, default_format: str) -> Any:
    kind = f"conv{rank}d"

    def build(
        input: Tensor,
        num_filters: int,
        filter_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int | None = None,
        param_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = default_format,
    ) -> Tensor:
        """A convolution with new filters, then the activation `act`."""
        builder, groups = Builder(kind, name, input), 1 if groups is None else groups
        kernel = per_axis(filter_size, rank, "filter_size")
        weight = _filters(builder, channels_of(input, data_format), num_filters, kernel, groups, param_attr)
        bias = builder.bias((num_filters,), bias_attr)
        out = getattr(F, kind)(input, weight, bias, stride, padding, dilation, groups, data_format)
        return builder.activated(out, act)

    build.__name__ = build.__qualname__ = kind
    return build


def _transposed_convolution(rank: int, default_format: str) -> Any:
    kind = f"conv{rank}d_transpose"

    def build(
        input: Tensor,
        num_filters: int,
        output_size: SizeLike | ShapeLike | None = None,
        filter_size: Sizes | None = None,
        padding: Padding = 0,
        stride: Sizes = 1,
        dilation: Sizes = 1,
        groups: int | None = None,
        param_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        use_cudnn: bool = True,
        act: str | None = None,
        name: str | None = None,
        data_format: str = default_format,
    ) -> Tensor:
        """A transposed convolution with new filters. Without `filter_size`, `output_size` decides it."""
        builder, groups = Builder(kind, name, input), 1 if groups is None else groups
        if filter_size is not None:
            kernel = per_axis(filter_size, rank, "filter_size")
        elif output_size is None or isinstance(padding, str):
            raise InvalidArgument("needs `filter_size`, or `output_size` and a padding in numbers", kind)
        else:
            sizes = input.dims[2:] if data_format.startswith("NC") else input.dims[1:-1]
            named = {"output_size": output_size, "padding": padding, "stride": stride, "dilation": dilation}
            columns = zip(sizes, *(per_axis(value, rank, key) for key, value in named.items()))
            kernel = tuple(
                (out + 2 * pad - (n - 1) * step - 1) // gap + 1 for n, out, pad, step, gap in columns
            )
        dims = channels_of(input, data_format), _per_group(num_filters, groups, kind), *kernel
        weight, bias = builder.weight(dims, param_attr), builder.bias((num_filters,), bias_attr)
        options = {"dilation": dilation, "groups": groups, "output_size": output_size}
        out = getattr(F, kind)(input, weight, bias, stride, padding, data_format=data_format, **options)
        return builder.activated(out, act)

    build.__name__ = build.__qualname__ = kind
    return build


conv2d, conv3d = _convolution(2, "NCHW"), _convolution(3, "NCDHW")
conv2d_transpose, conv3d_transpose = _transposed_convolution(2, "NCHW"), _transposed_convolution(3, "NCDHW")


def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    mask: Tensor | None,
    num_filters: int,
    filter_size: Sizes,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    deformable_groups: int = 1,
    im2col_step: int = 1,
    weight_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    name: str | None = None,
) -> Tensor:
    """`paddle.vision.ops.deform_conv2d` with new filters."""
    builder, kernel = Builder("deformable_conv", name, x), per_axis(filter_size, 2, "filter_size")
    weight = _filters(builder, channels_of(x, "NCHW"), num_filters, kernel, groups, weight_attr)
    bias = builder.bias((num_filters,), bias_attr)
    return paddle.vision.ops.deform_conv2d(
        x, offset, weight, bias, stride, padding, dilation, deformable_groups, groups, mask
    )
