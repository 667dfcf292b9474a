"""Steps on the GPU. Each stretch of launches replays as a CUDA graph, whatever memory a run works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.common.buffers import Buffer, BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.schedule import NOTHING, Schedule, row_numbers
from paddlewheel.backend.common.steps import Jump, Label, Step
from paddlewheel.backend.cuda import gpu, nvrtc
from paddlewheel.backend.cuda.arrays import DeviceArray, upload
from paddlewheel.backend.cuda.builder import THREADS
from paddlewheel.backend.profile import Profile, Provenance, current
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

    def run_to_end(self) -> None:
        self()
        gpu.synchronise()


@dataclass
class _Stretch:
    """Launches that need no word from Python between them."""

    writes_inputs: bool
    """It starts with such a write, which must wait until all before it has succeeded."""
    can_fail: bool = False
    calls: list[_Call] = field(default_factory=list)
    has_run: bool = False
    graph: Any = None

    def run(self, profile: Profile | None) -> None:
        if profile is not None:
            for call in self.calls:
                profile.timed(call.name, call.provenance, call.run_to_end)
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


class GpuSchedule(Schedule):
    """Kernels find their buffers in a table of addresses, which is all that differs from run to run.

    A run returns before the GPU is done, unless a kernel can fail or a branch needs its condition.
    """

    def __init__(
        self, steps: Sequence[Step], given: Sequence[Buffer], kept: Sequence[Buffer], architecture: str
    ) -> None:
        super().__init__(steps, given, kept)
        self._constants: list[Any] = [x if x is NOTHING else upload(x) for x in self._rest]
        self._status = upload(np.zeros(1, np.int32)).as_cupy()
        self._table = upload(np.zeros(len(self._slots) + 1, np.uint64)).as_cupy()
        self._addresses: list[int] = []
        self._is_in_doubt = False
        self._lock = ForkSafeLock()
        self._stretches: dict[int, _Stretch] = {}
        self._jumps: dict[int, tuple[BufferView | None, int]] = {}
        rows, inputs, stretch = row_numbers(steps), set(given), None
        self._row_count = sum(not isinstance(step, Label) for step in steps)
        for step in steps:
            if isinstance(step, Jump):
                self._jumps[rows[step]] = step.unless, rows[step.label]
            if not isinstance(step, Launch):
                stretch = None
                continue
            writes_inputs = not inputs.isdisjoint(step.writes)
            if stretch is None or (writes_inputs and (stretch.can_fail or not stretch.writes_inputs)):
                stretch = self._stretches[rows[step]] = _Stretch(writes_inputs)
            arguments = self._status, self._table, *map(np.int64, step.words(self._locate))
            stretch.calls.append(
                _Call(
                    step.kernel.__name__,
                    step.provenance,
                    nvrtc.load(step, architecture),
                    step.tasks,
                    arguments,
                )
            )
            stretch.can_fail |= step.can_fail

    @staticmethod
    def view(memory: DeviceArray, place: BufferView, offset: int = 0) -> DeviceArray:
        return memory.laid_out(place.layout._replace(offset=place.layout.offset + offset), place.dtype.numpy)

    @staticmethod
    def _row_major(result: DeviceArray) -> DeviceArray:
        return result if result.flags.c_contiguous else result.copy()

    def _code(self) -> bytes:
        calls = (call for stretch in self._stretches.values() for call in stretch.calls)
        return repr([(id(call.function), call.blocks, call.arguments[2:]) for call in calls]).encode()

    def __call__(self, given: Sequence[DeviceArray]) -> list[DeviceArray]:
        *allocated, arena = (
            DeviceArray.empty((size,), NOTHING.dtype) for size in (*self._sizes, self._arena_size)
        )
        arrays = [*given, *allocated, *self._constants, arena]
        with self._lock:
            if self._is_in_doubt:  # the last run failed, or was interrupted
                self._status.fill(0)
                self._is_in_doubt = False
            row = 0
            while row < self._row_count:
                row = self._run_row(row, arrays, current.profile)
            self._check()
        return [arrays[slot] for slot in self._kept]

    def _run_row(self, row: int, arrays: list[Any], profile: Profile | None) -> int:
        """Gives the next."""
        stretch = self._stretches.get(row)
        if stretch is None or stretch.writes_inputs:
            self._check()
        if stretch is not None:
            self._point_to(arrays)
            self._is_in_doubt |= stretch.can_fail
            stretch.run(profile)
            return row + len(stretch.calls)
        if row in self._jumps:
            unless, destination = self._jumps[row]
            return row + 1 if unless is not None and self._find(unless, arrays).item() else destination
        if profile is None:
            self._run_host_step(row, arrays)
        else:
            profile.timed("cupy", self._host_steps[row][0].provenance, self._run_to_end, row, arrays)
        return row + 1

    def _run_to_end(self, row: int, arrays: list[Any]) -> None:
        self._run_host_step(row, arrays)
        gpu.synchronise()

    def _point_to(self, arrays: Sequence[Any]) -> None:
        addresses = [0 if array is NOTHING else array.pointer.ptr for array in arrays]
        if addresses != self._addresses:
            self._addresses = []
            self._table.set(np.array(addresses, np.uint64))
            self._addresses = addresses

    def _check(self) -> None:
        if self._is_in_doubt and self._status.item():
            raise BadData
        self._is_in_doubt = False
