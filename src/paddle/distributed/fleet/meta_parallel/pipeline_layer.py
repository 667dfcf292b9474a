"""A sequence of layers, of which each rank builds its own stage."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from paddle.distributed.communication import broadcast, new_group
from paddle.distributed.communication.group import Group
from paddle.distributed.fleet.meta_parallel.layer_descs import (
    LayerDesc,
    SharedLayerDesc,
    TiedLayerDesc,
    segment,
)
from paddle.distributed.fleet.utils.recomputation import recompute
from paddle.distributed.topology import CommunicateTopology, current_topology
from paddle.nn import Layer, LayerDict
from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.creation.constants import zeros_like
from paddlewheel.ops.distributed.collectives import all_reduce
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.context import context
from paddlewheel.tensor.row_sparse import add_gradients, as_dense
from paddlewheel.tensor.tensor import Tensor

Function = Callable[[Any], Any]


class PipelineLayerChunk(Layer):
    """Holds the layers of one virtual stage."""


class PipelineLayer(Layer):
    """Calls `layers` in turn, each on the result of the last. They are LayerDescs, layers or functions.

    A layer's name in the state dict is its index, as in a `Sequential`. With `num_virtual_pipeline_stages`,
    each rank has that many chunks, which are dealt out in turn. With `recompute_interval`, only the input of
    each run of that many layers is kept for the backward pass. `recompute_ctx` and `use_cudagraph` are hints.
    """

    def __init__(
        self,
        layers: Sequence[LayerDesc | Function],
        num_stages: int | None = None,
        topology: CommunicateTopology | None = None,
        loss_fn: Callable[..., Tensor] | Sequence[Callable[..., Tensor]] | None = None,
        seg_method: str | Sequence[int] = "uniform",
        recompute_interval: int = 0,
        recompute_ctx: object = None,
        num_virtual_pipeline_stages: int | None = None,
        use_cudagraph: bool = False,
        use_dualpipev: bool = False,
    ) -> None:
        super().__init__()
        if use_dualpipev:
            raise Unimplemented("there is no DualPipeV schedule", "PipelineLayer")
        self._topo = topology = topology or _default_topology(num_stages)
        self._num_stages, self._stage_id = topology.get_dim("pipe"), topology.get_coord(rank_info().rank).pipe
        if num_stages not in (None, self._num_stages):
            raise InvalidArgument(
                f"`num_stages` is {num_stages}, but `pp_degree` is {self._num_stages}", "PipelineLayer"
            )
        self._layers_desc = list(layers)
        for layer in self._layers_desc:
            if not (isinstance(layer, LayerDesc) or callable(layer)):
                raise InvalidType(f"{layer!r:.60} is no LayerDesc, layer or function", "PipelineLayer")
        self._loss_fn: list[Any] = list(loss_fn) if isinstance(loss_fn, list | tuple) else [loss_fn]
        self._recompute_interval = recompute_interval
        self._num_virtual_pipeline_stages = chunks = num_virtual_pipeline_stages or 1
        self.segment_parts = bounds = segment(self._layers_desc, self._num_stages * chunks, seg_method)
        self.shared_layers, self.local_shared_layers = LayerDict(), LayerDict()
        self._chunks = [
            self._build(*bounds[part : part + 2])
            for part in range(self._stage_id, len(bounds) - 1, self._num_stages)
        ]
        self.run_function = [function for chunk in self._chunks for function in chunk]
        self._shared_weights = list(self._connect_shared_weights())
        self._synchronize_shared_weights()

    def get_stage_from_index(self, layer_idx: int) -> int:
        """The stage that has the layer with this index."""
        if not 0 <= layer_idx < len(self._layers_desc):
            raise InvalidArgument(f"there is no layer {layer_idx}", "get_stage_from_index")
        return (bisect_right(self.segment_parts, layer_idx) - 1) % self._num_stages

    def get_num_virtual_stages(self) -> int:
        """How many chunks each rank has."""
        return self._num_virtual_pipeline_stages

    def forward(self, input: Any, chunk_id: int | None = None) -> Any:
        """Run one of this rank's chunks, by default all."""
        functions = self.run_function if chunk_id is None else self._chunks[chunk_id]
        if (interval := self._recompute_interval) < 1:
            return self._run(functions, input)
        for start in range(0, len(functions), interval):
            input = recompute(self._run, functions[start : start + interval], input)
        return input

    def _run(self, functions: Sequence[Function], input: Any) -> Any:
        for function in functions:
            input = function(input)
        return input

    def _build(self, start: int, stop: int) -> list[Function]:
        """Make a chunk's layers, and register them under Paddle's names."""
        holder, first = self, 0
        if self._num_virtual_pipeline_stages > 1:
            holder, first = self.add_sublayer(str(start), PipelineLayerChunk()), start
        functions: list[Function] = []
        for index, entry in enumerate(self._layers_desc[start:stop], start):
            register = partial(holder.add_sublayer, str(index - first))
            if isinstance(entry, TiedLayerDesc):
                layer = self._build_tied(entry, register)
                functions.append(partial(entry.forward_func, layer) if entry.forward_func else layer)
            else:
                function: Any = entry.build_layer() if isinstance(entry, LayerDesc) else entry
                functions.append(register(function) if isinstance(function, Layer) else function)
        return functions

    def _build_tied(self, desc: TiedLayerDesc, register: Callable[[Layer], Layer]) -> Layer:
        """A stage has one layer for a shared key, unless the recipes are of different classes."""
        is_shared = isinstance(desc, SharedLayerDesc)
        built = self.shared_layers if is_shared else self.local_shared_layers
        if desc.layer_name not in built:
            built[desc.layer_name] = desc.build_layer()
            return built[desc.layer_name]
        first = built[desc.layer_name]
        if is_shared and type(first) is desc.layer_func:
            return first
        layer = desc.build_layer()
        tied = {getattr(layer, name): getattr(first, name) for name in desc.shared_weight_attr}
        for inner in layer.sublayers(include_self=True):
            inner._parameters.update({name: tied[x] for name, x in inner._parameters.items() if x in tied})
        return register(layer)

    def _connect_shared_weights(self) -> Iterator[tuple[Tensor, Group]]:
        """This stage's weights that others have too, each with the group of those ranks."""
        users: dict[str, dict[int, SharedLayerDesc]] = {}
        for index, desc in enumerate(self._layers_desc):
            if isinstance(desc, SharedLayerDesc):
                users.setdefault(desc.layer_name, {}).setdefault(self.get_stage_from_index(index), desc)
        for key, descs in users.items():
            for pipeline in self._topo.get_comm_list("pipe") if len(descs) > 1 else ():
                if (group := new_group([pipeline[stage] for stage in descs])).is_member():
                    for name in descs[self._stage_id].shared_weight_attr:
                        weight = getattr(self.shared_layers[key], name)
                        weight.is_firstly_shared = group.rank == 0  # only that copy counts in a norm
                        yield weight, group

    def _synchronize_shared_weights(self) -> None:
        for weight, group in self._shared_weights:
            broadcast(weight, group.ranks[0], group)

    def allreduce_shared_weight_gradients(self) -> None:
        """Give each copy of a shared weight the sum of all copies' gradients."""
        with context.using(grad_enabled=False, autocast=None):
            for weight, group in self._shared_weights:
                if not weight.stop_gradient:
                    own = zeros_like(weight) if weight._grad is None else as_dense(weight._grad)
                    weight._grad = as_type(all_reduce(as_wide(own), group.id), own.dtype)

    @contextmanager
    def _summing_shared_gradients(self) -> Iterator[None]:
        """Sum what the block's backward passes give. Earlier gradients are sums already."""
        earlier = {weight: weight._grad for weight, _ in self._shared_weights if not weight.stop_gradient}
        for weight in earlier:
            weight._grad = None
        yield
        self.allreduce_shared_weight_gradients()
        for weight, gradient in earlier.items():
            if gradient is not None and weight._grad is not None:
                weight._grad = add_gradients(gradient, weight._grad)


def _default_topology(num_stages: int | None) -> CommunicateTopology:
    if num_stages is None:
        raise InvalidArgument("needs `num_stages` or `topology`", "PipelineLayer")
    if (ranks := current_topology()) is not None:
        return ranks.topology()
    return CommunicateTopology(["data", "pipe"], [rank_info().size, 1])
