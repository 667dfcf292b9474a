"""Ops that all ranks of a group run together. They have an effect, so no pass drops or reorders them."""

from __future__ import annotations

from paddlewheel.ir.dims import product
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.normalization.affine import reshape_parameter, scale_and_shift
from paddlewheel.ops.normalization.standardization import computed_as
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.ranks.communicator import ring
from paddlewheel.ranks.reduction import ReduceOp, checked_op
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.tensor.views import write


@primitive(effects=Effect.STATE)
def all_reduce(x: Tensor, ring_id: int = 0, reduce_type: int = 0) -> TensorType:
    """The ranks' tensors, combined by a ReduceOp."""
    checked_op(reduce_type, x.dtype)
    return x.tensor_type


@all_reduce.kernel
def _(x: Array, ring_id: int, reduce_type: int) -> Array:
    results: list[Array] = []
    ring(ring_id).reduce(x, ReduceOp(reduce_type), None, results.append, sync=True).wait()
    return results[0]


@all_reduce.gradient
def _(g: Tensor, out: Tensor, x: Tensor, ring_id: int, reduce_type: int) -> Tensor:
    """The loss is the sum of all ranks' losses, so the gradients are reduced in the same way."""
    if reduce_type not in (ReduceOp.SUM, ReduceOp.AVG):
        raise Unimplemented("only a sum or an average has a gradient", "all_reduce")
    return all_reduce(g, ring_id, reduce_type)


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
    channel, data = x.ndim - 1 if data_format.endswith("C") else 1, computed_as(x)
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
