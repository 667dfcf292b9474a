"""A schedule that watches a metric."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from paddle.optimizer.lr.scheduler import LRScheduler
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["ReduceOnPlateau"]


class ReduceOnPlateau(LRScheduler):
    """Multiplies the rate by `factor` once a metric has not improved for more than `patience` epochs.

    To improve is to beat the best by `threshold`. After a change, `cooldown` epochs are not looked at. The
    rate stays above `min_lr`, and a change below `epsilon` is not made.
    """

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        self.mode, self.threshold_mode = mode.lower(), threshold_mode.lower()
        require_choice(self.mode, ("min", "max"), "mode")
        require_choice(self.threshold_mode, ("rel", "abs"), "threshold_mode")
        self._require(factor < 1, f"`factor` is {factor}, but must be below 1")
        self.factor, self.patience, self.threshold = factor, patience, threshold
        self.cooldown, self.min_lr, self.epsilon = cooldown, min_lr, epsilon
        self.best: float | None = None
        self.cooldown_counter = self.num_bad_epochs = 0
        self._start(learning_rate, 0, verbose)

    def state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def get_lr(self) -> float:
        return self.last_lr

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take note of an epoch's metric: a number, or a tensor or an array that holds one."""
        if isinstance(metrics, Tensor | np.ndarray):
            self._require(
                metrics.size == 1, f"`metrics` has shape {list(metrics.shape)}, but must be one number"
            )
            metrics = metrics.item()
        if not isinstance(metrics, Real):
            raise InvalidType(f"`metrics` must be a number, but got {metrics!r}", "ReduceOnPlateau")
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self.cooldown_counter > 0:
            self.cooldown_counter -= 1
            return
        if self._improves(float(metrics)):
            self.best, self.num_bad_epochs = float(metrics), 0
        else:
            self.num_bad_epochs += 1
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            lower = max(self.last_lr * self.factor, self.min_lr)
            if self.last_lr - lower > self.epsilon:
                self._change_to(lower)

    def _improves(self, metric: float) -> bool:
        if self.best is None:
            return True
        # As in Paddle, a relative margin has the sign of the best value. So if that is negative, a slightly
        # worse metric counts as an improvement.
        margin = self.threshold * (self.best if self.threshold_mode == "rel" else 1)
        return metric < self.best - margin if self.mode == "min" else metric > self.best + margin
