"""The profiler: it follows a schedule from step to step, and hands over each trace."""

from __future__ import annotations

import enum
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Self

from paddle.profiler.exporting import FilePath, export_chrome_tracing, write_trace
from paddle.profiler.probes import TimelineProbe
from paddle.profiler.report import Report, SortedKeys, SummaryView
from paddle.profiler.scheduling import ProfilerState, Scheduler, as_scheduler
from paddle.profiler.timeline import Timeline, TracerEventType
from paddle.profiler.timer import StepTimer
from paddle.profiler.utils import RecordEvent
from paddlewheel.support.errors import InvalidType, PreconditionNotMet, Unimplemented
from paddlewheel.support.probes import add_probe, remove_probe

_RECORDING = (ProfilerState.RECORD, ProfilerState.RECORD_AND_RETURN)
_running = threading.Lock()


class ProfilerTarget(enum.Enum):
    """Devices. Only the CPU is profiled."""

    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM_DEVICE = 3


class Profiler:
    """Records ops, compiled kernels and RecordEvents in the steps that `scheduler` picks; by default in all.

    `on_trace_ready(profiler)` follows each trace, and by default writes it to `./profiler_log`. For each op,
    `record_shapes` notes its operands' shapes, `profile_memory` its results' bytes, and `with_flops` the work
    of a product or a convolution. `timer_only` keeps `step_info` and records nothing.
    """

    def __init__(
        self,
        *,
        targets: Iterable[ProfilerTarget] | None = None,
        scheduler: Scheduler | Sequence[int] | None = None,
        on_trace_ready: Callable[[Profiler], object] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        timer_only: bool = False,
        emit_nvtx: bool = False,
        custom_device_types: Sequence[str] | None = [],
        with_flops: bool = False,
    ) -> None:
        if emit_nvtx:
            raise Unimplemented("`emit_nvtx` is not supported: only the CPU is profiled", "Profiler")
        if absent := [x for x in (*(targets or ()), *(custom_device_types or ())) if x != ProfilerTarget.CPU]:
            warnings.warn(f"only the CPU is profiled, and not {absent}", stacklevel=2)
        self.targets, self.scheduler, self.timer_only = (
            [ProfilerTarget.CPU],
            as_scheduler(scheduler),
            timer_only,
        )
        self.on_trace_ready = on_trace_ready or export_chrome_tracing("./profiler_log")
        self.step_num, self.current_state = 0, ProfilerState.CLOSED
        self.profiler_result: Timeline | None = None
        self._details = record_shapes, profile_memory, with_flops
        self._timer = StepTimer()
        self._run: ExitStack | None = None
        self._trace, self._step = ExitStack(), ExitStack()
        self._timeline: Timeline | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> None:
        """Begin the first step. One profiler runs at a time."""
        with ExitStack() as run:
            if not _running.acquire(blocking=False):
                raise PreconditionNotMet("a profiler is running already", "Profiler.start")
            run.callback(_running.release)
            self._timer = StepTimer()
            add_probe(probe := TimelineProbe(self._timer, *self._details))
            run.callback(remove_probe, probe)
            self._begin_step()
            self._run = run.pop_all()

    def step(self, num_samples: int | None = None) -> None:
        """End a step of `num_samples`, and begin the next."""
        if self._run is None:
            raise PreconditionNotMet("the profiler is not running", "Profiler.step")
        self._timer.step(num_samples)
        self._step.close()
        self.step_num += 1
        if self.current_state is ProfilerState.RECORD_AND_RETURN:
            self._end_trace()
        self._begin_step()

    def stop(self) -> None:
        """End the last step, and hand over what has been recorded."""
        run, self._run, self.current_state = self._run, None, ProfilerState.CLOSED
        if run is not None:
            with run:
                self._step.close()
                self._end_trace()

    def step_info(self, unit: str | None = None) -> str:
        """The mean time for loading and for a step, and the throughput, since the previous call."""
        return self._timer.report(unit or "samples")

    def export(self, path: FilePath = "", format: str = "json") -> None:
        """Write the latest trace: "json" for Chrome and Perfetto, or "pb"."""
        if self.profiler_result is None or not path:
            raise PreconditionNotMet("needs a path, and a trace that has ended", "Profiler.export")
        write_trace(self.profiler_result, path, format)

    def summary(
        self,
        sorted_by: SortedKeys = SortedKeys.CPUTotal,
        op_detail: bool = True,
        thread_sep: bool = False,
        time_unit: str = "ms",
        views: SummaryView | Sequence[SummaryView] | None = None,
    ) -> None:
        """Print the tables of the latest trace. `op_detail` lists the compiled kernels under each op."""
        if self.profiler_result is None:
            print("No trace has been recorded.")
            return
        report = Report(self.profiler_result.spans, sorted_by, time_unit)
        for view in [views] if isinstance(views, SummaryView) else views or SummaryView:
            for text in report.tables(SummaryView(view), op_detail, thread_sep):
                print(text, end="\n\n")

    def _begin_step(self) -> None:
        state = ProfilerState.CLOSED if self.timer_only else self.scheduler(self.step_num)
        if not isinstance(state, ProfilerState):
            raise InvalidType(f"the scheduler must give a ProfilerState, but gave {state!r}", "Profiler")
        self.current_state = state
        if state not in _RECORDING:
            self._end_trace()
            return
        if self._timeline is None:
            self._timeline = Timeline()
            self._trace.enter_context(self._timeline.recording())
        self._step.enter_context(RecordEvent(f"ProfileStep#{self.step_num}", TracerEventType.ProfileStep))

    def _end_trace(self) -> None:
        if self._timeline is not None:
            self._trace.close()
            self.profiler_result, self._timeline = self._timeline, None
            self.on_trace_ready(self)
