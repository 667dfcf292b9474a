"""The pace of a loop, which is measured whether or not its steps are recorded."""

from __future__ import annotations

from time import perf_counter


class StepTimer:
    """Averages over the steps since the last report."""

    def __init__(self) -> None:
        self._step_start, self._step_reading = perf_counter(), 0.0
        self._clear()

    def _clear(self) -> None:
        self._steps = self._samples = 0
        self._seconds = self._reading = 0.0

    def add_reading(self, seconds: float) -> None:
        """Count time that this step spent waiting for a batch."""
        self._step_reading += seconds

    def step(self, samples: int | None) -> None:
        now = perf_counter()
        self._steps, self._samples = self._steps + 1, self._samples + (samples or 0)
        self._seconds += now - self._step_start
        self._reading += self._step_reading
        self._step_start, self._step_reading = now, 0.0

    def report(self, unit: str) -> str:
        if not self._steps:
            return ""
        reader = f" reader_cost: {self._reading / self._steps:.5f} s" if self._reading else ""
        rate = f"{(self._samples or self._steps) / self._seconds:.3f} {unit if self._samples else 'steps'}/s"
        text = f"{reader} batch_cost: {self._seconds / self._steps:.5f} s ips: {rate}"
        self._clear()
        return text
