"""Callbacks that send the logs to an experiment tracker. Its package is imported on first use."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from paddle.hapi.callbacks.base import Callback, Logs, first_number, is_first_rank
from paddle.utils.lazy_import import try_import
from paddlewheel.support.caching import cached_property


class _Tracker(Callback):
    """Reports "train/NAME" for each batch and "eval/NAME" for each evaluation."""

    def __init__(self) -> None:
        super().__init__()
        self.epoch = self.train_step = 0
        self._is_fitting = False

    def on_train_begin(self, logs: Logs = None) -> None:
        self._is_fitting, self.train_step = True, 0

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.epoch = epoch

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        self._report("train", self.train_step, logs or {})
        self.train_step += 1

    def on_eval_end(self, logs: Logs = None) -> None:
        self._report("eval", self.epoch, logs or {})
        if not self._is_fitting:
            self._close()

    def on_train_end(self, logs: Logs = None) -> None:
        self._is_fitting = False
        self._close()

    def _report(self, mode: str, step: int, logs: dict[str, Any]) -> None:
        if is_first_rank():
            names = [n for n in self.params["metrics"] if np.asarray(logs.get(n)).dtype.kind in "biuf"]
            self._write(mode, step, {f"{mode}/{name}": first_number(logs[name]) for name in names})

    def _write(self, mode: str, step: int, values: dict[str, float]) -> None:
        raise NotImplementedError

    def _close(self) -> None:
        raise NotImplementedError


class VisualDL(_Tracker):
    """Writes the loss and the metrics to `log_dir`, for VisualDL to plot."""

    def __init__(self, log_dir: str | os.PathLike[str]) -> None:
        super().__init__()
        self.log_dir = log_dir

    @cached_property
    def writer(self) -> Any:
        """The open `LogWriter`."""
        return try_import("visualdl").LogWriter(os.fspath(self.log_dir))

    def _write(self, mode: str, step: int, values: dict[str, float]) -> None:
        for tag, value in values.items():
            self.writer.add_scalar(tag=tag, step=step, value=value)

    def _close(self) -> None:
        if writer := vars(self).pop("writer", None):
            writer.close()


class WandbCallback(_Tracker):
    """Logs the loss and the metrics to Weights & Biases. The arguments are those of `wandb.init`."""

    def __init__(
        self,
        project: str | None = None,
        entity: str | None = None,
        name: str | None = None,
        dir: str | None = None,
        mode: str | None = None,
        job_type: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self.wandb = try_import("wandb")
        self.wandb_args = dict(
            project=project, entity=entity, name=name, dir=dir, mode=mode, job_type=job_type, **kwargs
        )
        self._owns_run = False

    @cached_property
    def run(self) -> Any:
        """The run that is in progress, which is left open, or else a new one."""
        self._owns_run = self.wandb.run is None
        run = self.wandb.init(**self.wandb_args) if self._owns_run else self.wandb.run
        run.define_metric("train/*", step_metric="train/step")
        run.define_metric("eval/*", step_metric="epoch")
        return run

    def _write(self, mode: str, step: int, values: dict[str, float]) -> None:
        self.run.log({**values, "train/step" if mode == "train" else "epoch": step})

    def _close(self) -> None:
        if (run := vars(self).pop("run", None)) and self._owns_run:
            run.finish()
