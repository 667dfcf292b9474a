"""Setting up data-parallel training in the way of `fleet`."""

from __future__ import annotations

from typing import TypeVar

from paddle.base.mode import in_dynamic_mode
from paddle.distributed.communication import barrier
from paddle.distributed.data_parallel import DataParallel
from paddle.distributed.fleet.strategy import DistributedStrategy, require_data_parallel
from paddle.distributed.parallel import get_rank, get_world_size, init_parallel_env
from paddle.nn import Layer, SyncBatchNorm
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet, Unimplemented

__all__ = [
    "Fleet",
    "barrier_worker",
    "distributed_model",
    "distributed_optimizer",
    "distributed_scaler",
    "init",
    "is_first_worker",
    "is_server",
    "is_worker",
    "local_rank",
    "worker_index",
    "worker_num",
]

T = TypeVar("T")


class Role:
    """What a process can be in a job. In collective training, each is a worker."""

    WORKER, SERVER, HETER_WORKER, ALL, COORDINATOR = range(1, 6)


class Fleet:
    """This process's part in a job. The functions of `fleet` are the methods of one instance."""

    _strategy: DistributedStrategy | None = None

    def init(
        self,
        role_maker: None = None,
        is_collective: bool = False,
        strategy: DistributedStrategy | None = None,
        log_level: int | str = "INFO",
    ) -> Fleet:
        """Join the job. Nothing is logged at any `log_level`."""
        if role_maker is not None or not (is_collective or get_world_size() == 1):
            raise Unimplemented(
                "there are no role makers or parameter servers; give is_collective=True", "fleet.init"
            )
        self._adopt(strategy or DistributedStrategy())
        init_parallel_env()
        return self

    def distributed_model(self, model: Layer) -> Layer:
        """`model` in a `DataParallel`, or in a lone process `model` itself."""
        strategy = self._current("fleet.distributed_model")
        if get_world_size() == 1:
            return model
        if strategy.sync_batch_norm:
            model = SyncBatchNorm.convert_sync_batchnorm(model)
        sizes = strategy.fuse_grad_size_in_MB, strategy.last_comm_group_size_MB
        return DataParallel(model, None, *sizes, strategy.find_unused_parameters)

    def distributed_optimizer(self, optimizer: T, strategy: DistributedStrategy | None = None) -> T:
        """`optimizer` itself, since it gets averaged gradients. `strategy` replaces that of `init`."""
        self._adopt(strategy or self._current("fleet.distributed_optimizer"))
        if get_world_size() > 1 and not in_dynamic_mode():
            raise Unimplemented(
                "static programs cannot be distributed; use to_static", "fleet.distributed_optimizer"
            )
        return optimizer

    def distributed_scaler(self, scaler: T) -> T:
        """`scaler` itself: an overflow on one rank reaches all through the averaged gradients."""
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

    def _adopt(self, strategy: DistributedStrategy) -> None:
        require_data_parallel(strategy.hybrid_configs)
        if (degree := strategy.hybrid_configs["dp_degree"]) not in (-1, 1, get_world_size()):
            raise InvalidArgument(f"`dp_degree` is {degree}, but there are {get_world_size()} ranks", "fleet")
        self._strategy = strategy

    def _current(self, caller: str) -> DistributedStrategy:
        if self._strategy is None:
            raise PreconditionNotMet("call fleet.init first", caller)
        return self._strategy


_fleet = Fleet()
init = _fleet.init
distributed_model = _fleet.distributed_model
distributed_optimizer = _fleet.distributed_optimizer
distributed_scaler = _fleet.distributed_scaler
worker_index = _fleet.worker_index
worker_num = _fleet.worker_num
local_rank = _fleet.local_rank
is_first_worker = _fleet.is_first_worker
is_worker = _fleet.is_worker
is_server = _fleet.is_server
barrier_worker = _fleet.barrier_worker
