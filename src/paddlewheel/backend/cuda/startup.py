"""Finding GPUs, and taking one into use. It loads without CuPy, and imports what needs CuPy on first use."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from paddlewheel.backend.cuda import forks
from paddlewheel.ranks.gpu_group import gpu_groups
from paddlewheel.support.errors import PreconditionNotMet, Unimplemented
from paddlewheel.tensor.devices import placement
from paddlewheel.tensor.dispatch import clear_eager_plans


def count() -> int:
    """How many GPUs can be used."""
    with suppress(PreconditionNotMet):
        return required_count()
    return 0


def required_count() -> int:
    """As `count`, with an error that tells why there is none."""
    try:
        import cupy
    except ImportError as error:
        reason = str(error).strip().splitlines()[0]
        raise PreconditionNotMet(f"a GPU needs CuPy: install paddlewheel's `cuda` extra ({reason})") from None
    try:
        return cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise PreconditionNotMet(f"found no NVIDIA GPU with a working driver ({error})") from None


def check_number(number: int) -> None:
    if number != placement.gpu and not 0 <= number < (found := required_count()):
        raise PreconditionNotMet(f"the machine has {found} GPUs, which are counted from 0")


def properties(number: int) -> dict[str, Any]:
    import cupy

    return cupy.cuda.runtime.getDeviceProperties(number)


def is_in_use() -> bool:
    return placement.gpu is not None and not forks.is_inherited


def synchronise() -> None:
    """Wait for the GPU, if one is in use, and raise what its kernels have found wrong."""
    if is_in_use():
        from paddlewheel.backend.cuda import faults, gpu

        gpu.wait()
        faults.report()


def activate(number: int) -> None:
    """Make this the process's GPU."""
    if placement.gpu == number:
        return
    check_number(number)
    if placement.gpu is not None:
        raise Unimplemented(f"a process uses one GPU, and this one has GPU {placement.gpu}, not {number}")
    from paddlewheel.backend.cuda.arrays import upload
    from paddlewheel.backend.cuda.nccl import connect

    placement.use_gpu(number, upload)
    gpu_groups.use(connect)
    forks.watch()
    clear_eager_plans()  # they assume that everything is on the CPU
