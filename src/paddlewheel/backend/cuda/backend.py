"""The GPU, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from paddlewheel.backend.common.buffers import Buffer, BufferView, is_depthwise
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.scalars import ScalarForm
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cuda import memory
from paddlewheel.backend.cuda.kernels.map_reduce import map_reduce, row_kernel
from paddlewheel.backend.cuda.libraries import kernel_for
from paddlewheel.backend.cuda.lowering import LOWERINGS
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.backend.cuda.schedule import GpuSchedule
from paddlewheel.backend.cuda.source import Source
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.nn.convolution import correlate
from paddlewheel.recording.interpreter import bind_kernel

_AMPERE = 80  # the first whose tensor cores take both narrow types, in tiles of 16 x 8 x 16


class CudaBackend(Backend):
    needs_alignment = True
    map_reduce = staticmethod(map_reduce)

    def __init__(self, architecture: str) -> None:
        super().__init__(LOWERINGS)
        self.architecture = architecture

    def multiplies(self, dtype: DType, operation: Operation) -> bool:
        if operation.op is not matrix_product:
            filter = operation.results[0] if operation.op is correlate else operation.operands[1]
            if is_depthwise(filter.shape, operation.args[3]):
                return False
        return dtype.itemsize == 2 and int(self.architecture) >= _AMPERE

    def at_row(self, copy: Launch, row: BufferView, steps: tuple[int, ...]) -> Launch:
        return Launch(row_kernel, copy.tasks, (row.address, steps, *copy.arguments), copy.writes)

    def array_kernel(self, operation: Operation, run_region: Callable[[Block], Any]) -> Callable[..., Any]:
        return bind_kernel(operation, run_region, kernel_for(operation))

    def schedule(self, steps: Sequence[Step], given: Sequence[Buffer], kept: Sequence[Buffer]) -> GpuSchedule:
        return GpuSchedule(steps, given, kept, self.architecture)

    def _probe(
        self, form: Callable[..., Any], dtypes: Sequence[DType], attributes: Sequence[Any]
    ) -> ScalarForm:
        scalars = Scalars(source := Source())
        form(scalars, *(source.constant(0, dtype) for dtype in dtypes), *attributes)
        return ScalarForm(len(source.lines), scalars.can_fail)


@cache
def cuda_backend() -> CudaBackend:
    """The process's GPU."""
    return CudaBackend(memory.device().compute_capability)
