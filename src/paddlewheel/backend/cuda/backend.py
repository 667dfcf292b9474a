"""The GPU, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.product_views import is_depthwise
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cuda import gpu
from paddlewheel.backend.cuda.builder import Kernel
from paddlewheel.backend.cuda.kernels.map_reduce import map_reduce, row_kernel
from paddlewheel.backend.cuda.libraries import kernel_for
from paddlewheel.backend.cuda.lowering import LOWERINGS
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.backend.cuda.schedule import CudaSchedule, cuda_schedule
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.nn.convolution import correlate
from paddlewheel.recording.interpreter import bind_kernel

_AMPERE = 80  # the first whose tensor cores take both narrow types, in tiles of 16 x 8 x 16


class CudaBackend(Backend):
    needs_alignment = True
    map_reduce = staticmethod(map_reduce)
    row_kernel = staticmethod(row_kernel)

    def __init__(self, architecture: str) -> None:
        super().__init__(LOWERINGS)
        self.architecture = architecture

    def has_narrow_product(self, dtype: DType, operation: Operation) -> bool:
        if operation.op is not matrix_product:
            filter = operation.results[0] if operation.op is correlate else operation.operands[1]
            if is_depthwise(filter.shape, operation.args[3]):
                return False
        return dtype.itemsize == 2 and int(self.architecture) >= _AMPERE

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
    return CudaBackend(gpu.select().compute_capability)
