"""Batch normalisation: as a pure op, and with running statistics that are updated in place."""

from __future__ import annotations

from paddlewheel.ir.dims import below, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.normalization.affine import channel_axis, reshape_parameter, scale_and_shift
from paddlewheel.ops.normalization.standardization import standardize
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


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
    """`(x - mean) / sqrt(variance + epsilon) * scale + bias`, with statistics for each channel.

    The results are the output, the next running mean and variance, the mean and
    `1 / sqrt(variance + epsilon)` that were used, and a placeholder.
    """
    channel = channel_axis(x, data_format)
    data = as_compute_dtype(x)
    per_channel = with_size((1,) * x.ndim, channel, x.dims[channel])
    named = {"mean": mean, "variance": variance, "scale": scale, "bias": bias}
    used_mean, used_variance, scale, bias = (
        reshape_parameter(t, per_channel, data.dtype, name) for name, t in named.items()
    )
    assert used_mean is not None and used_variance is not None
    if use_global_stats or (is_test and not trainable_statistics) or 0 in x.dims:
        out = scale_and_shift(
            data - used_mean, scale_and_shift(rsqrt(used_variance + epsilon), scale, None), bias
        )
    elif below(product(with_size(x.dims, channel, 1)), 2):
        # One value has no spread, so Paddle passes it through. Scale and bias get gradients of zero.
        out = where(full((), True, DType.BOOL), data, scale_and_shift(data, scale, bias))
    else:
        axes = tuple(axis for axis in range(x.ndim) if axis != channel)
        standardized, used_mean, used_variance = standardize(data, axes, epsilon)
        out = scale_and_shift(standardized, scale, bias)
        mean, variance = (
            as_type(old * momentum + reshape_to(detach(new), old.dims) * (1 - momentum), old.dtype)
            for old, new in ((mean, used_mean), (variance, used_variance))
        )
    used = (reshape_to(detach(t), (x.dims[channel],)) for t in (used_mean, rsqrt(used_variance + epsilon)))
    return as_type(out, x.dtype), mean, variance, *used, full((0,), 0, DType.UINT8)


sync_batch_norm = composite(name="sync_batch_norm")(batch_norm.definition)
"""Models that were trained on several devices have it. In one process it is `batch_norm`."""


@composite(internal=True, inline=True)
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
