"""The wrappers that start a split model's copies from the same weights."""

from __future__ import annotations

from typing import Any

from paddle.distributed.fleet.strategy import DistributedStrategy
from paddle.distributed.fleet.utils import hybrid_parallel_util as util
from paddle.distributed.layer_wrapper import LayerWrapper
from paddle.distributed.topology import HybridCommunicateGroup
from paddle.nn import Layer


class MetaParallelBase(LayerWrapper):
    """Gives all ranks that hold the same tensor of `layers` the first one's values."""

    def __init__(
        self, layers: Layer, hcg: HybridCommunicateGroup, strategy: DistributedStrategy | None = None
    ) -> None:
        super().__init__(layers, "meta_parallel_base")
        self._hcg, self._strategy = hcg, strategy or DistributedStrategy()
        util.broadcast_mp_parameters(layers, hcg)
        util.broadcast_sharding_parameters(layers, hcg)
        util.broadcast_dp_parameters(layers, hcg)


class ShardingParallel(MetaParallelBase):
    """A model whose optimizer's state is sharded."""


class TensorParallel(MetaParallelBase):
    """A model with tensor-parallel layers. Each rank of their group gets the first one's inputs."""

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self._strategy.hybrid_configs.mp_configs.need_broadcast_data:
            util.broadcast_input_data(self._hcg, *inputs, **kwargs)
        return self._layers(*inputs, **kwargs)
