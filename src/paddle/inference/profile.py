"""The report that `Config.enable_profile` asks for. Ops are fused, so it times whole runs."""

from __future__ import annotations

import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from paddle._tables import table
from paddlewheel.tensor.tensor import Tensor


class Profile:
    """The times of a predictor's runs. They are printed when it and its clones are gone, or at exit."""

    def __init__(self) -> None:
        self._milliseconds: dict[str, list[float]] = {}
        weakref.finalize(self, _report, self._milliseconds)

    @contextmanager
    def timing(self, inputs: Sequence[Tensor]) -> Iterator[None]:
        start = time.perf_counter()
        yield
        shapes = " ".join(str(list(x.dims)) for x in inputs)
        self._milliseconds.setdefault(shapes, []).append(1000 * (time.perf_counter() - start))


def _report(milliseconds: Mapping[str, list[float]]) -> None:
    rows = [
        [shapes, len(times), *(f"{x:.2f}" for x in (sum(times), min(times), max(times)))]
        for shapes, times in milliseconds.items()
    ]
    print(table(["Inputs", "Runs", "Total ms", "Min ms", "Max ms"], rows))
