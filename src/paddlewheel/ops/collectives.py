"""Ops that all ranks of a group run together. They have an effect, so no pass drops or reorders them."""

from __future__ import annotations

from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ranks.communicator import ring
from paddlewheel.ranks.reduction import ReduceOp, checked_op
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor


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
