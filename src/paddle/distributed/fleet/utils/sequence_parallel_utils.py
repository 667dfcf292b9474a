"""Sequence parallelism: between tensor-parallel layers, each rank keeps a part of the first axis.

The ranks are the tensor-parallel group of `fleet.init`.
"""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from paddle.distributed.fleet.layers.mpu.mp_layers import ColumnSplit, RowSplit
from paddle.distributed.topology import required_topology
from paddle.nn import Layer
from paddlewheel.ir.op import Op
from paddlewheel.ops.distributed import tensor_parallel as ops
from paddlewheel.ops.distributed.collectives import all_reduce
from paddlewheel.ops.shape.views import detach
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.tape import hook_leaf
from paddlewheel.tensor.tensor import Tensor


def _ring_id() -> int:
    return required_topology("sequence parallelism").get_model_parallel_group().id


class _Exchange:
    """Paddle has these as PyLayers. Ours are ops, so that they can be compiled."""

    _op: ClassVar[Op[[Tensor, int, int], Tensor]]

    @classmethod
    def apply(cls, input: Tensor, axis: int = 0) -> Tensor:
        """Do the exchange."""
        return cls._op(input, _ring_id(), axis)


class ScatterOp(_Exchange):
    """This rank's part of a tensor that all have. The gradient is gathered."""

    _op = ops.own_part


class GatherOp(_Exchange):
    """The ranks' parts, joined. The gradient is this rank's part."""

    _op = ops.join_parts


class AllGatherOp(_Exchange):
    """The ranks' parts, joined. The gradient is this rank's part of the sum over the ranks."""

    _op = ops.join_for_ranks


class ReduceScatterOp(_Exchange):
    """This rank's part of the sum over the ranks. The gradient is gathered."""

    _op = ops.own_part_of_sum


def scatter(input: Tensor) -> Tensor:
    """This rank's part of the first axis."""
    return ScatterOp.apply(input)


def all_gather(input: Tensor) -> Tensor:
    """The ranks' tensors, joined along the first axis, without a gradient."""
    return GatherOp.apply(detach(input))


def reduce_scatter(input: Tensor) -> Tensor:
    """This rank's part of the sum over the ranks, without a gradient."""
    return ReduceScatterOp.apply(detach(input))


def mark_as_sequence_parallel_parameter(parameter: Any) -> None:
    """Note that all ranks have `parameter`, and that each applies it to its part of the sequence."""
    parameter.sequence_parallel = True


def is_sequence_parallel_parameter(parameter: Tensor) -> bool:
    """Whether `parameter` was marked."""
    return getattr(parameter, "sequence_parallel", False)


def register_sequence_parallel_allreduce_hooks(
    model: Layer, accumulation_steps: int, fuse_sequence_parallel_allreduce: bool
) -> None:
    """Have each backward pass sum the marked parameters' gradients over the ranks. The rest are hints."""
    for parameter in filter(is_sequence_parallel_parameter, model.parameters()):
        if not vars(parameter).get("_is_summed_over_ranks"):
            hook_leaf(parameter, partial(_summed, _ring_id()))
            parameter._is_summed_over_ranks = True


def _summed(ring_id: int, gradient: Tensor) -> Tensor:
    return all_reduce(as_dense(gradient), ring_id)


class ColumnSequenceParallelLinear(ColumnSplit):
    """A `ColumnParallelLinear` that takes this rank's part of the sequence, and computes on all of it."""

    def forward(self, x: Tensor) -> Tensor:
        return self._outputs(ops.join_for_ranks(x, self.model_parallel_group.id, 0) if self.is_mp else x)


class RowSequenceParallelLinear(RowSplit):
    """A `RowParallelLinear` that gives each rank its part of the sequence."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.bias is not None and self.is_mp:
            mark_as_sequence_parallel_parameter(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        if not self.is_mp:
            return self.linear(x, self.weight, self.bias)
        total = ops.own_part_of_sum(self._partial_outputs(x), self.model_parallel_group.id, 0)
        return with_bias(total, self.bias)
