"""Parameters of which each rank keeps only a range, and that are whole while a layer uses them."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from paddle.base.parameter import AbsentParameter
from paddle.distributed.sharding.shards import SlicedShard
from paddle.nn import Layer
from paddlewheel.ir.graph import Array
from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mode import graph_break
from paddlewheel.tensor.mutation import share_storage
from paddlewheel.tensor.observers import is_in_observed_pass
from paddlewheel.tensor.saved import SavedTensorHooks
from paddlewheel.tensor.tensor import Tensor, storage_of, wrap


class _ReleasedParameter(AbsentParameter):
    """The first look at its data gathers it, and changes its class back."""

    _gather: partial[Array]

    @cached_property
    def _data(self) -> Array:
        return self._gather()


class Gatherer:
    """Gathers a parameter when it is first read, and releases it when the layer that read it returns.

    So a weight that is tied, or is read by another layer than its owner, needs no care. What a backward pass
    has saved of it is released too, and gathered again. All ranks must read the parameters in one order.
    """

    def __init__(self, model: Layer) -> None:
        self.shards: dict[SlicedShard, type] = {}
        """With the class of each one's parameter."""
        self._whole: dict[SlicedShard, Array] = {}
        self._calls: list[ExitStack] = []
        """For each layer that is running, what to undo when it returns."""
        for layer in model.sublayers(include_self=True):
            layer.register_forward_pre_hook(self._enter, prepend=True)
            layer.register_forward_post_hook(self._leave, always_call=True)

    def adopt(self, shard: SlicedShard) -> SlicedShard:
        """Release a parameter for the first time."""
        self.shards[shard] = type(shard.parameter)
        self._make_absent(shard)
        return shard

    def gather_all(self) -> None:
        """Make all parameters whole, until `release_all`."""
        for shard in self.shards:
            if shard not in self._whole:
                self._gather(shard)

    def release_all(self) -> None:
        for shard in list(self._whole):
            self._release(shard)

    def _enter(self, layer: Layer, inputs: Any) -> None:
        graph_break("a model with sharded parameters")
        self._calls.append(call := ExitStack())
        if context.saved_tensor_hooks is None:  # others, such as those of `recompute`, come first
            call.enter_context(context.using(saved_tensor_hooks=SavedTensorHooks(self._pack, self._unpack)))

    def _leave(self, layer: Layer, inputs: Any, outputs: Any) -> None:
        if self._calls:
            self._calls.pop().close()

    def _pack(self, tensor: Tensor) -> Tensor | SlicedShard:
        return next((shard for shard, array in self._whole.items() if array is tensor._data), tensor)

    def _unpack(self, saved: Tensor | SlicedShard) -> Tensor:
        if isinstance(saved, Tensor):
            return saved
        return wrap(self._whole[saved] if saved in self._whole else _joined(saved))

    def _gather_for_reader(self, shard: SlicedShard) -> Array:
        if self._calls:
            self._calls[-1].callback(self._release, shard)
        elif not is_in_observed_pass():  # elsewhere a rank may be alone, and would wait for ever
            raise PreconditionNotMet(
                f"{shard.parameter.name} is sharded. To use it outside the model's layers, first call "
                "`get_all_parameters()` of the sharded model on all ranks"
            )
        return self._gather(shard)

    def _gather(self, shard: SlicedShard) -> Array:
        parameter = shard.parameter
        self._whole[shard] = vars(parameter)["_data"] = _joined(shard)
        parameter.__class__ = self.shards[shard]
        return self._whole[shard]

    def _release(self, shard: SlicedShard) -> None:
        if (array := self._whole.pop(shard, None)) is None:
            return
        storage = storage_of(shard.parameter)
        if storage.version or storage.exported or shard.parameter._data is not array:  # it may have changed
            with context.using(grad_enabled=False):
                shard.refresh()
        self._make_absent(shard)

    def _make_absent(self, shard: SlicedShard) -> None:
        parameter: Any = shard.parameter
        kind, gradient = parameter.tensor_type, parameter._grad
        storage_of(parameter).derived = None  # a backward pass holds the record, and would keep these
        share_storage(parameter, wrap(np.empty(0, kind.dtype.numpy)))  # its views keep the former elements
        del parameter._data, parameter._storage
        parameter._type, parameter._grad = kind, gradient
        parameter._gather = partial(self._gather_for_reader, shard)
        parameter.__class__ = _ReleasedParameter


def _joined(shard: SlicedShard) -> Array:
    with context.using(grad_enabled=False, autocast=None, recorder=None):
        return shard.join(shard.elements)._data
