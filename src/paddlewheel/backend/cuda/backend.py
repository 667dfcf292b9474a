"""The GPU, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cuda import gpu
from paddlewheel.backend.cuda.builder import Kernel
from paddlewheel.backend.cuda.kernels.map_reduce import map_reduce, row_kernel
from paddlewheel.backend.cuda.libraries import kernel_for
from paddlewheel.backend.cuda.lowering import LOWERINGS, takes_narrow
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.backend.cuda.schedule import CudaSchedule, cuda_schedule
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.recording.interpreter import bind_kernel

_AMPERE = 80  # the first whose tensor cores take bfloat16


class CudaBackend(Backend):
    needs_alignment = widens_broadcasts = True
    map_reduce = staticmethod(map_reduce)
    row_kernel = staticmethod(row_kernel)

    def __init__(self, architecture: str) -> None:
        super().__init__(LOWERINGS)
        self.architecture = architecture

    def has_narrow_product(self, dtype: DType, operation: Operation) -> bool:
        is_supported = dtype is DType.FLOAT16 or (
            dtype is DType.BFLOAT16 and int(self.architecture) >= _AMPERE
        )
        return is_supported and takes_narrow(operation)

    def array_kernel(self, operation: Operation, run_region: Callable[[Block], Any]) -> Callable[..., Any]:
        return bind_kernel(operation, run_region, kernel_for(operation))

    def schedule(
        self, steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView]
    ) -> CudaSchedule:
        return cuda_schedule(steps, inputs, outputs, self.architecture)

    def _new_scalars(self) -> Scalars:
        return Scalars(Kernel())


@cache
def cuda_backend() -> CudaBackend:
    """The back end for the process's GPU."""
    return CudaBackend(gpu.architecture())
