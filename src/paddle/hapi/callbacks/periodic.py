"""Callbacks that act every so many steps or epochs."""

from __future__ import annotations

import os
from typing import TypeAlias

from paddle.hapi.callbacks.base import Callback, Logs, is_first_rank, require_counts
from paddle.optimizer import lr
from paddlewheel.support.errors import InvalidArgument

Folder: TypeAlias = str | os.PathLike[str] | None


class ModelCheckpoint(Callback):
    """Saves to `save_dir/{epoch}` every `save_freq` epochs from the first, then to `save_dir/final`."""

    def __init__(self, save_freq: int = 1, save_dir: Folder = None) -> None:
        super().__init__()
        require_counts("ModelCheckpoint", save_freq=save_freq)
        self.save_freq, self.save_dir = save_freq, save_dir

    def on_train_begin(self, logs: Logs = None) -> None:
        if self.save_dir and is_first_rank():
            os.makedirs(self.save_dir, exist_ok=True)  # a bad folder should fail before the first epoch

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if epoch % self.save_freq == 0:
            self._save(str(epoch))

    def on_train_end(self, logs: Logs = None) -> None:
        self._save("final")

    def _save(self, name: str) -> None:
        if self.save_dir and is_first_rank():
            path = os.path.abspath(os.path.join(self.save_dir, name))
            self.model.save(path)
            if self.params.get("verbose"):
                print(f"save checkpoint at {path}")


class LRScheduler(Callback):
    """Steps the optimizer's scheduler, if it has one, after each batch or after each epoch."""

    def __init__(self, by_step: bool = True, by_epoch: bool = False) -> None:
        super().__init__()
        if by_step and by_epoch:
            raise InvalidArgument("`by_step` and `by_epoch` exclude each other", "LRScheduler")
        self.by_step, self.by_epoch = by_step, by_epoch

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.by_epoch:
            self._step()

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        if self.by_step:
            self._step()

    def _step(self) -> None:
        scheduler = getattr(self.model._optimizer, "_learning_rate", None)
        if isinstance(scheduler, lr.LRScheduler):
            scheduler.step()
