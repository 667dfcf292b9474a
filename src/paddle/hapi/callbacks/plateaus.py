"""Callbacks that act when evaluations stop improving."""

from __future__ import annotations

import math
import os
import warnings

from paddle.hapi.callbacks.base import Callback, Logs, first_number, is_first_rank
from paddle.hapi.callbacks.periodic import Folder
from paddle.optimizer import lr
from paddlewheel.support.errors import InvalidArgument


class _Watcher(Callback):
    """Keeps the best value of `monitor`, and counts the evaluations since.

    As in Paddle, the mode "auto" takes a higher value for better only if `monitor` has "acc" in it.
    """

    def __init__(self, monitor: str, mode: str, patience: int, verbose: int, min_delta: float) -> None:
        super().__init__()
        if mode not in ("min", "max"):
            if mode != "auto":
                warnings.warn(f"`mode` is {mode!r}, not 'min' or 'max', so 'auto' applies", stacklevel=3)
            mode = "max" if "acc" in monitor else "min"
        self.monitor, self.mode, self.patience, self.verbose = monitor, mode, patience, verbose
        self.min_delta, self.epoch = abs(min_delta), 0
        self._start(None)

    def _start(self, baseline: float | None) -> None:
        worst = math.inf if self.mode == "min" else -math.inf
        self.best, self.wait = worst if baseline is None else baseline, 0

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.epoch = epoch

    def on_eval_end(self, logs: Logs = None) -> None:
        if not logs or self.monitor not in logs:
            warnings.warn(f"cannot monitor {self.monitor!r}: the logs have {list(logs or ())}", stacklevel=1)
            return
        value = first_number(logs[self.monitor])
        has_improved = (self.best - value if self.mode == "min" else value - self.best) > self.min_delta
        self.best, self.wait = (value, 0) if has_improved else (self.best, self.wait + 1)
        self._react(has_improved)

    def _react(self, has_improved: bool) -> None:
        raise NotImplementedError

    def _say(self, news: str) -> None:
        if self.verbose and is_first_rank():
            print(f"Epoch {self.epoch + 1}: {news}")


class EarlyStopping(_Watcher):
    """Ends training after `patience` evaluations in a row that do not beat the best one, or `baseline`.

    As in Paddle, a `patience` of 0 ends it at the first evaluation.
    With `save_best_model`, each new best goes to `best_model` in the `save_dir` of `fit`.
    """

    def __init__(
        self,
        monitor: str = "loss",
        mode: str = "auto",
        patience: int = 0,
        verbose: int = 1,
        min_delta: float = 0,
        baseline: float | None = None,
        save_best_model: bool = True,
    ) -> None:
        super().__init__(monitor, mode, patience, verbose, min_delta)
        self.baseline, self.save_best_model = baseline, save_best_model
        self.save_dir: Folder = None

    @property
    def best_value(self) -> float:
        """The best value so far."""
        return self.best

    def on_train_begin(self, logs: Logs = None) -> None:
        self._start(self.baseline)

    def _react(self, has_improved: bool) -> None:
        if has_improved and self.save_best_model and self.save_dir:
            self.model.save(os.path.join(self.save_dir, "best_model"))
        if self.wait >= self.patience:
            self.model.stop_training = True
            self._say(f"Early stopping. The best {self.monitor} was {self.best:.4f}.")


class ReduceLROnPlateau(_Watcher):
    """Multiplies the rate by `factor` after `patience` evaluations without a new best, down to `min_lr`.

    Counting starts again with the last of the next `cooldown` evaluations.
    """

    def __init__(
        self,
        monitor: str = "loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 1,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, mode, patience, verbose, min_delta)
        if not 0 <= factor < 1:
            raise InvalidArgument(f"`factor` is {factor}, but must be in [0, 1)", "ReduceLROnPlateau")
        self.factor, self.cooldown, self.min_lr, self.cooldown_counter = factor, cooldown, min_lr, 0

    def on_train_begin(self, logs: Logs = None) -> None:
        self._start(None)
        self.cooldown_counter = 0

    def in_cooldown(self) -> bool:
        """Whether the rate was reduced too lately to do so again."""
        return self.cooldown_counter > 0

    def _react(self, has_improved: bool) -> None:
        optimizer = self.model._optimizer
        if optimizer is None or isinstance(optimizer._learning_rate, lr.LRScheduler):
            warnings.warn("ReduceLROnPlateau needs an optimizer whose rate is a number", stacklevel=1)
            return
        if self.in_cooldown():
            self.cooldown_counter -= 1
            self.wait = 0 if has_improved or self.in_cooldown() else 1
        if has_improved or self.in_cooldown():
            return
        if self.wait >= self.patience and optimizer.get_lr() > self.min_lr:
            optimizer.set_lr(max(optimizer.get_lr() * self.factor, self.min_lr))
            self.cooldown_counter, self.wait = self.cooldown, 0
            self._say(f"ReduceLROnPlateau reducing learning rate to {optimizer.get_lr()}.")
