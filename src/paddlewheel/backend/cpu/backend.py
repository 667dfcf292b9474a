"""The CPU, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.interface import Backend
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.scalars import ScalarForm
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.convolutions import suits_pairs
from paddlewheel.backend.cpu.kernels.bands import in_bands
from paddlewheel.backend.cpu.kernels.map_reduce import map_reduce, row_kernel
from paddlewheel.backend.cpu.kernels.turns import several_turns
from paddlewheel.backend.cpu.lowering import LOWERINGS
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.schedule import NativeSchedule
from paddlewheel.backend.cpu.target import Target, host
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Operation
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.nn.convolution import correlate
from paddlewheel.recording.interpreter import bind_kernel


class CpuBackend(Backend):
    map_reduce = staticmethod(map_reduce)
    loop_body = staticmethod(several_turns)
    array_kernel = staticmethod(bind_kernel)

    def __init__(self, target: Target) -> None:
        super().__init__(
            {op: x._replace(launches=partial(x.launches, target)) for op, x in LOWERINGS.items()}
        )
        self.target = target

    def multiplies(self, dtype: DType, operation: Operation) -> bool:
        if dtype is not DType.BFLOAT16 or not self.target.multiplies_bfloat16:
            return False
        if operation.op is matrix_product:
            return operation.operands[0].shape[-1] % 2 == 0
        return operation.op is not correlate and suits_pairs(operation)

    def at_row(self, copy: Launch, row: BufferView, steps: tuple[int, ...]) -> Launch:
        return Launch(row_kernel, copy.tasks, (row.address, steps, *copy.arguments), copy.writes)

    def schedule(
        self, steps: Sequence[Step], given: Sequence[Buffer], kept: Sequence[Buffer]
    ) -> NativeSchedule:
        return NativeSchedule(in_bands(steps, [*given, *kept]), given, kept, self.target)

    def _probe(
        self, form: Callable[..., Any], dtypes: Sequence[DType], attributes: Sequence[Any]
    ) -> ScalarForm:
        builder = Builder(self.target, 0)
        scalars = Scalars(builder, builder.variable(0))
        form(scalars, *(builder.constant(0, dtype) for dtype in dtypes), *attributes)
        return ScalarForm(builder.length, scalars.can_fail)


_for_target = cache(CpuBackend)


def cpu_backend(instruction_set: str = "") -> CpuBackend:
    """This machine's, or an older x86 one whose code it can run."""
    return _for_target(host(instruction_set))
