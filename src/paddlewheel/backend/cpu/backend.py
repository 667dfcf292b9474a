"""The CPU, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.recipe import source_fingerprint
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.convolutions import supports_bfloat16_pairs
from paddlewheel.backend.cpu.kernels.fused_depthwise import fuse_depthwise
from paddlewheel.backend.cpu.kernels.map_reduce import map_reduce, row_kernel
from paddlewheel.backend.cpu.kernels.persistent_loop import persistent_loop
from paddlewheel.backend.cpu.lowering import LOWERINGS
from paddlewheel.backend.cpu.matrix_products import multiplies_pairs, widens_while_reading
from paddlewheel.backend.cpu.runtime import pool
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.schedule import CpuSchedule, cpu_schedule
from paddlewheel.backend.cpu.target import Target, host
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Operation
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.nn.convolution import convolve, convolve_transposed
from paddlewheel.recording.interpreter import bind_kernel


class CpuBackend(Backend):
    map_reduce = staticmethod(map_reduce)
    row_kernel = staticmethod(row_kernel)
    fuse_loop_body = staticmethod(persistent_loop)
    array_kernel = staticmethod(bind_kernel)

    def __init__(self, target: Target) -> None:
        super().__init__(
            {op: x._replace(launches=partial(x.launches, target)) for op, x in LOWERINGS.items()}
        )
        self.target = target

    def start(self) -> None:
        pool()
        source_fingerprint()

    def has_narrow_product(self, dtype: DType, operation: Operation) -> bool:
        if operation.results[0].type.dtype is not DType.FLOAT32:
            return False
        if operation.op is matrix_product:
            x, y = (operand.shape for operand in operation.operands)
            can_widen = dtype is DType.BFLOAT16 or (dtype is DType.FLOAT16 and self.target.converts_float16)
            return (can_widen and widens_while_reading(x, y)) or multiplies_pairs(self.target, dtype, x[-1])
        if dtype is not DType.BFLOAT16 or not self.target.multiplies_bfloat16:
            return False
        return operation.op in (convolve, convolve_transposed) and supports_bfloat16_pairs(operation)

    def schedule(
        self, steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView]
    ) -> CpuSchedule:
        outside = [view.buffer for view in (*inputs, *outputs)]
        return cpu_schedule(fuse_depthwise(steps, outside), inputs, outputs, self.target)

    def _new_scalars(self) -> Scalars:
        builder = Builder(self.target, 0)
        return Scalars(builder, builder.variable(0))


_for_target = cache(CpuBackend)


def cpu_backend(instruction_set: str = "") -> CpuBackend:
    """The back end for this processor, or for an older x86 `instruction_set` that it can run."""
    return _for_target(host(instruction_set))
