"""Schedules that rise as well as fall."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from numbers import Integral

from paddle.optimizer.lr.scheduler import LRScheduler
from paddlewheel.ops.rules import require_choice

__all__ = ["CosineAnnealingWarmRestarts", "CyclicLR", "OneCycleLR"]


def _along_cosine(start: float, end: float, fraction: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * fraction)) / 2


def _along_line(start: float, end: float, fraction: float) -> float:
    return start + (end - start) * fraction


class OneCycleLR(LRScheduler):
    """Rises from `max_learning_rate / divide_factor` for the fraction `phase_pct` of the steps, then falls.

    With `three_phase` it first falls back to the start, as fast as it rose (Smith and Topin, 2017).
    """

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_counts(total_steps=total_steps)
        self._require_positive(divide_factor=divide_factor)
        self._require(min(max_learning_rate, end_learning_rate) >= 0, "the rates must not be negative")
        self._require(0 <= phase_pct <= 1, f"`phase_pct` is {phase_pct}, but must be in [0, 1]")
        self._require(phase_pct < 0.5 or not three_phase, "three phases need a `phase_pct` below 0.5")
        require_choice(anneal_strategy, ("cos", "linear"), "anneal_strategy")
        self.total_steps = total_steps
        self.anneal_func = _along_cosine if anneal_strategy == "cos" else _along_line
        start, peak = max_learning_rate / divide_factor, phase_pct * total_steps - 1
        self._corners = [
            (0, start),
            (peak, max_learning_rate),
            *([(2 * peak, start)] if three_phase else []),
            (total_steps - 1, end_learning_rate),
        ]
        super().__init__(start, last_epoch, verbose)

    def get_lr(self) -> float:
        step = self.last_epoch
        self._require(step <= self.total_steps, f"step {step} is past `total_steps` ({self.total_steps})")
        for (begin, first), (end, last) in pairwise(self._corners):
            # the last phase extends past its end
            if begin < end and (step <= end or end == self.total_steps - 1):
                return self.anneal_func(first, last, (step - begin) / (end - begin))
        return self._corners[-1][1]


class CyclicLR(LRScheduler):
    """Goes up and down in straight lines (Smith, 2015).

    The height is constant, halves with each cycle ("triangular2"), or is times `exp_gamma` at each step
    ("exp_range"). A `scale_fn` gives it instead, from the cycle's or the step's number as `scale_mode` says.
    """

    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        step_size_down = step_size_up if step_size_down is None else step_size_down
        self._require_counts(step_size_up=step_size_up, step_size_down=step_size_down)
        self._require(
            max_learning_rate >= 0, f"`max_learning_rate` is {max_learning_rate}, but must be at least 0"
        )
        require_choice(scale_mode, ("cycle", "iterations"), "scale_mode")
        if scale_fn is None:
            require_choice(mode, ("triangular", "triangular2", "exp_range"), "mode")
        self.max_lr, self.step_size_up, self.cycle_size = (
            max_learning_rate,
            step_size_up,
            step_size_up + step_size_down,
        )
        self.mode, self.gamma, self.scale_fn, self.scale_mode = mode, exp_gamma, scale_fn, scale_mode
        super().__init__(base_learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycles, step = divmod(self.last_epoch, self.cycle_size)
        height = min(
            step / self.step_size_up, (self.cycle_size - step) / (self.cycle_size - self.step_size_up)
        )
        if self.scale_fn is not None:
            height *= self.scale_fn(cycles + 1 if self.scale_mode == "cycle" else self.last_epoch)
        elif self.mode != "triangular":
            height *= 0.5**cycles if self.mode == "triangular2" else self.gamma**self.last_epoch
        return _along_line(self.base_lr, self.max_lr, height)


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls along a cosine in `T_0` epochs, and then again and again, each time `T_mult` times slower."""

    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require(
            all(isinstance(n, Integral) and n > 0 for n in (T_0, T_mult)),
            f"`T_0` and `T_mult` are {T_0} and {T_mult}, but must be positive integers",
        )
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def step(self, epoch: float | None = None) -> None:
        """Go on to the next epoch, or to the given one, which may have a fraction."""
        self._require(epoch is None or epoch >= 0, f"`epoch` is {epoch}, but must be at least 0")
        super().step(epoch)  # type: ignore[arg-type]

    def get_lr(self) -> float:
        self.T_cur, self.T_i = self.last_epoch % self.T_0 if self.T_mult == 1 else self.last_epoch, self.T_0
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        return _along_cosine(self.base_lr, self.eta_min, self.T_cur / self.T_i)
