"""The optimizer of a model that is split over ranks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from paddle.distributed.clipping import clip_over_ranks
from paddle.distributed.data_parallel import average_gradients
from paddle.distributed.fleet.strategy import DistributedStrategy
from paddle.distributed.fleet.utils.hybrid_parallel_util import unwrap_optimizer
from paddle.distributed.sharding.optimizers import (
    DygraphShardingOptimizer,
    DygraphShardingOptimizerV2,
    StateShardingOptimizer,
)
from paddle.distributed.topology import HybridCommunicateGroup, ParallelMode
from paddle.optimizer.groups import members_of
from paddle.optimizer.wrapper import OptimizerWrapper, innermost
from paddlewheel.tensor.tensor import Tensor


class HybridParallelOptimizer(OptimizerWrapper):
    """Averages the gradients over the copies of the model, clips them as one, and shards the state.

    Toolkits read the switches, and call the two halves of `step` themselves.
    """

    _hcg: HybridCommunicateGroup
    _dp_enable: bool
    _sharding_enable: bool
    _sep_enable = False

    def __init__(
        self, optimizer: Any, hcg: HybridCommunicateGroup, strategy: DistributedStrategy | None
    ) -> None:
        is_sharded = hcg.get_sharding_parallel_world_size() > 1
        if is_sharded and unwrap_optimizer(optimizer, StateShardingOptimizer) is None:
            splits = strategy is not None and strategy.hybrid_configs.sharding_configs.split_param
            optimizer = (DygraphShardingOptimizerV2 if splits else DygraphShardingOptimizer)(optimizer, hcg)
        # With nothing but data parallelism, `DataParallel` averages the gradients.
        is_split = hcg.get_parallel_mode() != ParallelMode.DATA_PARALLEL
        switches = {
            "_dp_enable": is_split and hcg.get_data_parallel_world_size() > 1,
            "_sharding_enable": is_sharded,
        }
        super().__init__(optimizer, _hcg=hcg, _strategy=strategy, _ring_ids=(0,), **switches)
        clip_over_ranks(innermost(optimizer), hcg)

    def step(self) -> None:
        """Update the parameters from their gradients."""
        parameters = members_of(self._param_groups)
        self._hybrid_sync_grad(parameters)
        self._step(parameters)

    def _hybrid_sync_grad(self, parameter_list: Iterable[Tensor]) -> None:
        parameters = list(parameter_list)
        if self._sharding_enable:
            self._inner_opt.reduce_gradients(parameters, self._hcg)
        if self._dp_enable:
            shared = [x for x in parameters if not getattr(x, "no_sync", False)]
            average_gradients(shared, self._hcg.get_data_parallel_group())

    def _step(self, parameters_list: Iterable[Tensor]) -> None:
        self._inner_opt.step()
