"""Where the time of a program goes: by step, by op and by compiled kernel."""

from paddle.profiler.exporting import export_chrome_tracing, export_protobuf, load_profiler_result
from paddle.profiler.profiler import Profiler, ProfilerTarget
from paddle.profiler.report import SortedKeys, SummaryView
from paddle.profiler.scheduling import ProfilerState, make_scheduler
from paddle.profiler.timeline import TracerEventType
from paddle.profiler.utils import RecordEvent

__all__ = [
    "Profiler",
    "ProfilerState",
    "ProfilerTarget",
    "RecordEvent",
    "SortedKeys",
    "SummaryView",
    "export_chrome_tracing",
    "export_protobuf",
    "load_profiler_result",
    "make_scheduler",
]
