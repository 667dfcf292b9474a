"""The events of a run, and how they reach the callbacks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

import paddle
from paddlewheel.support.errors import InvalidArgument, InvalidType

Logs: TypeAlias = dict[str, Any] | None


class Callback:
    """Override the events of interest. Setting `self.model.stop_training` ends `fit` after the batch.

    After a batch or an epoch, `logs` has "loss" as a list, each metric by name, "step" and "batch_size".
    """

    def __init__(self) -> None:
        self.model: Any = None
        self.params: dict[str, Any] = {}

    def set_params(self, params: dict[str, Any]) -> None:
        """Receive "batch_size", "epochs", "steps", "verbose" and the names of the "metrics"."""
        self.params = params

    def set_model(self, model: Any) -> None:
        """Receive the Model."""
        self.model = model

    def on_train_begin(self, logs: Logs = None) -> None:
        """Before the first epoch."""

    def on_train_end(self, logs: Logs = None) -> None:
        """After the last epoch."""

    def on_eval_begin(self, logs: Logs = None) -> None:
        """Before an evaluation, with its "steps" and "metrics"."""

    def on_eval_end(self, logs: Logs = None) -> None:
        """After an evaluation, with its results."""

    def on_predict_begin(self, logs: Logs = None) -> None:
        """Before a prediction, with its "steps"."""

    def on_predict_end(self, logs: Logs = None) -> None:
        """After a prediction."""

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        """Before an epoch; they count from 0."""

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        """After an epoch, and before its evaluation."""

    def on_train_batch_begin(self, step: int, logs: Logs = None) -> None:
        """Before each batch of training."""

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        """After each batch of training."""

    def on_eval_batch_begin(self, step: int, logs: Logs = None) -> None:
        """Before each batch of evaluation."""

    def on_eval_batch_end(self, step: int, logs: Logs = None) -> None:
        """After each batch of evaluation."""

    def on_predict_batch_begin(self, step: int, logs: Logs = None) -> None:
        """Before each batch of prediction."""

    def on_predict_batch_end(self, step: int, logs: Logs = None) -> None:
        """After each batch of prediction."""


class CallbackList:
    """Passes each event on to its callbacks, in order. `mode` is "train", "eval" or "predict"."""

    def __init__(self, callbacks: Iterable[Callback] = ()) -> None:
        self.callbacks = list(callbacks)
        for callback in self.callbacks:
            if not isinstance(callback, Callback):
                raise InvalidType(f"`callbacks` must hold Callback objects, but has {callback!r}")

    def __iter__(self) -> Iterator[Callback]:
        return iter(self.callbacks)

    def set_params(self, params: dict[str, Any]) -> None:
        self._call("set_params", params)

    def set_model(self, model: Any) -> None:
        self._call("set_model", model)

    def on_begin(self, mode: str, logs: Logs = None) -> None:
        self._call(f"on_{mode}_begin", logs)

    def on_end(self, mode: str, logs: Logs = None) -> None:
        self._call(f"on_{mode}_end", logs)

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._call("on_epoch_begin", epoch, logs)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._call("on_epoch_end", epoch, logs)

    def on_batch_begin(self, mode: str, step: int, logs: Logs = None) -> None:
        self._call(f"on_{mode}_batch_begin", step, logs)

    def on_batch_end(self, mode: str, step: int, logs: Logs = None) -> None:
        self._call(f"on_{mode}_batch_end", step, logs)

    def _call(self, event: str, *args: Any) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(*args)


def is_first_rank() -> bool:
    """Of data-parallel processes, only the first prints and writes files."""
    return paddle.distributed.get_rank() == 0


def first_number(value: Any) -> float:
    """An entry of the logs as a number. Of several losses, the first counts."""
    return float(np.ravel(value)[0])


def require_counts(caller: str, **counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < 1:
            raise InvalidArgument(f"`{name}` must be a positive integer, but got {count!r}", caller)
