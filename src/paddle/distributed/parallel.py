"""The rank of this process and the number of processes, as a launcher's environment variables give them."""

from __future__ import annotations

import os

from paddlewheel.core.errors import InvalidArgument, Unimplemented

__all__ = ["ParallelEnv", "get_rank", "get_world_size", "init_parallel_env", "is_available", "is_initialized"]


class ParallelEnv:
    """This process's part in the job. Without a launcher, it is rank 0 of 1."""

    def __init__(self) -> None:
        self.rank = self.local_rank = _integer_variable("PADDLE_TRAINER_ID", 0)
        self.world_size = self.nranks = _integer_variable("PADDLE_TRAINERS_NUM", 1)
        self.device_id = self.dev_id = 0
        self.device_type = ""
        self.current_endpoint = os.environ.get("PADDLE_CURRENT_ENDPOINT", "")
        self.trainer_endpoints = os.environ.get("PADDLE_TRAINER_ENDPOINTS", "").split(",")


def get_rank(group: None = None) -> int:
    """The number of this process, from 0."""
    return _environment_of(group).rank


def get_world_size(group: None = None) -> int:
    """How many processes the job has."""
    return _environment_of(group).world_size


def is_available() -> bool:
    """Whether processes can exchange tensors: they cannot."""
    return False


def is_initialized() -> bool:
    """Whether this process has joined a process group. One that runs alone never does."""
    return False


def init_parallel_env() -> None:
    """Join the job's other processes. A process that runs alone has none to join; a larger job is refused."""
    if (count := get_world_size()) > 1:
        raise Unimplemented(f"training in {count} processes is not supported", "init_parallel_env")


def _environment_of(group: None) -> ParallelEnv:
    if group is not None:
        raise Unimplemented("there are no process groups, so `group` must be None")
    return ParallelEnv()


def _integer_variable(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.strip().isdecimal():
        raise InvalidArgument(f"the environment variable {name} is {text!r}, but must be a whole number")
    return int(text)
