"""Steps on the GPU. Each sequence of launches replays as a CUDA graph, whatever memory a run works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.memory_map import (
    NO_MEMORY,
    Allocation,
    HostCall,
    MemoryMap,
    Placement,
    row_numbers,
)
from paddlewheel.backend.common.schedule import Schedule
from paddlewheel.backend.common.steps import Jump, Label, Step
from paddlewheel.backend.cuda import gpu, nvrtc
from paddlewheel.backend.cuda.arrays import DeviceArray, upload
from paddlewheel.backend.cuda.builder import THREADS
from paddlewheel.backend.profile import Profile, Provenance, current
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import deferred
from paddlewheel.support.errors import BadData
from paddlewheel.support.forks import ForkSafeLock

_WORTH_A_GRAPH = 4  # launches


@dataclass
class _Call:
    name: str
    provenance: Provenance
    function: Any
    blocks: int
    arguments: tuple[Any, ...]

    def __call__(self) -> None:
        self.function((self.blocks,), (THREADS,), self.arguments)

    def run_and_wait(self) -> None:
        self()
        gpu.synchronise()


@dataclass
class _LaunchSequence:
    """Consecutive launches that need nothing from Python between them."""

    writes_inputs: bool
    """Its first launch writes an input, so it must wait until all before it is known to have succeeded."""
    can_fail: bool = False
    calls: list[_Call] = field(default_factory=list)
    has_run: bool = False
    graph: Any = None

    def run(self, profile: Profile | None) -> None:
        if profile is not None:
            for call in self.calls:
                profile.timed(call.name, call.provenance, call.run_and_wait)
        elif self.has_run and len(self.calls) >= _WORTH_A_GRAPH:
            self.graph = self.graph or self._captured()
            self.graph.launch()
        else:
            for call in self.calls:
                call()
        self.has_run = True

    def _captured(self) -> Any:
        with gpu.capturing, cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                for call in self.calls:
                    call()
            finally:
                graph = stream.end_capture()
        return graph


def cuda_schedule(
    steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView], architecture: str
) -> CudaSchedule:
    memory, rows = MemoryMap(steps, inputs, outputs), row_numbers(steps)
    given = {view.buffer for view in inputs}
    described: list[tuple[int, str, Any]] = []
    for step in steps:
        if isinstance(step, Launch):
            call = step.kernel.__name__, step.provenance, nvrtc.load(step, architecture), step.tasks
            effects = not given.isdisjoint(step.writes), step.can_fail
            described.append((rows[step], "launch", (call, step.words(memory.locate), *effects)))
        elif isinstance(step, Jump):
            described.append(
                (rows[step], "jump", (step.unless and memory.place(step.unless), rows[step.label]))
            )
        else:
            described.append(
                (rows[step], "label", None)
                if isinstance(step, Label)
                else (rows[step], "host", step.provenance)
            )
    fields = memory.allocations, memory.preset, memory.outputs, memory.host_calls
    return deferred(CudaSchedule, described, memory.slot_count, *fields)


class CudaSchedule(Schedule):
    """Kernels find their buffers in a table of addresses, which is all that differs from run to run.

    A run returns before the GPU is done, unless a kernel can fail or a branch needs its condition.
    """

    def __init__(
        self,
        steps: Sequence[tuple[int, str, Any]],
        slot_count: int,
        allocations: Sequence[Allocation],
        preset: Sequence[Any],
        outputs: Sequence[Placement],
        host_calls: Sequence[tuple[int, HostCall]],
    ) -> None:
        """Each of `steps` has its row, its kind and the details."""
        self._allocations, self._preset, self._outputs = allocations, preset, outputs
        self._host_calls = dict(host_calls)
        self._constants: list[Any] = [x if x is NO_MEMORY else upload(x) for x in preset]
        self._status = upload(np.zeros(1, np.int32)).as_cupy()
        self._table = upload(np.zeros(slot_count, np.uint64)).as_cupy()
        self._addresses: list[int] = []
        self._may_have_failed = False
        self._lock = ForkSafeLock()
        self._row_count = sum(kind != "label" for _, kind, _ in steps)
        self._jumps = {row: details for row, kind, details in steps if kind == "jump"}
        self._provenances = {row: details for row, kind, details in steps if kind == "host"}
        self._sequences: dict[int, _LaunchSequence] = {}
        sequence = None
        for row, kind, details in steps:
            if kind != "launch":
                sequence = None
                continue
            (name, provenance, function, tasks), words, writes_inputs, can_fail = details
            if sequence is None or (writes_inputs and (sequence.can_fail or not sequence.writes_inputs)):
                sequence = self._sequences[row] = _LaunchSequence(writes_inputs)
            arguments = self._status, self._table, *map(np.int64, words)
            sequence.calls.append(_Call(name, provenance, function, tasks, arguments))
            sequence.can_fail |= can_fail

    @staticmethod
    def view(
        memory: DeviceArray, offset: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]
    ) -> DeviceArray:
        return memory.laid_out(Layout(shape, strides, dtype.itemsize, offset), dtype)

    @staticmethod
    def _row_major(result: DeviceArray) -> DeviceArray:
        return result if result.flags.c_contiguous else result.copy()

    def _code(self) -> bytes:
        calls = (call for sequence in self._sequences.values() for call in sequence.calls)
        return repr([(id(call.function), call.blocks, call.arguments[2:]) for call in calls]).encode()

    def run(self, arrays: list[Any]) -> list[DeviceArray]:
        for size, *array_type in self._allocations:
            arrays.append(self.view(DeviceArray.empty((size,), NO_MEMORY.dtype), 0, *array_type))
        arrays += self._constants
        with self._lock:
            if self._may_have_failed:  # the last run failed, or was interrupted
                self._status.fill(0)
                self._may_have_failed = False
            row = 0
            while row < self._row_count:
                row = self._run_row(row, arrays, current.profile)
            self._check()
        return self._placed(self._outputs, arrays)

    def _run_row(self, row: int, arrays: list[Any], profile: Profile | None) -> int:
        """Run a sequence, a jump or a host step, and return the next row."""
        sequence = self._sequences.get(row)
        if sequence is None or sequence.writes_inputs:
            self._check()
        if sequence is not None:
            self._update_table(arrays)
            self._may_have_failed |= sequence.can_fail
            sequence.run(profile)
            return row + len(sequence.calls)
        if row in self._jumps:
            unless, destination = self._jumps[row]
            return row + 1 if unless is not None and self._placed([unless], arrays)[0].item() else destination
        if profile is None:
            self._run_host_call(self._host_calls[row], arrays)
        else:
            profile.timed("cupy", self._provenances[row], self._run_and_wait, row, arrays)
        return row + 1

    def _run_and_wait(self, row: int, arrays: list[Any]) -> None:
        self._run_host_call(self._host_calls[row], arrays)
        gpu.synchronise()

    def _update_table(self, arrays: Sequence[Any]) -> None:
        """Upload the arrays' addresses if they have changed."""
        addresses = [0 if array is NO_MEMORY else array.pointer.ptr for array in arrays]
        if addresses != self._addresses:
            self._addresses = []
            self._table.set(np.array(addresses, np.uint64))
            self._addresses = addresses

    def _check(self) -> None:
        """Raise if a kernel has met bad data. It waits for the GPU only if one could have."""
        if self._may_have_failed and self._status.item():
            raise BadData
        self._may_have_failed = False
