"""Synchronised batch normalisation, whose statistics span all the ranks of a job."""

from __future__ import annotations

from paddlewheel.ir.dims import product
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.distributed.collectives import all_reduce
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.normalization.affine import reshape_parameter, scale_and_shift
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True)
def batch_norm_over_ranks(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None,
    bias: Tensor | None,
    momentum: float,
    epsilon: float,
    data_format: str,
) -> Tensor:
    """`tracking_batch_norm` in training, with the mean and variance of all ranks' batches together.

    The batches may differ in size.
    """
    channel, data = x.ndim - 1 if data_format.endswith("C") else 1, as_compute_dtype(x)
    axes = tuple(axis for axis in range(x.ndim) if axis != channel)
    per_channel = with_size((1,) * x.ndim, channel, x.dims[channel])
    scale, bias = (
        reshape_parameter(t, per_channel, data.dtype, n) for t, n in ((scale, "scale"), (bias, "bias"))
    )
    count = all_reduce(full((), 0, data.dtype) + product(x.dims[axis] for axis in axes))
    batch_mean = all_reduce(reduce_sum(data, axes)) / count
    centred = data - batch_mean
    batch_variance = all_reduce(reduce_sum(centred * centred, axes)) / count
    for old, new in ((mean, batch_mean), (variance, batch_variance)):
        write(old, detach(as_type(old * momentum + reshape_to(new, old.dims) * (1 - momentum), old.dtype)))
    return as_type(scale_and_shift(centred * rsqrt(batch_variance + epsilon), scale, bias), x.dtype)
