"""Layers whose weights are split over the ranks of a tensor-parallel group.

`mp_group` is by default that of `fleet.init`. `fuse_matmul_bias` is a hint.
"""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from paddle.base.param_attr import ParamAttrLike
from paddle.distributed.checkpoint.sharded_weight import (
    ShardedStateDict,
    make_replicated_sharded_weight,
    shard_weight,
)
from paddle.distributed.communication.group import Group
from paddle.distributed.fleet.layers.mpu import mp_ops
from paddle.distributed.fleet.layers.mpu.random import MODEL_PARALLEL_RNG, get_rng_state_tracker
from paddle.distributed.topology import required_topology
from paddle.nn import Layer, functional
from paddle.nn.initializer import Constant
from paddlewheel.ir.dtypes import default_float
from paddlewheel.support.errors import FailedAssertion, InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.tensor import Tensor

__all__ = ["ColumnParallelLinear", "ParallelCrossEntropy", "RowParallelLinear", "VocabParallelEmbedding"]


class _SplitLayer(Layer):
    """The attributes are Paddle's, which subclasses in toolkits read."""

    fuse_matmul_bias = mp_async_allreduce = mp_skip_c_identity = mp_fused_linear_param_grad_add = False

    def __init__(self, mp_group: Group | None, name: str | None) -> None:
        super().__init__(dtype=default_float().label)
        group = mp_group or required_topology(type(self).__name__).get_model_parallel_group()
        if not group.is_member():
            raise InvalidArgument(f"this rank is not in the group {group.ranks}", type(self).__name__)
        self.model_parallel_group, self.world_size, self.rank = group, group.nranks, group.rank
        self.is_mp, self._name = group.nranks > 1, name

    def _part_size(self, size: int, name: str) -> int:
        if size % self.world_size:
            raise FailedAssertion(
                f"`{name}` is {size}, which is not divisible by `mp_degree`, {self.world_size}",
                type(self).__name__,
            )
        return size // self.world_size

    def _create_part(
        self, shape: list[int], axis: int, attr: ParamAttrLike = None, is_bias: bool = False
    ) -> Any:
        """This rank's part of a parameter. It is drawn from the rank's own stream, so the parts differ."""
        tracker = get_rng_state_tracker()
        has_stream = self.is_mp and MODEL_PARALLEL_RNG in tracker.states_
        with tracker.rng_state() if has_stream else nullcontext():
            parameter = self.create_parameter(shape, attr, self._dtype, is_bias)
        if has_stream and not parameter._is_initialized():  # under `LazyGuard`, it is drawn later
            parameter._init_func = tracker.rng_state()(parameter._init_func)
        if self.is_mp:
            parameter.is_distributed, parameter.split_axis = True, axis
        return parameter

    def sharded_state_dict(self, structured_name_prefix: str = "") -> ShardedStateDict:
        """Each tensor with its place in the whole one. A subclass marks its own parts with `split_axis`."""
        group = self.model_parallel_group
        return {
            key: shard_weight(key, x, x.split_axis, group)
            if getattr(x, "is_distributed", False) and hasattr(x, "split_axis")
            else make_replicated_sharded_weight(key, x)
            for key, x in self.state_dict(structured_name_prefix=structured_name_prefix).items()
        }


class VocabParallelEmbedding(_SplitLayer):
    """An `Embedding` of which each rank has a range of rows. All get the whole result."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        weight_attr: ParamAttrLike = None,
        mp_group: Group | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(mp_group, name)
        rows = self._part_size(num_embeddings, "num_embeddings")
        self.num_embeddings = self.origin_num_embeddings = num_embeddings
        self.vocab_start_index, self._size, self._weight_attr = (
            self.rank * rows,
            [rows, embedding_dim],
            weight_attr,
        )
        self.weight = self._create_part(self._size, 0, weight_attr)

    def forward(self, x: Tensor) -> Tensor:
        if not self.is_mp:
            return functional.embedding(x, self.weight)
        own = mp_ops._c_lookup_table(self.weight, x, self.vocab_start_index, self.num_embeddings)
        return mp_ops._mp_allreduce(own, group=self.model_parallel_group)


class ColumnSplit(_SplitLayer):
    """A linear layer's parameters, of which each rank has a range of the outputs."""

    linear = staticmethod(functional.linear)

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        has_bias: bool | None = None,
        gather_output: bool = True,
        fuse_matmul_bias: bool = False,
        mp_group: Group | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(mp_group, name)
        self.gather_output, self._weight_attr = gather_output, weight_attr
        self.output_size_per_partition = size = self._part_size(out_features, "out_features")
        self.weight = self._create_part([in_features, size], 1, weight_attr)
        self.bias = self._create_part([size], 0, Constant(0.0), is_bias=True) if has_bias else None

    def _outputs(self, x: Tensor) -> Tensor:
        own = self.linear(x, self.weight, self.bias)
        return mp_ops._c_concat(own, self.model_parallel_group) if self.gather_output and self.is_mp else own


class RowSplit(_SplitLayer):
    """A linear layer's parameters, of which each rank has a range of the inputs, and the whole bias."""

    linear = staticmethod(functional.linear)

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        has_bias: bool = True,
        input_is_parallel: bool = False,
        fuse_matmul_bias: bool = False,
        mp_group: Group | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(mp_group, name)
        self.in_features, self.out_features, self._weight_attr = in_features, out_features, weight_attr
        self.input_is_parallel = input_is_parallel
        self.input_size_per_partition = size = self._part_size(in_features, "in_features")
        self.weight = self._create_part([size, out_features], 0, weight_attr)
        self.bias = (
            self.create_parameter([out_features], Constant(0.0), self._dtype, True) if has_bias else None
        )

    def _partial_outputs(self, x: Tensor) -> Tensor:
        own = x if self.input_is_parallel else mp_ops._c_split(x, self.model_parallel_group)
        return self.linear(own, self.weight)


class ColumnParallelLinear(ColumnSplit):
    """A `Linear` of which each rank computes a range of the outputs. With `gather_output`, all get all."""

    def forward(self, x: Tensor) -> Tensor:
        return self._outputs(mp_ops._c_identity(x, self.model_parallel_group) if self.is_mp else x)


class RowParallelLinear(RowSplit):
    """A `Linear` of which each rank reads a range of the inputs, and with `input_is_parallel` gets that."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.is_mp:
            return self.linear(x, self.weight, self.bias)
        total = mp_ops._mp_allreduce(self._partial_outputs(x), group=self.model_parallel_group)
        return with_bias(total, self.bias)


class ParallelCrossEntropy(_SplitLayer):
    """The cross entropy of each position, for logits of which each rank has a range of the classes."""

    def __init__(
        self, mp_group: Group | None = None, name: str | None = None, ignore_index: int = -100
    ) -> None:
        super().__init__(mp_group, name)
        self.name, self.ignore_index = name, ignore_index

    def forward(self, input: Tensor, label: Tensor) -> Any:
        return mp_ops._c_softmax_with_cross_entropy(
            input, label, self.model_parallel_group, ignore_index=self.ignore_index
        )
