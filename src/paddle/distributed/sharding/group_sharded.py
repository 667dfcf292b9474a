"""Stages 2 and 3 of sharding, which wrap the model as well as the optimizer.

`buffer_max_size`, `sync_comm`, `device` and `auto_refresh_trainable` are hints.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from paddle.device import empty_cache
from paddle.distributed.communication import barrier, get_group
from paddle.distributed.communication.group import Group
from paddle.distributed.communication.objects import all_gather_object
from paddle.distributed.data_parallel import broadcast_from_first
from paddle.distributed.layer_wrapper import LayerWrapper
from paddle.distributed.sharding.gathering import Gatherer
from paddle.distributed.sharding.optimizers import (
    GroupShardedOptimizerStage2,
    parameters_of,
    refuse_offload,
    require_sliceable,
    restrict,
)
from paddle.distributed.sharding.reducer import GradientReducer
from paddle.distributed.sharding.shards import Shard, SlicedShard, element_count
from paddle.distributed.topology import current_topology
from paddle.framework.io import save
from paddle.nn import Layer
from paddle.optimizer.wrapper import innermost
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tape import clear_gradient
from paddlewheel.tensor.tensor import Tensor


class _GroupSharded(LayerWrapper):
    def __init__(self, layer: Layer, group: Group, sync_buffers: bool) -> None:
        super().__init__(layer, "group_sharded")
        self._group, self._sync_buffers = group, sync_buffers

    @property
    def _layer(self) -> Layer:
        return self._layers

    def __getattr__(self, name: str) -> Any:
        """As in Paddle, the wrapped layer's attributes can be read here."""
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_"):
                raise
            return getattr(self._layers, name)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self._sync_buffers:
            broadcast_from_first(self._layers.buffers(), self._group)
        return self._layers(*inputs, **kwargs)


class GroupShardedStage2(_GroupSharded):
    """After each backward pass, a rank has the mean gradients of its own parameters, and no others."""

    def __init__(
        self,
        layer: Layer,
        sharding_optimizer: GroupShardedOptimizerStage2 | Sequence[GroupShardedOptimizerStage2],
        group: Group | None = None,
        sync_buffers: bool = False,
        buffer_max_size: int = 2**23,
        auto_refresh_trainable: bool = True,
        device: str = "gpu",
        dp_group: Group | None = None,
    ) -> None:
        optimizers = sharding_optimizer if isinstance(sharding_optimizer, Sequence) else [sharding_optimizer]
        super().__init__(layer, group or optimizers[0]._group, sync_buffers)
        for optimizer in optimizers:
            if optimizer._group != self._group:
                raise InvalidArgument("the optimizer is sharded over another group", "GroupShardedStage2")
            reducer = GradientReducer(optimizer._shards, self._group, dp_group or optimizer._dp_group)
            vars(optimizer)["_reducer"] = reducer  # it observes for as long as it lives

    def _set_reduce_overlap(self, reduce_overlap: bool) -> None:
        """A hint."""


class GroupShardedStage3(_GroupSharded):
    """Each rank keeps a range of each parameter, and `optimizer` becomes one of those ranges.

    Parameters with fewer elements than `segment_size` stay whole, as do those of the layers whose class name
    or `id` is in `exclude_layer`.
    """

    def __init__(
        self,
        layer: Layer,
        optimizer: Any,
        group: Group | None = None,
        sync_buffers: bool = False,
        device: str = "gpu",
        segment_size: int = 2**20,
        pretrain_sync_models: bool = True,
        offload: bool = False,
        sync_comm: bool = False,
        dp_group: Group | None = None,
        exclude_layer: Sequence[str | int] | None = None,
    ) -> None:
        refuse_offload(offload)
        super().__init__(layer, group := group or get_group(), sync_buffers)
        trained, inner, excluded = parameters_of(optimizer), innermost(optimizer), exclude_layer or ()
        require_sliceable(inner)
        layers = [x for x in layer.sublayers(True) if type(x).__name__ in excluded or id(x) in excluded]
        large = {x for x in layer.parameters() if element_count(x) >= max(segment_size, 1)}
        large.difference_update(*(x.parameters() for x in layers))
        synced = [ranks for ranks in (group, dp_group) if ranks and pretrain_sync_models]
        broadcast_from_first(layer.buffers(), *synced)
        self._gatherer, shards = Gatherer(layer), list[Shard]()
        # One at a time, so that a model that was made under `LazyGuard` is never whole.
        for number, parameter in enumerate(dict.fromkeys([*layer.parameters(), *trained])):
            broadcast_from_first([parameter], *synced)
            if parameter in large:
                shards.append(self._gatherer.adopt(SlicedShard(parameter, group, number)))
            else:
                shards.append(Shard(parameter, group))
        restrict(inner, shards, group, current_topology())
        inner._before_update = self._gatherer.release_all
        inner._reducer = GradientReducer(shards, group, dp_group)
        empty_cache()

    def get_all_parameters(self, convert2cpu: bool = False, with_freeze_param: bool = False) -> None:
        """Make all parameters whole until the next step. All ranks must call it. The arguments are hints."""
        self._gatherer.gather_all()

    # PaddleFormers loads a checkpoint into the wrapped model between these calls.
    init_slice_param = init_optimizer_for_slice_param = get_all_parameters

    def align_param_to_buffer_and_clear_slice_param(self) -> None:
        """Keep only this rank's ranges again, with whatever was written to the whole parameters."""
        self._gatherer.release_all()

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """The whole model's state. All ranks must call it, unless they have called `get_all_parameters`."""
        self.get_all_parameters()
        return super().state_dict(*args, **kwargs)

    def set_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """Load the whole model's state, on all ranks."""
        self.get_all_parameters()
        return super().set_state_dict(*args, **kwargs)

    set_dict = load_dict = set_state_dict

    def sharded_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """The model's state with this rank's range of each sharded parameter. Nothing is gathered."""
        self._gatherer.release_all()
        shards = {shard.parameter: shard for shard in self._gatherer.shards}
        state = super().sharded_state_dict(*args, **kwargs)
        for weight in state.values():
            if (shard := shards.get(weight.local_tensor)) is not None:
                weight.local_tensor = shard.elements
                weight.is_flattened, weight.flattened_range = True, shard.span
        return state

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        """Set the gradients of all parameters to zero, or to None."""
        for tensor in (*self.parameters(), *(shard.elements for shard in self._gatherer.shards)):
            clear_gradient(tensor, set_to_zero)


def group_sharded_parallel(
    model: Layer,
    optimizer: Any,
    level: str,
    scaler: Any = None,
    group: Group | None = None,
    offload: bool = False,
    sync_buffers: bool = False,
    buffer_max_size: int = 2**23,
    segment_size: int = 2**20,
    sync_comm: bool = False,
    dp_group: Group | None = None,
    exclude_layer: Sequence[str | int] | None = None,
) -> tuple[Layer, Any, Any]:
    """The model, optimizer and scaler to train with.

    The levels "os" and "os_g" shard the optimizer's state and the gradients, and "p_g_os" the parameters too.
    """
    if level not in ("os", "os_g", "p_g_os"):
        raise InvalidArgument(
            f"`level` is {level!r}, but must be os, os_g or p_g_os", "group_sharded_parallel"
        )
    if not isinstance(model, Layer):
        raise InvalidType(f"needs a Layer, but got {type(model).__name__}", "group_sharded_parallel")
    if level == "p_g_os":
        settings: dict[str, Any] = {"offload": offload, "dp_group": dp_group, "exclude_layer": exclude_layer}
        model = GroupShardedStage3(
            model, optimizer, group, sync_buffers, segment_size=segment_size, **settings
        )
    else:
        optimizer = GroupShardedOptimizerStage2(None, optimizer, group, offload, dp_group=dp_group)
        trained = {shard.parameter for shard in optimizer._shards}
        others = [x for x in (*model.parameters(), *model.buffers()) if x not in trained]
        broadcast_from_first(others, *filter(None, (optimizer._group, dp_group)))
        model = GroupShardedStage2(model, optimizer, group, sync_buffers)
    return model, optimizer, scaler


def save_group_sharded_model(model: Layer, output: str | os.PathLike[str], optimizer: Any = None) -> None:
    """Write the whole `model.pdmodel`, and `model.pdopt`, into a folder. All ranks must call it."""
    if not isinstance(model, _GroupSharded):
        raise InvalidArgument("needs the model that group_sharded_parallel gave", "save_group_sharded_model")
    if os.path.isfile(output):
        raise InvalidArgument(f"{os.fspath(output)!r} must be a folder", "save_group_sharded_model")
    group, files = model._group, {"model.pdmodel": dict[str, Any](model.state_dict())}
    if optimizer is not None:
        files["model.pdopt"] = _whole_state(innermost(optimizer), group)
    for name, state in files.items() if group.rank == 0 else ():
        save(state, os.path.join(output, name))
    barrier(group)


def _whole_state(optimizer: Any, group: Group) -> dict[str, Any]:
    """The state dict that one process would have. Only the group's first rank keeps the others' tensors."""
    state = optimizer.state_dict()
    masters = state.pop("master_weights", {})
    for shard in optimizer._shards:
        ranges = set(optimizer._elementwise_state(shard.local) if shard.local in optimizer._spans else ())
        master = optimizer._masters.get(shard.local)
        own = [(x.name, x, x in ranges, x is master) for x in optimizer._tensors_of(shard.local)]
        all_gather_object(by_rank := list[Any](), own, group)
        for entries in zip(*filter(None, by_rank)) if group.rank == 0 else ():
            name, whole, is_range, is_master = entries[0]
            if is_range:
                whole = reshape_to(concat([entry[1] for entry in entries]), shard.parameter.dims)
            (masters if is_master else state)[shard.parameter.name if is_master else name] = whole
    return state | {"master_weights": masters} if masters else state
