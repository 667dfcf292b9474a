"""Normalisation of each sample on its own, by channels or groups of them."""

from __future__ import annotations

from paddlewheel.core.dims import differ, product
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.arithmetic import rsqrt
from paddlewheel.ops.normalization import Triple, affine, computed_as, spread, standardize
from paddlewheel.ops.rules import as_type, with_size
from paddlewheel.ops.views import detach, move_axis, regroup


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
    grouped = regroup(data, (batch, groups, channels // groups, product(spatial)))
    standard, *moments = standardize(grouped, (2, 3), epsilon)
    out = move_axis(_per_channel(regroup(standard, data.dims), scale, bias, 1), 1, channel)
    mean, variance = (regroup(detach(moment), (batch, groups)) for moment in moments)
    return as_type(out, x.dtype), mean, variance


@composite()
def instance_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float = 1e-5) -> Triple:
    """The output, and the mean and 1 / deviation as `[batch * channels]`."""
    channel, count = _channel_axis(x, "NCHW"), product(x.dims[:2])
    planes = regroup(computed_as(x), (*x.dims[:2], product(x.dims[2:])))
    standard, mean, variance = standardize(planes, (2,), epsilon)
    out = as_type(regroup(_per_channel(standard, scale, bias, channel), x.dims), x.dtype)
    return out, regroup(detach(mean), (count,)), regroup(rsqrt(detach(variance) + epsilon), (count,))
