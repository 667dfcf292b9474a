"""Keeping the ranks' gradients, weights and inputs alike by hand. `fuse_params` is a hint."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from paddle.distributed.communication.group import Group
from paddle.distributed.data_parallel import BUCKET_BYTES, average_gradients, broadcast_state
from paddle.distributed.parallel import get_world_size
from paddle.distributed.topology import HybridCommunicateGroup
from paddle.nn import Layer
from paddle.optimizer.groups import members_of
from paddlewheel.capture.structure import tree_leaves
from paddlewheel.ops.distributed.collectives import broadcast
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.tensor import Tensor


def obtain_optimizer_parameters_list(optimizer: Any) -> list[Tensor]:
    """The parameters of all of an optimizer's groups."""
    return members_of(optimizer._param_groups)


def unwrap_optimizer(optimizer: Any, optimizer_instances: type | tuple[type, ...] = ()) -> Any:
    """The outermost of nested optimizers that has one of these types, or None."""
    while optimizer is not None and not isinstance(optimizer, optimizer_instances):
        optimizer = getattr(optimizer, "_inner_opt", None)
    return optimizer


def fused_allreduce_gradients_with_group(
    parameter_list: Iterable[Tensor],
    group: Group | None,
    bucket_size: int = BUCKET_BYTES,
    scale: float | None = None,
) -> None:
    """Average the gradients over the ranks of `group`, or with a `scale`, multiply their sum by that."""
    average_gradients(parameters := list(parameter_list), group, bucket_size)
    for parameter in parameters:
        if scale is not None and parameter._grad is not None:
            parameter._grad = as_dense(parameter._grad) * (scale * get_world_size(group))


def fused_allreduce_gradients(parameter_list: Iterable[Tensor], hcg: HybridCommunicateGroup | None) -> None:
    """Average the gradients over the data-parallel group, or without `hcg` over all ranks."""
    fused_allreduce_gradients_with_group(parameter_list, hcg.get_data_parallel_group() if hcg else None)


def broadcast_input_data(hcg: HybridCommunicateGroup, *inputs: Any, **kwargs: Any) -> tuple[Any, Any]:
    """Overwrite the tensors among the arguments with those of the tensor-parallel group's first rank."""
    group = hcg.get_model_parallel_group()
    with context.using(grad_enabled=False, autocast=None):
        for leaf in tree_leaves([inputs, kwargs]):
            if isinstance(leaf, Tensor):
                first = broadcast(leaf, group.id, 0)
                if group.rank:  # an earlier call may have saved this tensor, and still finds the same values
                    write(leaf, first, is_counted=False)
    return inputs, kwargs


def broadcast_mp_parameters(model: Layer, hcg: HybridCommunicateGroup, fuse_params: bool = True) -> None:
    """Make all that is not split alike in the tensor-parallel group."""
    broadcast_state(model, hcg.get_model_parallel_group(), is_model_parallel=True)


def broadcast_dp_parameters(model: Layer, hcg: HybridCommunicateGroup, fuse_params: bool = True) -> None:
    """Make the model alike in the data-parallel group."""
    broadcast_state(model, hcg.get_data_parallel_group())


def broadcast_sharding_parameters(
    model: Layer, hcg: HybridCommunicateGroup, fuse_params: bool = True
) -> None:
    """Make the model alike in the sharding group."""
    broadcast_state(model, hcg.get_sharding_parallel_group())
