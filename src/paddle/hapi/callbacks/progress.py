"""Progress on standard output."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np
from tqdm import tqdm

from paddle.hapi.callbacks.base import Callback, Logs, is_first_rank, require_counts
from paddlewheel.ops.rules import require_choice


class _Pass:
    """One pass over the data, as a bar or as lines."""

    def __init__(self, steps: int | None, names: Sequence[str], log_freq: int, verbose: int) -> None:
        self.steps, self.names, self.log_freq, self.verbose = steps, names, log_freq, verbose
        self.bar = tqdm(total=steps, unit="step", file=sys.stdout) if verbose == 1 else None
        self.done = self.samples = 0
        self.reading = 0.0
        self.start = self.last_end = perf_counter()

    def begin_batch(self) -> None:
        self.reading += perf_counter() - self.last_end

    def end_batch(self, logs: dict[str, Any]) -> None:
        self.done, self.samples = self.done + 1, self.samples + logs.get("batch_size", 1)
        self.last_end = perf_counter()
        if self.done % self.log_freq == 0:
            self._show(logs)
        if self.bar is not None:
            self.bar.update()

    def close(self, logs: dict[str, Any]) -> None:
        if self.done % self.log_freq:
            self._show(logs)
        if self.bar is not None:
            self.bar.close()

    def _show(self, logs: dict[str, Any]) -> None:
        parts = [f"{name}: {_formatted(logs[name])}" for name in self.names if name in logs]
        if self.bar is not None:
            self.bar.set_postfix_str(" - ".join(parts), refresh=False)
            return
        seconds = self.last_end - self.start
        if self.verbose == 3:
            parts += [
                f"avg_reader_cost: {self.reading / self.done:.5f} sec",
                f"avg_batch_cost: {seconds / self.done:.5f} sec",
                f"ips: {self.samples / seconds:.5f} samples/sec",
            ]
        step = f"step {self.done}" if self.steps is None else f"step {self.done}/{self.steps}"
        print(step, *parts, f"{seconds / self.done * 1e3:.0f}ms/step", sep=" - ", flush=True)


def _formatted(value: Any) -> str:
    items = np.ravel(value)
    if items.dtype.kind != "f":
        return str(value)
    return " ".join(f"{item:.4e}" if 0 < abs(item) < 1e-3 else f"{item:.4f}" for item in items)


class ProgBarLogger(Callback):
    """Shows the loss and the metrics every `log_freq` steps.

    `verbose` is 0 for nothing, 1 for a bar, 2 for lines, and 3 for lines with the speed of loading.
    """

    def __init__(self, log_freq: int = 1, verbose: int = 2) -> None:
        super().__init__()
        require_counts("ProgBarLogger", log_freq=log_freq)
        require_choice(verbose, (0, 1, 2, 3), "verbose")
        self.log_freq, self.verbose = log_freq, verbose
        self._pass: _Pass | None = None

    def on_epoch_begin(self, epoch: int | None = None, logs: Logs = None) -> None:
        self._begin(f"Epoch {(epoch or 0) + 1}/{self.params.get('epochs')}", self.params)

    def on_eval_begin(self, logs: Logs = None) -> None:
        self._begin("Eval begin...", logs or {})

    def on_predict_begin(self, logs: Logs = None) -> None:
        self._begin("Predict begin...", logs or {})

    def on_train_batch_begin(self, step: int, logs: Logs = None) -> None:
        if self._pass:
            self._pass.begin_batch()

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        if self._pass:
            self._pass.end_batch(logs or {})

    on_eval_batch_begin = on_predict_batch_begin = on_train_batch_begin
    on_eval_batch_end = on_predict_batch_end = on_train_batch_end

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._end(logs)

    def on_eval_end(self, logs: Logs = None) -> None:
        self._end(logs, "Eval")

    def on_predict_end(self, logs: Logs = None) -> None:
        self._end(logs, "Predict")

    def _begin(self, title: str, plan: dict[str, Any]) -> None:
        if self.verbose and is_first_rank():
            print(title)
            self._pass = _Pass(plan.get("steps"), plan.get("metrics", ()), self.log_freq, self.verbose)

    def _end(self, logs: Logs, counted: str = "") -> None:
        if self._pass:
            self._pass.close(logs or {})
            if counted:
                print(f"{counted} samples: {self._pass.samples}")
        self._pass = None
