"""The command and the environment that start ranks on this machine."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import sysconfig

from paddlewheel.ranks.environment import SELECTED_GPUS, rank_info, visible_gpus
from paddlewheel.ranks.job import NEEDS_MPI
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet


def mpiexec_command(count: int, *arguments: str) -> list[str]:
    """The command that runs this Python with `arguments` in `count` ranks.

    Like mpi4py, it prefers the MPI of this environment.
    """
    if not isinstance(count, int) or count < 1:
        raise InvalidArgument(f"the number of processes must be 1 or more, but is {count!r}")
    if rank_info().size > 1:
        raise PreconditionNotMet("this process is a rank of a job already; run the training code directly")
    mpiexec = shutil.which(
        "mpiexec", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    )
    if mpiexec is None or importlib.util.find_spec("mpi4py") is None:
        raise PreconditionNotMet(NEEDS_MPI)
    return [mpiexec, "-n", str(count), sys.executable, *arguments]


def job_environment(gpus: str | None) -> dict[str, str]:
    """This process's environment, for ranks that take the GPUs of a list such as "2,3", or else all, in turn.

    As in Paddle, the list names entries of CUDA_VISIBLE_DEVICES. If it does not, it has CUDA's own numbers.
    """
    names, visible = [name.strip() for name in gpus.split(",")] if gpus else [], visible_gpus()
    if set(names) <= set(visible):
        names = [str(visible.index(name)) for name in names]
    if not all(name.isdecimal() for name in names):
        raise InvalidArgument(f"the GPUs must be a list of numbers such as '0,1', but are {gpus!r}")
    return {**os.environ, SELECTED_GPUS: ",".join(names)}
