"""Normalisation by mean and variance, or by length."""

from __future__ import annotations

import math

from paddlewheel.core.dims import Dims, below, differ, product
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.core.views import write
from paddlewheel.ops.arithmetic import abs, maximum, pow, rsqrt, sqrt
from paddlewheel.ops.creation import full, zeros_like
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.reduction import Axes, reduce_max, reduce_mean, reduce_min, reduce_sum, reduced_axes
from paddlewheel.ops.rules import FLOAT, as_type, as_wide, require_kind, with_size
from paddlewheel.ops.views import detach, regroup

Triple = tuple[Tensor, Tensor, Tensor]


@composite()
def standardize(x: Tensor, axes: Axes, epsilon: float) -> Triple:
    """`x` with mean 0 and variance 1 over `axes`, then the mean and the variance that it had."""
    mean = reduce_mean(x, axes)
    centred = x - mean
    variance = reduce_mean(centred * centred, axes)
    return centred * rsqrt(variance + epsilon), mean, variance


@standardize.gradient
def _(gradients: tuple[Tensor | None, ...], results: Triple, x: Tensor, axes: Axes, epsilon: float) -> Tensor:
    """In closed form, whose two sums share one pass over the data."""
    (g, by_mean, by_variance), (standard, mean, variance) = gradients, results
    count = product(x.dims[axis] for axis in axes)
    if g is None:
        total = zeros_like(x)
    else:
        along = reduce_mean(g * standard, axes)
        total = (g - reduce_mean(g, axes) - standard * along) * rsqrt(variance + epsilon)
    if by_mean is not None:
        total = total + by_mean / count
    return total if by_variance is None else total + (x - mean) * (by_variance * 2 / count)


def computed_as(x: Tensor) -> Tensor:
    """Narrow floats as float32, for ops that round only their main result back."""
    require_kind(x, FLOAT)
    return as_wide(x)


def spread(x: Tensor | None, dims: Dims, dtype: DType, name: str) -> Tensor | None:
    """A flat parameter in the shape and dtype in which it meets the data."""
    if x is None:
        return None
    if differ(product(x.dims), product(dims)):
        raise InvalidArgument(
            f"`{name}` has shape {list(x.dims)}, but the input needs {product(dims)} elements"
        )
    return regroup(as_type(x, dtype), dims)


def channel_bias(bias: Tensor | None, out: Tensor, channel: int) -> Tensor | None:
    """A bias for each channel of `out`, or one for all, in the shape in which it is added."""
    if bias is not None and product(bias.dims) != 1:
        return spread(bias, with_size((1,) * out.ndim, channel, out.dims[channel]), bias.dtype, "bias")
    return bias if bias is None else regroup(bias, (1,) * out.ndim)


def affine(x: Tensor, scale: Tensor | None, bias: Tensor | None) -> Tensor:
    x = x if scale is None else x * scale
    return x if bias is None else x + bias


@composite()
def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None,
    bias: Tensor | None,
    is_test: bool,
    momentum: float,
    epsilon: float,
    data_format: str,
    use_global_stats: bool,
    trainable_statistics: bool,
) -> tuple[Tensor, ...]:
    """The output, the next running mean and variance, the mean and 1 / deviation used, and a placeholder."""
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs a batch axis and a channel axis")
    channel = x.ndim - 1 if data_format.endswith("C") else 1
    data = computed_as(x)
    per_channel = with_size((1,) * x.ndim, channel, x.dims[channel])
    named = {"mean": mean, "variance": variance, "scale": scale, "bias": bias}
    centre, moment, scale, bias = (spread(t, per_channel, data.dtype, name) for name, t in named.items())
    assert centre is not None and moment is not None
    if use_global_stats or (is_test and not trainable_statistics) or 0 in x.dims:
        out = affine(data - centre, affine(rsqrt(moment + epsilon), scale, None), bias)
    elif below(product(with_size(x.dims, channel, 1)), 2):
        # One value has no spread, so Paddle passes it through. Scale and bias get gradients of zero.
        out = where(full((), True, DType.BOOL), data, affine(data, scale, bias))
    else:
        axes = tuple(axis for axis in range(x.ndim) if axis != channel)
        standard, centre, moment = standardize(data, axes, epsilon)
        out = affine(standard, scale, bias)
        mean, variance = (
            as_type(old * momentum + regroup(detach(new), old.dims) * (1 - momentum), old.dtype)
            for old, new in ((mean, centre), (variance, moment))
        )
    used = (regroup(detach(t), (x.dims[channel],)) for t in (centre, rsqrt(moment + epsilon)))
    return as_type(out, x.dtype), mean, variance, *used, full((0,), 0, DType.UINT8)


sync_batch_norm = composite(name="sync_batch_norm")(batch_norm.definition)
"""Models that were trained on several devices have it. In one process it is `batch_norm`."""


@composite(inline=True)
def tracking_batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None,
    bias: Tensor | None,
    is_test: bool,
    momentum: float,
    epsilon: float,
    data_format: str,
    use_global_stats: bool,
    trainable_statistics: bool = False,
) -> Tensor:
    """`batch_norm` that updates the running statistics in place."""
    settings = is_test, momentum, epsilon, data_format, use_global_stats, trainable_statistics
    out, next_mean, next_variance, *_ = batch_norm(x, mean, variance, scale, bias, *settings)
    if not (use_global_stats or (is_test and not trainable_statistics)):
        write(mean, detach(next_mean))
        write(variance, detach(next_variance))
    return out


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
    return as_type(out, x.dtype), regroup(detach(mean), kept), regroup(detach(variance), kept)


def vector_norm(x: Tensor, p: float, axes: Axes) -> Tensor:
    """With size 1 on `axes`. No power overflows, and the gradient at a zero vector is zero."""
    if p in (0, 1) or 0 in x.dims:
        return reduce_sum(abs(x) if p else as_type(x != 0, x.dtype), axes)
    dominant = (reduce_max if p > 0 else reduce_min)(abs(x), axes)
    if math.isinf(p):
        return dominant
    unit = detach(where((dominant > 0) & (dominant < math.inf), dominant, 1))
    total = reduce_sum(pow(x / unit if p == 2 else abs(x) / unit, p), axes)
    positive = where(total == 0, 1, total)
    return where(total == 0, 0, unit * (sqrt(positive) if p == 2 else pow(positive, 1 / p)))


@composite(inline=True, widens=True)
def normalize(x: Tensor, p: float, axis: int, epsilon: float) -> Tensor:
    require_kind(x, FLOAT)
    return x / maximum(vector_norm(x, p, reduced_axes(x, (axis,))), epsilon)
