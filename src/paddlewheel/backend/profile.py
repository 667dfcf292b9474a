"""Time per kernel. Under `profiling()`, this thread's schedules run their steps one by one and time each."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

R = TypeVar("R")


class Provenance(NamedTuple):
    """The ops and shapes that a step computes. It holds no IR, which a plan would keep alive."""

    ops: tuple[str, ...] = ()
    operands: tuple[tuple[int, ...], ...] = ()
    result: tuple[int, ...] = ()


@dataclass
class Timing:
    """The total of all runs of one kernel template with one provenance."""

    kernel: str
    provenance: Provenance
    calls: int = 0
    seconds: float = 0.0

    @property
    def work(self) -> str:
        """The provenance as text, such as `conv2d+relu 1x3x8x8, 4x3x3x3 -> 1x4x6x6`."""
        ops, operands, result = self.provenance
        shapes = ["x".join(map(str, shape)) or "scalar" for shape in (*operands, result)]
        return f"{'+'.join(ops)} {', '.join(shapes[:-1])} -> {shapes[-1]}" if ops else "copy"


@dataclass
class Profile:
    """The timings so far. Work too small to compile runs on the interpreter, and is not among them."""

    seconds: float = 0.0
    _timings: dict[tuple[str, Provenance], Timing] = field(default_factory=dict)

    @property
    def timings(self) -> list[Timing]:
        """The slowest first."""
        return sorted(self._timings.values(), key=lambda timing: -timing.seconds)

    def timed(self, kernel: str, provenance: Provenance, run: Callable[..., R], *args: Any) -> R:
        """Call `run(*args)` and record its time, less that of nested steps such as a loop's body."""
        before, start = self.seconds, perf_counter()
        result = run(*args)
        seconds = perf_counter() - start - (self.seconds - before)
        timing = self._timings.setdefault((kernel, provenance), Timing(kernel, provenance))
        timing.calls += 1
        timing.seconds += seconds
        self.seconds += seconds
        return result

    def table(self, runs: int = 1, top: int | None = None) -> str:
        """The sum for each template, then the `top` slowest kernels; all per run, if there were `runs`."""
        templates: dict[str, Timing] = {}
        for timing in self.timings:
            total = templates.setdefault(timing.kernel, Timing(timing.kernel, Provenance()))
            total.calls += timing.calls
            total.seconds += timing.seconds
        width = max(map(len, templates), default=0)

        def line(timing: Timing) -> str:
            milliseconds, share = timing.seconds / runs * 1e3, timing.seconds / self.seconds
            return f"{milliseconds:9.3f} {share:6.1%} {timing.calls / runs:6.4g}  {timing.kernel:{width}}"

        head = f"{'ms':>9} {'share':>6} {'calls':>6}  {'kernel':{width}}"
        sums = [line(total).rstrip() for total in sorted(templates.values(), key=lambda each: -each.seconds)]
        details = [f"{line(timing)}  {timing.work}" for timing in self.timings[:top]]
        return "\n".join([head.rstrip(), *sums, "", f"{head}  ops and shapes", *details])


class _Current(threading.local):
    profile: Profile | None = None


current = _Current()


@contextmanager
def profiling() -> Iterator[Profile]:
    """Collect the time of each kernel that this thread runs inside a `with` block."""
    outer, profile = current.profile, Profile()
    current.profile = profile
    try:
        yield profile
    finally:
        current.profile = outer
