"""The command that starts ranks on this machine."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import sysconfig

from paddlewheel.ranks.environment import rank_info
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
