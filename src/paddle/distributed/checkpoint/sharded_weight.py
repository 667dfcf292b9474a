"""A rank's tensor, with its place in the whole tensor that the ranks hold together."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass

from paddle.distributed.checkpoint.metadata import LocalTensorMetadata
from paddle.distributed.communication.group import Group
from paddle.distributed.topology import current_topology
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


@dataclass(eq=False)
class ShardedWeight:
    """The block of `local_shape` at `global_offset` in a tensor of `global_shape`.

    If `is_flattened`, `local_tensor` has only the `flattened_range` of that block's elements, in row-major
    order.
    """

    key: str
    local_tensor: Tensor
    local_shape: tuple[int, ...]
    global_shape: tuple[int, ...]
    global_offset: tuple[int, ...]
    is_flattened: bool = False
    flattened_range: slice | None = None


ShardedStateDict = dict[str, ShardedWeight]


def make_replicated_sharded_weight(key: str, tensor: Tensor) -> ShardedWeight:
    """Describe a tensor that is whole on this rank."""
    shape = tuple(tensor.shape)
    return ShardedWeight(key, tensor, shape, shape, (0,) * len(shape))


def shard_weight(key: str, weight: Tensor, axis: int, group: Group) -> ShardedWeight:
    """Describe `weight` as this rank's slice along `axis`, of as many equal ones as `group` has ranks."""
    if not 0 <= axis < weight.ndim:
        raise InvalidArgument(f"{key} has the shape {weight.shape}, and so no axis {axis}", "shard_weight")
    shape = tuple(weight.shape)
    whole, offset = list(shape), [0] * len(shape)
    whole[axis], offset[axis] = shape[axis] * group.nranks, shape[axis] * group.rank
    return ShardedWeight(key, weight, shape, tuple(whole), tuple(offset))


def make_tp_sharded_weight_for_checkpoint(
    key: str, tensor: Tensor, tensor_parallel_axis: int = 0
) -> ShardedWeight:
    """`shard_weight` over the tensor-parallel group. Without `fleet.init`, the tensor is whole."""
    if (topology := current_topology()) is None:
        return make_replicated_sharded_weight(key, tensor)
    return shard_weight(key, tensor, tensor_parallel_axis, topology.get_model_parallel_group())


def build_sharded_state_dict(
    state_dict: Mapping[str, Tensor], shard_rules: Mapping[str, int] | None = None, prefix: str = ""
) -> ShardedStateDict:
    """Describe each tensor under `prefix` and its key. `shard_rules` has the tensor-parallel ones' axes."""
    axes = shard_rules or {}
    return {
        prefix + key: make_tp_sharded_weight_for_checkpoint(prefix + key, tensor, axes[key])
        if key in axes
        else make_replicated_sharded_weight(prefix + key, tensor)
        for key, tensor in state_dict.items()
    }


def create_sharded_weight_with_new_local(
    new_key: str, new_local_tensor: Tensor, reference_tensor: ShardedWeight
) -> ShardedWeight:
    """Describe a tensor that covers the same block as `reference_tensor`, such as its optimizer's moment."""
    like = reference_tensor
    if tuple(new_local_tensor.shape) != tuple(like.local_shape):
        raise InvalidArgument(
            f"{new_key} has the shape {new_local_tensor.shape}, but {like.key} has {list(like.local_shape)}"
        )
    return ShardedWeight(new_key, new_local_tensor, like.local_shape, like.global_shape, like.global_offset)


def tensor_of(entry: Tensor | ShardedWeight) -> Tensor:
    return entry.local_tensor if isinstance(entry, ShardedWeight) else entry


def part_of(key: str, entry: Tensor | ShardedWeight) -> LocalTensorMetadata:
    """The checked description of an entry of a state dict. A plain tensor is whole."""
    weight = entry if isinstance(entry, ShardedWeight) else make_replicated_sharded_weight(key, entry)
    tensor, flat = weight.local_tensor, weight.flattened_range if weight.is_flattened else None
    offset, shape, whole = (
        tuple(map(operator.index, sizes))
        for sizes in (weight.global_offset, weight.local_shape, weight.global_shape)
    )
    span = None if flat is None else (operator.index(flat.start or 0), operator.index(flat.stop))
    part = LocalTensorMetadata(offset, shape, tensor.dtype.label, whole, span is not None, span)
    part.check(key)
    if math.prod(tensor.shape) != part.size:
        raise InvalidArgument(
            f"the tensor of {key!r} has the shape {tensor.shape}, but is described as {part}"
        )
    return part
