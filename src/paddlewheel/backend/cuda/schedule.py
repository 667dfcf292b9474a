"""Steps on the GPU. A sequence of launches that runs again on the same addresses replays as a CUDA graph."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.memory_map import NO_MEMORY, Allocation, HostCall, MemoryMap, Placement
from paddlewheel.backend.common.schedule import Schedule
from paddlewheel.backend.common.steps import HostStep, Step
from paddlewheel.backend.cuda import faults, gpu, tf32
from paddlewheel.backend.cuda.arrays import DeviceArray, upload_constant
from paddlewheel.backend.cuda.batching import batch_launches
from paddlewheel.backend.cuda.builder import BATCH_WORDS, THREADS
from paddlewheel.backend.cuda.c_api import ALIGNMENT, Routine
from paddlewheel.backend.cuda.chaining import chain_rows
from paddlewheel.backend.cuda.memory import Block
from paddlewheel.backend.cuda.rows import KernelRow, LaunchSequence, LibraryRow, Rows
from paddlewheel.backend.profile import Profile, current
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import deferred, signature, value_at
from paddlewheel.support.caching import RecentlyUsed
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import GPU

RUNS_BEFORE_A_GRAPH = 2
"""On the same addresses. A capture costs as much as several runs, and many sizes never come again."""
_MAX_GRAPHS = 256  # of a schedule; all the layers of a network that have one shape share an eager op's

_address_of = attrgetter("address")
_launch_kernel, _launch_graph = cupy.cuda.driver.launchKernel, cupy.cuda.runtime.graphLaunch


def cuda_schedule(
    steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView], architecture: str
) -> CudaSchedule:
    given = {view.buffer for view in inputs}
    steps = batch_launches(chain_rows(_draws_first(steps), given), given)
    memory = MemoryMap(steps, inputs, outputs)
    rows, words, problems, conditions = Rows.of(steps, inputs, memory, architecture)
    table = deferred(struct.Struct(f"{len(words)}q").pack, *words)
    constants = [x if x is NO_MEMORY else deferred(upload_constant, x) for x in memory.preset]
    fields = memory.allocations, memory.preset, memory.outputs, memory.host_calls
    return deferred(CudaSchedule, rows, signature(), table, problems, conditions, constants, *fields)


def _draws_first(steps: Sequence[Step]) -> list[Step]:
    """A host step without operands, such as dropout's draw of a key, need not come between launches."""
    ordered: list[Step] = []
    start = 0
    for step in steps:
        if isinstance(step, HostStep) and not step.inputs:
            ordered.insert(start, step)
            start += 1
        else:
            ordered.append(step)
            start = start if isinstance(step, Launch) else len(ordered)
    return ordered


class CudaSchedule(Schedule):
    """Holds the table of the launches' arguments, of which a run rewrites only the addresses of its arrays.

    A run returns before the GPU is done, unless a branch needs its condition.
    """

    def __init__(
        self,
        rows: Rows,
        sizes: tuple[Any, ...],
        table: bytes,
        problems: Sequence[Any],
        conditions: Sequence[Placement],
        constants: Sequence[Any],
        allocations: Sequence[Allocation],
        preset: Sequence[Any],
        outputs: Sequence[Placement],
        host_calls: Sequence[tuple[int, HostCall]],
    ) -> None:
        self._rows, self._sizes, self._problems, self._conditions = rows, sizes, problems, conditions
        self._allocations, self._preset, self._outputs = allocations, preset, outputs
        self._constants, self._host_calls, self._initial = constants, dict(host_calls), table
        self._table = np.frombuffer(table, np.int64).copy()
        self._words, self._bytes = self._table.data, self._table.data.cast("B")
        self._parameters = np.empty(rows.word_count + BATCH_WORDS, np.int64)  # a batch is read past its end
        self._pointers = rows.parameters + self._parameters.ctypes.data  # the driver takes a list of pointers
        self._pointers_at = self._pointers.ctypes.data
        self._tf32: tf32.Allowed | None = None
        self._routines: list[Routine] = []
        self._workspace_size = 0
        self._graphs = RecentlyUsed(_MAX_GRAPHS)
        """By a sequence and the addresses: its graph, or how often it has run."""

    @staticmethod
    def view(
        memory: DeviceArray, offset: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]
    ) -> DeviceArray:
        return memory.laid_out(Layout(shape, strides, dtype.itemsize, offset), dtype)

    @staticmethod
    def _row_major(result: DeviceArray) -> DeviceArray:
        return result if result.flags.c_contiguous and not result.address % ALIGNMENT else result.copy()

    def _code(self) -> bytes:
        return repr((self._rows.code, self._problems)).encode() + self._initial

    def run(self, arrays: list[Any]) -> list[DeviceArray]:
        gpu.select()
        rows = self._rows
        for slot in rows.library_inputs:
            if arrays[slot].address % ALIGNMENT:
                return self._run_realigned(slot, arrays)
        for size, shape, dtype, strides in self._allocations:
            block = Block(size)
            arrays.append(DeviceArray(block, block.address, shape, strides, dtype))
        arrays += self._constants
        if rows.only_sequence is not None and current.profile is None:
            self._run_sequence(rows.only_sequence, map(_address_of, arrays))
        else:
            row = 0
            with context.using(device=GPU):  # a region that a host step runs may have no inputs to follow
                while row < rows.count:
                    row = self._run_row(row, arrays, current.profile)
        return arrays[rows.returned] if rows.returned else self._placed(self._outputs, arrays)

    def _run_realigned(self, slot: int, arrays: list[Any]) -> list[DeviceArray]:
        """A view may start anywhere, and a library's kernels cannot."""
        given = arrays[slot]
        copy = arrays[slot] = given.realigned()
        results = self.run(arrays)
        if slot in self._rows.written_inputs:
            np.copyto(given, copy)
        return results

    def _run_row(self, row: int, arrays: list[Any], profile: Profile | None) -> int:
        """Run a sequence, a jump or a host step, and return the next row."""
        rows = self._rows
        if (sequence := rows.sequences.get(row)) is not None:
            self._run_sequence(sequence, [0 if x is NO_MEMORY else x.address for x in arrays], profile)
            return row + len(sequence.launches)
        if row in rows.jumps:
            condition, destination = rows.jumps[row]
            goes_on = condition is not None and self._placed([self._conditions[condition]], arrays)[0].item()
            return row + 1 if goes_on else destination
        if profile is None:
            self._run_host_call(self._host_calls[row], arrays)
        else:
            self._time(profile, row, self._run_host_call, self._host_calls[row], arrays)
        return row + 1

    def _time(self, profile: Profile, row: int, run: Any, *args: Any) -> None:
        name, provenance = value_at(self._rows.descriptions[row], self._sizes)

        def run_and_wait() -> None:
            run(*args)
            gpu.wait()

        profile.timed(name, provenance, run_and_wait)

    def _run_sequence(
        self, sequence: LaunchSequence, addresses: Iterable[int], profile: Profile | None = None
    ) -> None:
        with gpu.launching:
            if self._problems and self._tf32 is not tf32.allowed:
                self._plan_routines()
            workspace = Block(self._workspace_size) if self._workspace_size else None
            key = self._rows.pack_addresses(sequence.start, workspace.address if workspace else 0, *addresses)
            if sequence.can_fail:
                faults.is_possible = True
            if sequence.is_worth_a_graph and profile is None and (graph := self._graph(sequence, key)):
                _launch_graph(graph.graphExec, gpu.DEFAULT_STREAM)
                return
            self._write_parameters(sequence, key)
            if profile is None:
                self._launch(sequence.launches, gpu.DEFAULT_STREAM)
                return
            for row, launch in enumerate(sequence.launches, sequence.start):
                self._time(profile, row, self._launch, [launch], gpu.DEFAULT_STREAM)

    def _plan_routines(self) -> None:
        allowed = tf32.allowed
        self._routines = [
            plan(problem, allowed) for plan, problem in zip(self._rows.planners, self._problems)
        ]
        self._workspace_size = max(routine.workspace_size for routine in self._routines)
        self._graphs.clear()
        self._tf32 = allowed

    def _write_parameters(self, sequence: LaunchSequence, addresses: bytes) -> None:
        self._bytes[: len(addresses)] = addresses
        first = sequence.first_word
        self._parameters[first : first + len(sequence.sources)] = self._table[sequence.sources]

    def _launch(self, launches: Sequence[KernelRow | LibraryRow], stream: int) -> None:
        words, pointers_at = self._words, self._pointers_at
        for launch in launches:
            if type(launch) is KernelRow:
                function, blocks, n = launch
                _launch_kernel(
                    function, words[blocks], 1, 1, THREADS, 1, 1, 0, stream, pointers_at + 8 * n, 0
                )
            else:
                assert type(launch) is LibraryRow
                tensors = [words[base] + words[offset] for base, offset in launch.addresses]
                self._routines[launch.number](tensors, words[Rows.WORKSPACE], stream)

    def _graph(self, sequence: LaunchSequence, key: bytes) -> Any:
        """The graph for these addresses, or None if they have been too rare for one."""
        found = self._graphs.get(key) or self._graphs.recall(key) or 0
        if type(found) is not int:
            return found
        if found < RUNS_BEFORE_A_GRAPH:
            self._graphs.add(key, found + 1)
            return None
        self._write_parameters(sequence, key)
        with gpu.capturing:
            stream = _capture_stream()
            stream.begin_capture()
            try:
                self._launch(sequence.launches, stream.ptr)
            finally:
                graph = stream.end_capture()
        return self._graphs.add(key, graph)


@lru_cache(maxsize=1)
def _capture_stream() -> Any:
    """CUDA's default stream cannot be captured."""
    return cupy.cuda.Stream(non_blocking=True)
