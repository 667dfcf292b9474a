"""Optimizers that keep the state of this rank's shards alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from paddle.distributed.clipping import clip_over_ranks
from paddle.distributed.communication import get_group
from paddle.distributed.communication.group import Group
from paddle.distributed.data_parallel import average_gradients, broadcast_from_first
from paddle.distributed.sharding.shards import OwnedShard, Shard, SlicedShard, distribute, element_count
from paddle.distributed.topology import HybridCommunicateGroup, current_topology
from paddle.nn import ClipGradByNorm
from paddle.optimizer import Optimizer
from paddle.optimizer.groups import groups_of, members_of
from paddle.optimizer.wrapper import OptimizerWrapper, innermost
from paddlewheel.ops.shape.views import detach, raveled
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, current_device
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.tape import clear_gradient, gradient_of
from paddlewheel.tensor.tensor import Tensor


def parameters_of(optimizer: Any) -> list[Any]:
    """What an optimizer updates, checked to be fit for sharding."""
    if not isinstance(inner := innermost(optimizer), Optimizer):
        raise InvalidType(f"needs an Optimizer, but got {type(optimizer).__name__}", "sharding")
    if "_shards" in vars(inner):
        raise InvalidArgument("the optimizer is sharded already", "sharding")
    if inner._couples_parameters:
        raise Unimplemented(f"a step of {type(inner).__name__} needs all parameters at once", "sharding")
    return list(dict.fromkeys(members_of(inner._param_groups)))


def require_sliceable(optimizer: Optimizer) -> None:
    groups = groups_of(optimizer._param_groups)
    clips = [optimizer._grad_clip, *(settings["grad_clip"] for settings in groups)]
    if optimizer._needs_whole_parameters or any(isinstance(clip, ClipGradByNorm) for clip in clips):
        culprit = type(optimizer).__name__ if optimizer._needs_whole_parameters else "ClipGradByNorm"
        raise Unimplemented(f"{culprit} needs whole parameters; shard without splitting them", "sharding")


def restrict(
    optimizer: Optimizer, shards: Sequence[Shard], group: Group, hcg: HybridCommunicateGroup | None
) -> None:
    """Make an optimizer one of this rank's shards. Any state that it has is divided too."""
    groups = groups_of(optimizer._param_groups)
    sliced = [shard for shard in shards if isinstance(shard, SlicedShard)]
    local = {shard.parameter: shard.local for shard in shards}

    def own(parameters: list[Tensor]) -> list[Tensor]:
        return [x for parameter in parameters if (x := local.get(parameter, parameter)) is not None]

    entries = [settings | {"params": own(settings["params"])} for settings in groups]
    optimizer._parameter_list = optimizer._param_groups = entries or own(optimizer._param_groups)
    stateful = set(optimizer._stateful_parameters())
    for shard in shards:
        if shard.parameter in stateful and shard.local is None:
            optimizer._drop_state(shard.parameter)
        elif shard.parameter in stateful and isinstance(shard, SlicedShard):
            optimizer._move_state(shard.parameter, shard.elements, partial(_part_of_state, shard))
    replicated = {shard.parameter for shard in shards if type(shard) is Shard}
    clip_over_ranks(optimizer, hcg, group, replicated if group.rank else ())
    optimizer._ring_ids = (group.id,) if hcg is None else (group.id, hcg.get_pp_mp_parallel_group().id)
    optimizer._spans = {shard.elements: (shard.parameter, shard.span) for shard in sliced}
    vars(optimizer)["_shards"] = shards


def _part_of_state(shard: SlicedShard, state: Tensor) -> Tensor:
    return shard.part_of(state) if state.dims == shard.parameter.dims else state


def refuse_offload(offload: bool) -> None:
    """On the CPU there is nothing to do."""
    if offload and current_device() != CPU:
        raise Unimplemented("state cannot be offloaded from the GPU", "sharding")


class _ShardedOptimizer(OptimizerWrapper):
    """Steps this rank's shards, and then brings all ranks' parameters up to date."""

    _shards: Sequence[Shard]
    _group: Group
    _broadcast_overlap = False

    def __init__(
        self, optimizer: Any, shards: Sequence[Shard], group: Group, hcg: HybridCommunicateGroup | None
    ) -> None:
        inner = innermost(optimizer)
        entries = {"_parameter_list": inner._parameter_list, "_param_groups": inner._param_groups}
        restrict(inner, shards, group, hcg)
        super().__init__(optimizer, **entries, _group=group, _hcg=hcg)

    def step(self) -> None:
        """Update the parameters from their gradients."""
        self._inner_opt.step()
        with context.using(grad_enabled=False, autocast=None):
            for shard in self._shards:
                if not shard.parameter.stop_gradient:
                    shard.publish()

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Set the gradients of all parameters to zero, or to None."""
        for shard in self._shards:
            clear_gradient(shard.parameter, set_to_zero)

    clear_gradients = clear_grad

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the gradients of all parameters to None, or to zero."""
        self.clear_grad(not set_to_none)

    def _set_broadcast_overlap(self, *settings: object, **named: object) -> None:
        """A hint."""

    _set_all_gather_overlap_forward = _set_broadcast_overlap


class _OwnersOptimizer(_ShardedOptimizer):
    """Each parameter has one owner. Toolkits read the tables below to save and to load the state."""

    _shards: Sequence[OwnedShard]

    @property
    def _param2rank(self) -> dict[str, int]:
        return {shard.parameter.name: shard.owner for shard in self._shards}

    @property
    def _rank2params(self) -> dict[int, list[Tensor]]:
        ranks = range(self._group.nranks)
        return {rank: [shard.parameter for shard in self._shards if shard.owner == rank] for rank in ranks}

    @property
    def _sharding_rank(self) -> int:
        return self._group.rank

    _rank = _sharding_rank

    def _segment_params(self) -> list[list[Tensor]]:
        return list(self._rank2params.values())


class StateShardingOptimizer(_ShardedOptimizer):
    """Stage 1: every rank has all gradients, and only the optimizer's state is divided."""

    _is_reduced = False

    def reduce_gradients(self, parameter_list: Iterable[Tensor], hcg: object = None) -> None:
        """Average the gradients over the sharding group. `step` does so if this was not called."""
        average_gradients(parameter_list, self._group)
        self._is_reduced = True

    def step(self) -> None:
        """Update the parameters from their gradients."""
        if not self._is_reduced:
            self.reduce_gradients(shard.parameter for shard in self._shards)
        self._is_reduced = False
        self._step_shards()

    def _step_shards(self) -> None:
        super().step()


class DygraphShardingOptimizer(StateShardingOptimizer, _OwnersOptimizer):
    """Stage 1 with whole parameters, which are dealt out largest first."""

    def __init__(self, optimizer: Any, hcg: HybridCommunicateGroup) -> None:
        group = hcg.get_sharding_parallel_group()
        by_size = sorted(parameters_of(optimizer), key=element_count, reverse=True)
        super().__init__(optimizer, distribute(by_size, group), group, hcg)
        self._ring_ids = (0,)  # a scaler sees the gradients before they are averaged


class DygraphShardingOptimizerV2(StateShardingOptimizer):
    """Stage 1 with a range of each parameter for each rank, which balances the ranks exactly."""

    _shards: Sequence[SlicedShard]
    pp_overlap = False

    def __init__(self, optimizer: Any, hcg: HybridCommunicateGroup) -> None:
        group = hcg.get_sharding_parallel_group()
        parameters = parameters_of(optimizer)
        require_sliceable(innermost(optimizer))
        shards = [SlicedShard(parameter, group, number) for number, parameter in enumerate(parameters)]
        super().__init__(optimizer, shards, group, hcg)
        self._ring_ids = (0,)

    def _step_shards(self) -> None:
        with context.using(grad_enabled=False, autocast=None):
            for shard in self._shards:
                own, gradient = shard.elements, gradient_of(shard.parameter)
                own.stop_gradient = shard.parameter.stop_gradient
                if not own.stop_gradient:
                    shard.refresh()
                    own._grad = None if gradient is None else shard.part_of(as_dense(gradient))
        super()._step_shards()
        for shard in self._shards:
            shard.elements._grad = None

    def _create_accumulators(self, block: Any, parameters: Iterable[Tensor]) -> None:
        """Toolkits pass their own slices, which are known by their names."""
        names = {parameter.name for parameter in parameters}
        own = members_of(self._inner_opt._param_groups)
        self._inner_opt._create_accumulators(block, [x for x in own if x.name in names])

    @property
    def _comm_buffer_list(self) -> list[SimpleNamespace]:
        """The ranges in the form of Paddle's fused buffers, where toolkits look them up."""
        return [
            SimpleNamespace(_sharding_param_grad_view={x.parameter.name: _as_view(x)}) for x in self._shards
        ]


def _as_view(shard: SlicedShard) -> SimpleNamespace:
    flat = raveled(detach(shard.parameter))
    bounds = {
        "_index": 0,
        "_padded_size": flat.dims[0],
        "_param_begin": shard.span.start,
        "_param_end": shard.span.stop,
    }
    return SimpleNamespace(_param=shard.parameter, _param_buffer=flat, **bounds)


class GroupShardedOptimizerStage2(_OwnersOptimizer):
    """The optimizer for `GroupShardedStage2`, which gives each rank the gradients of its own parameters.

    It shards all parameters of `optim`, so `params` and `device` are hints.
    """

    def __init__(
        self,
        params: object,
        optim: Any,
        group: Group | None = None,
        offload: bool = False,
        device: str = "gpu",
        pretrain_sync_models: bool = True,
        dp_group: Group | None = None,
    ) -> None:
        refuse_offload(offload)
        group, parameters = group or get_group(), parameters_of(optim)
        if pretrain_sync_models:
            broadcast_from_first(parameters, *filter(None, (group, dp_group)))
        super().__init__(optim, distribute(parameters, group), group, current_topology())
        self._optim, self._dp_group = optim, dp_group
        self.use_main_grad = any(getattr(x, "_has_main_grad", False) for x in parameters)
