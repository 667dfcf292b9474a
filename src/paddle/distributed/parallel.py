"""This process's rank in the job, and joining the job's other processes."""

from __future__ import annotations

import os

from paddle.distributed.communication.group import Group, get_group
from paddlewheel.ranks.communicator import ring
from paddlewheel.ranks.environment import rank_info, selected_gpu

__all__ = ["ParallelEnv", "get_rank", "get_world_size", "init_parallel_env"]


class ParallelEnv:
    """This process's part in the job. Without a launcher, it is rank 0 of 1."""

    def __init__(self) -> None:
        self.rank = self.local_rank = rank_info().rank  # in Paddle, the second is an older name for the first
        self.world_size = self.nranks = rank_info().size
        self.device_id = self.dev_id = selected_gpu()
        self.device_type = ""
        self.current_endpoint = os.environ.get("PADDLE_CURRENT_ENDPOINT", "")
        self.trainer_endpoints = os.environ.get("PADDLE_TRAINER_ENDPOINTS", "").split(",")


def get_rank(group: Group | None = None) -> int:
    """The number of this process in the job or in `group`, from 0; -1 outside the group."""
    return rank_info().rank if group is None else group.rank


def get_world_size(group: Group | None = None) -> int:
    """How many processes the job or `group` has; -1 outside the group."""
    return rank_info().size if group is None else group.world_size


def init_parallel_env(nccl_config: object = None) -> Group:
    """Join the job's other processes, if any, and give the group of all. `nccl_config` is a hint."""
    ring(0)
    return get_group(0)
