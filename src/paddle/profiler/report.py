"""A trace as tables."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from paddle._tables import table
from paddle.profiler.timeline import Span
from paddle.profiler.timeline import TracerEventType as Kind
from paddlewheel.ops.rules import require_choice


class SortedKeys(enum.Enum):
    """What orders the rows. All time is the CPU's, so a GPU key stands for its CPU twin."""

    CPUTotal, CPUAvg, CPUMax, CPUMin, GPUTotal, GPUAvg, GPUMax, GPUMin = range(8)


class SummaryView(enum.Enum):
    """The tables. One without rows is left out."""

    DeviceView, OverView, ModelView, DistributedView, KernelView = range(5)
    OperatorView, MemoryView, MemoryManipulationView, UDFView = range(5, 9)


_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
_MEASURES: dict[str, Callable[[list[int]], float]] = {"Total": sum, "Avg": fmean, "Max": max, "Min": min}
_STAGES = (Kind.ProfileStep, Kind.Dataloader, Kind.Forward, Kind.Backward, Kind.Optimization)
_BY_NAME = {
    SummaryView.DistributedView: ("Distribution", (Kind.Communication,)),
    SummaryView.MemoryManipulationView: ("Memory Manipulation", (Kind.Memcpy, Kind.Memset)),
    SummaryView.UDFView: ("UserDefined", (Kind.PythonUserDefined, Kind.UserDefined, Kind.PythonOp)),
}


@dataclass
class Report:
    """The tables of some spans. Ratios are shares of the time from the first start to the last end."""

    spans: list[Span]
    sorted_by: SortedKeys
    time_unit: str

    def __post_init__(self) -> None:
        require_choice(self.sorted_by, list(SortedKeys), "sorted_by")
        require_choice(self.time_unit, _NANOSECONDS, "time_unit")
        self._elapsed = max(x.end_ns for x in self.spans) - min(x.start_ns for x in self.spans) or 1

    def tables(self, view: SummaryView, op_detail: bool, thread_sep: bool) -> Iterator[str]:
        if view is SummaryView.DeviceView:
            busy = [x for x in self.spans if x.type is Kind.Operator]
            yield from self._times("Device", _grouped(busy, lambda x: f"CPU thread {x.thread_id} in ops"))
        elif view is SummaryView.OverView:
            yield from self._times("Overview", _grouped(self.spans, lambda x: x.type.name))
        elif view is SummaryView.ModelView:
            yield from self._times("Model", _grouped(self._of(_STAGES), lambda x: x.type.name))
        elif view is SummaryView.KernelView:
            kernels = _grouped(self._of([Kind.Kernel]), lambda x: f"{x.name} {x.details.get('work', '')}")
            yield from self._times("Kernel", kernels)
        elif view is SummaryView.OperatorView:
            threads = _grouped(self.spans, lambda x: f"Thread {x.thread_id} " if thread_sep else "")
            for thread, spans in threads.items():
                yield from self._operators(f"{thread}Operator", spans, op_detail)
        elif view is SummaryView.MemoryView:
            yield from self._memory()
        else:
            name, kinds = _BY_NAME[view]
            yield from self._times(name, _grouped(self._of(kinds), lambda x: x.name))

    def _of(self, kinds: Collection[Kind]) -> list[Span]:
        return [span for span in self.spans if span.type in kinds]

    def _operators(self, title: str, spans: list[Span], op_detail: bool) -> Iterator[str]:
        kernels = (x for x in spans if op_detail and x.type is Kind.Kernel)
        inner = _grouped(kernels, lambda x: x.details.get("operator", ""))
        operators = _grouped((x for x in spans if x.type is Kind.Operator), lambda x: x.name)
        return self._times(title, operators, inner)

    def _times(
        self, title: str, groups: dict[str, list[Span]], inner: dict[str, list[Span]] | None = None
    ) -> Iterator[str]:
        has_flops = inner is not None and any("flops" in x.details for x in self.spans)
        rows = []
        for name, spans in self._sorted(groups):
            parts = self._sorted(_grouped((inner or {}).get(name, ()), lambda x: f"  {x.name}"))
            for label, members in [(name, spans), *parts]:
                flops = sum(x.details.get("flops", 0) for x in members) or ""
                rows.append([label, *self._cells(members), *[flops] * has_flops])
        if rows:
            head = ["Name", "Calls", *_MEASURES, "Ratio", *["FLOPs"] * has_flops]
            yield f"{title} Summary ({self.time_unit})\n{table(head, rows)}"

    def _sorted(self, groups: dict[str, list[Span]]) -> list[tuple[str, list[Span]]]:
        measure = _MEASURES[self.sorted_by.name[len("CPU") :]]
        return sorted(groups.items(), key=lambda group: -measure([x.duration for x in group[1]]))

    def _cells(self, spans: list[Span]) -> list[object]:
        times, unit = [span.duration for span in spans], _NANOSECONDS[self.time_unit]
        measures = [f"{measure(times) / unit:.3f}" for measure in _MEASURES.values()]
        return [len(times), *measures, f"{sum(times) / self._elapsed:.1%}"]

    def _memory(self) -> Iterator[str]:
        groups = _grouped((x for x in self.spans if x.details.get("bytes")), lambda x: x.name)
        sizes = {name: [x.details["bytes"] for x in spans] for name, spans in groups.items()}
        rows = [[name, len(x), sum(x), max(x)] for name, x in sorted(sizes.items(), key=lambda x: -sum(x[1]))]
        if rows:
            yield f"Memory Summary (bytes of results)\n{table(['Name', 'Calls', 'Total', 'Max'], rows)}"


def _grouped(spans: Iterable[Span], key: Callable[[Span], str]) -> dict[str, list[Span]]:
    groups = defaultdict(list)
    for span in spans:
        groups[key(span)].append(span)
    return groups
