"""Normalisation of each sample on its own, by channels or groups of them."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, product
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.normalization.standardization import Triple, affine, computed_as, spread, standardize
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.views import detach, move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _channel_axis(x: Tensor, data_format: str) -> int:
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs a batch axis and a channel axis")
    return x.ndim - 1 if data_format.endswith("C") else 1


def _per_channel(x: Tensor, scale: Tensor | None, bias: Tensor | None, channel: int) -> Tensor:
    dims = with_size((1,) * x.ndim, channel, x.dims[channel])
    return affine(x, spread(scale, dims, x.dtype, "scale"), spread(bias, dims, x.dtype, "bias"))


@composite(widens=True)
def affine_channel(x: Tensor, scale: Tensor, bias: Tensor, data_layout: str = "AnyLayout") -> Tensor:
    return _per_channel(x, scale, bias, _channel_axis(x, data_layout))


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
    channel = _channel_axis(x, data_format)
    data = move_axis(computed_as(x), channel, 1)
    batch, channels, *spatial = data.dims
    if groups < 1 or differ(channels % groups, 0):
        raise InvalidArgument(f"{channels} channels do not make {groups} equal groups")
    grouped = reshape_to(data, (batch, groups, channels // groups, product(spatial)))
    standard, *moments = standardize(grouped, (2, 3), epsilon)
    out = move_axis(_per_channel(reshape_to(standard, data.dims), scale, bias, 1), 1, channel)
    mean, variance = (reshape_to(detach(moment), (batch, groups)) for moment in moments)
    return as_type(out, x.dtype), mean, variance


@composite()
def instance_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float = 1e-5) -> Triple:
    """The output, and the mean and 1 / deviation as `[batch * channels]`."""
    channel, count = _channel_axis(x, "NCHW"), product(x.dims[:2])
    planes = reshape_to(computed_as(x), (*x.dims[:2], product(x.dims[2:])))
    standard, mean, variance = standardize(planes, (2,), epsilon)
    out = as_type(reshape_to(_per_channel(standard, scale, bias, channel), x.dims), x.dtype)
    return out, reshape_to(detach(mean), (count,)), reshape_to(rsqrt(detach(variance) + epsilon), (count,))


@composite()
def layer_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float = 1e-5, begin_norm_axis: int = 1
) -> Triple:
    if not 0 <= begin_norm_axis < x.ndim:
        raise InvalidArgument(f"`begin_norm_axis` is {begin_norm_axis}, but `x` has shape {list(x.dims)}")
    data, kept, normalised = computed_as(x), x.dims[:begin_norm_axis], x.dims[begin_norm_axis:]
    standard, mean, variance = standardize(data, tuple(range(begin_norm_axis, x.ndim)), epsilon)
    out = affine(
        standard, spread(scale, normalised, data.dtype, "scale"), spread(bias, normalised, data.dtype, "bias")
    )
    return as_type(out, x.dtype), reshape_to(detach(mean), kept), reshape_to(detach(variance), kept)
