"""Layer, group and instance normalisation, which take their statistics from each sample on its own."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, product
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.normalization.affine import (
    channel_axis,
    per_channel_affine,
    reshape_parameter,
    scale_and_shift,
)
from paddlewheel.ops.normalization.standardization import Triple, standardize
from paddlewheel.ops.shape.views import detach, move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite()
def group_norm(
    x: Tensor,
    scale: Tensor | None,
    bias: Tensor | None,
    epsilon: float = 1e-5,
    groups: int = -1,
    data_format: str = "NCHW",
) -> Triple:
    """The output, and the mean and the variance as `[batch, groups]`."""
    channel = channel_axis(x, data_format)
    data = move_axis(as_compute_dtype(x), channel, 1)
    batch, channels, *spatial = data.dims
    if groups < 1 or differ(channels % groups, 0):
        raise InvalidArgument(f"{channels} channels do not make {groups} equal groups")
    grouped = reshape_to(data, (batch, groups, channels // groups, product(spatial)))
    standard, *moments = standardize(grouped, (2, 3), epsilon)
    out = move_axis(per_channel_affine(reshape_to(standard, data.dims), scale, bias, 1), 1, channel)
    mean, variance = (reshape_to(detach(moment), (batch, groups)) for moment in moments)
    return as_type(out, x.dtype), mean, variance


@composite()
def instance_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float = 1e-5) -> Triple:
    """The output, and the mean and `1 / sqrt(variance + epsilon)` as `[batch * channels]`."""
    channel, count = channel_axis(x, "NCHW"), product(x.dims[:2])
    planes = reshape_to(as_compute_dtype(x), (*x.dims[:2], product(x.dims[2:])))
    standard, mean, variance = standardize(planes, (2,), epsilon)
    out = as_type(reshape_to(per_channel_affine(standard, scale, bias, channel), x.dims), x.dtype)
    return out, reshape_to(detach(mean), (count,)), reshape_to(rsqrt(detach(variance) + epsilon), (count,))


@composite()
def layer_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float = 1e-5, begin_norm_axis: int = 1
) -> Triple:
    """The output, and the mean and the variance over the axes from `begin_norm_axis` on."""
    if not 0 <= begin_norm_axis < x.ndim:
        raise InvalidArgument(f"`begin_norm_axis` is {begin_norm_axis}, but `x` has shape {list(x.dims)}")
    data, kept, normalised = as_compute_dtype(x), x.dims[:begin_norm_axis], x.dims[begin_norm_axis:]
    standard, mean, variance = standardize(data, tuple(range(begin_norm_axis, x.ndim)), epsilon)
    out = scale_and_shift(
        standard,
        reshape_parameter(scale, normalised, data.dtype, "scale"),
        reshape_parameter(bias, normalised, data.dtype, "bias"),
    )
    return as_type(out, x.dtype), reshape_to(detach(mean), kept), reshape_to(detach(variance), kept)
