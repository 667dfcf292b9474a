"""Setting up training on several ranks in the way of `fleet`."""

from __future__ import annotations

from typing import Any, TypeVar

from paddle.base.mode import in_dynamic_mode
from paddle.distributed.communication import barrier
from paddle.distributed.data_parallel import DataParallel
from paddle.distributed.fleet import meta_parallel
from paddle.distributed.fleet.hybrid_optimizer import HybridParallelOptimizer
from paddle.distributed.fleet.strategy import DistributedStrategy, topology_for
from paddle.distributed.parallel import get_rank, get_world_size, init_parallel_env
from paddle.distributed.topology import (
    HybridCommunicateGroup,
    ParallelMode,
    current_topology,
    required_topology,
)
from paddle.nn import Layer, SyncBatchNorm
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import PreconditionNotMet, Unimplemented

__all__ = [
    "Fleet",
    "PaddleCloudRoleMaker",
    "barrier_worker",
    "distributed_model",
    "distributed_optimizer",
    "distributed_scaler",
    "fleet",
    "get_hybrid_communicate_group",
    "init",
    "is_first_worker",
    "is_server",
    "is_worker",
    "local_rank",
    "worker_index",
    "worker_num",
]

T = TypeVar("T")

_ONLY_COLLECTIVE = "there are no parameter servers; give just is_collective=True"


class Role:
    """What a process can be in a job. In collective training, each is a worker."""

    WORKER, SERVER, HETER_WORKER, ALL, COORDINATOR = range(1, 6)


class PaddleCloudRoleMaker:
    """The older way to tell `init` that the job is collective."""

    def __init__(self, is_collective: bool = False, **kwargs: Any) -> None:
        if kwargs or not is_collective:
            raise Unimplemented(_ONLY_COLLECTIVE, "PaddleCloudRoleMaker")


class Fleet:
    """This process's part in a job. The functions of `fleet` are the methods of one instance."""

    # These are absent until `init`, which toolkits test for.
    _user_defined_strategy: DistributedStrategy
    _hcg: HybridCommunicateGroup

    def init(
        self,
        role_maker: PaddleCloudRoleMaker | None = None,
        is_collective: bool = False,
        strategy: DistributedStrategy | None = None,
        log_level: int | str = "INFO",
    ) -> Fleet:
        """Join the job. Nothing is logged at any `log_level`."""
        if not (isinstance(role_maker, PaddleCloudRoleMaker) or is_collective or get_world_size() == 1):
            raise Unimplemented(_ONLY_COLLECTIVE, "fleet.init")
        strategy = strategy or DistributedStrategy()
        init_parallel_env()
        ranks = HybridCommunicateGroup(topology_for(strategy, get_world_size()))
        self._user_defined_strategy, self._hcg = strategy, ranks
        if ranks.get_model_parallel_world_size() > 1:
            seed = strategy.tensor_parallel_configs.tensor_init_seed
            meta_parallel.model_parallel_random_seed(None if seed == -1 else seed)
        return self

    def get_hybrid_communicate_group(self) -> HybridCommunicateGroup:
        """This rank's groups. A process that runs alone has them without `init`."""
        if current_topology() is None and get_world_size() == 1:
            HybridCommunicateGroup(topology_for(DistributedStrategy(), 1))
        return required_topology("fleet.get_hybrid_communicate_group")

    def distributed_model(self, model: Layer) -> Layer:
        """`model` in the wrapper for the parallelism in use. Alone, only a pipeline needs one."""
        strategy, ranks = self._current("fleet.distributed_model"), self._hcg
        mode, is_pipeline = ranks.get_parallel_mode(), isinstance(model, meta_parallel.PipelineLayer)
        if strategy.sync_batch_norm and get_world_size() > 1:
            if ranks.get_pp_mp_parallel_group().nranks > 1:
                raise Unimplemented("`sync_batch_norm` needs the whole model on each rank", "fleet")
            model = SyncBatchNorm.convert_sync_batchnorm(model)
        if mode == ParallelMode.DATA_PARALLEL and get_world_size() > 1:
            sizes = strategy.fuse_grad_size_in_MB, strategy.last_comm_group_size_MB
            return DataParallel(model, None, *sizes, strategy.find_unused_parameters)
        if is_pipeline or mode == ParallelMode.PIPELINE_PARALLEL:
            return meta_parallel.PipelineParallel(model, ranks, strategy)  # type: ignore[arg-type]
        if mode == ParallelMode.TENSOR_PARALLEL:
            return meta_parallel.TensorParallel(model, ranks, strategy)
        return model if get_world_size() == 1 else meta_parallel.ShardingParallel(model, ranks, strategy)

    def distributed_optimizer(self, optimizer: Any, strategy: DistributedStrategy | None = None) -> Any:
        """The optimizer to step. With data parallelism alone, it is `optimizer` itself.

        `strategy` replaces that of `init`, but for the degrees.
        """
        current = self._current("fleet.distributed_optimizer")
        self._user_defined_strategy = strategy = strategy or current
        if get_world_size() > 1 and not in_dynamic_mode():
            raise Unimplemented(
                "static programs cannot be distributed; use to_static", "fleet.distributed_optimizer"
            )
        if self._hcg.get_parallel_mode() == ParallelMode.DATA_PARALLEL:
            return optimizer
        return HybridParallelOptimizer(optimizer, self._hcg, strategy)

    def distributed_scaler(self, scaler: T) -> T:
        """`scaler` itself: any scaler learns from the optimizer which ranks must agree on an overflow."""
        return scaler

    def worker_index(self) -> int:
        """This process's rank."""
        return get_rank()

    def worker_num(self) -> int:
        """How many ranks there are."""
        return get_world_size()

    def local_rank(self) -> int:
        """This process's number among the ranks on its machine."""
        return rank_info().local_rank

    def is_first_worker(self) -> bool:
        """Whether this is rank 0."""
        return get_rank() == 0

    def is_worker(self) -> bool:
        """In collective training, every rank is a worker."""
        return True

    def is_server(self) -> bool:
        """In collective training, no rank is a server."""
        return False

    def barrier_worker(self) -> None:
        """Wait for all ranks to get here."""
        barrier()

    def _current(self, caller: str) -> DistributedStrategy:
        if not hasattr(self, "_user_defined_strategy"):
            raise PreconditionNotMet("call fleet.init first", caller)
        return self._user_defined_strategy


fleet = Fleet()
get_hybrid_communicate_group = fleet.get_hybrid_communicate_group
init = fleet.init
distributed_model = fleet.distributed_model
distributed_optimizer = fleet.distributed_optimizer
distributed_scaler = fleet.distributed_scaler
worker_index = fleet.worker_index
worker_num = fleet.worker_num
local_rank = fleet.local_rank
is_first_worker = fleet.is_first_worker
is_worker = fleet.is_worker
is_server = fleet.is_server
barrier_worker = fleet.barrier_worker
