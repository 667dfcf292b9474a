"""This process's rank, its GPU and the size of its job, as the launcher's environment variables give them."""

from __future__ import annotations

import os
from typing import NamedTuple

from paddlewheel.support.errors import InvalidArgument

SELECTED_GPUS = "FLAGS_selected_gpus"
_VARIABLES = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"),  # SLURM_NTASKS is set outside `srun` too
    ("PADDLE_TRAINER_ID", "PADDLE_TRAINERS_NUM", "PADDLE_RANK_IN_NODE"),
)
"""Each launcher's names for the fields of `RankInfo`. `mpiexec` is first, since it may run inside `srun`."""


class RankInfo(NamedTuple):
    rank: int
    size: int
    local_rank: int
    """Its number among the ranks on this machine."""


def rank_info() -> RankInfo:
    """The rank that the launcher gave this process. Without a launcher, it is rank 0 of 1."""
    rank, size, _ = next((names for names in _VARIABLES if os.environ.get(names[1])), _VARIABLES[-1])
    local = next((name for *_, name in _VARIABLES if os.environ.get(name)), rank)
    return RankInfo(_integer(rank, 0), _integer(size, 1), _integer(local, 0))


def visible_gpus() -> list[str]:
    """The entries of CUDA_VISIBLE_DEVICES. CUDA numbers these GPUs from 0."""
    return [name.strip() for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if name.strip()]


def selected_gpu() -> int:
    """The number of this rank's GPU. The ranks on a machine take those of `SELECTED_GPUS` in turn, or all."""
    local = rank_info().local_rank
    if not (text := os.environ.get(SELECTED_GPUS)):
        return local % len(visible_gpus()) if visible_gpus() else local
    names = text.split(",")
    if not all(name.strip().isdecimal() for name in names):
        raise InvalidArgument(f"the environment variable {SELECTED_GPUS} is {text!r}, but must be like '0,1'")
    return int(names[local % len(names)])


def export_rank_info() -> None:
    """Set Paddle's own variables, which training scripts read."""
    os.environ.update(zip(_VARIABLES[-1], map(str, rank_info())))
    os.environ["PADDLE_LOCAL_RANK"] = str(rank_info().local_rank)
    os.environ[SELECTED_GPUS] = str(selected_gpu())


def _integer(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.strip().isdecimal():
        raise InvalidArgument(f"the environment variable {name} is {text!r}, but must be a whole number")
    return int(text)
