"""Schedules that follow one curve, and the warm-up that may come before it."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

from paddle.optimizer.lr.scheduler import LRScheduler
from paddlewheel.support.errors import InvalidType

__all__ = [
    "CosineAnnealingDecay",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LambdaDecay",
    "LinearLR",
    "LinearWarmup",
    "MultiStepDecay",
    "MultiplicativeDecay",
    "NaturalExpDecay",
    "NoamDecay",
    "PiecewiseDecay",
    "PolynomialDecay",
    "StepDecay",
]


class StepDecay(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_positive(step_size=step_size)
        self._require(gamma <= 1, f"`gamma` is {gamma}, but must be at most 1")
        self.step_size, self.gamma = step_size, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_increasing("milestones", milestones)
        self._require(gamma <= 1, f"`gamma` is {gamma}, but must be at most 1")
        self.milestones, self.gamma = milestones, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect.bisect_right(self.milestones, self.last_epoch)


class PiecewiseDecay(LRScheduler):
    """`values[i]` while the epoch is below `boundaries[i]`, and the last value after the last boundary."""

    def __init__(
        self, boundaries: Sequence[int], values: Sequence[float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self._require(len(values) > len(boundaries), "needs one more of `values` than of `boundaries`")
        self.boundaries, self.values = boundaries, values
        super().__init__(last_epoch=last_epoch, verbose=verbose)

    def get_lr(self) -> float:
        ahead = (value for end, value in zip(self.boundaries, self.values) if self.last_epoch < end)
        return next(ahead, self.values[-1])


class _GammaDecay(LRScheduler):
    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)


class ExponentialDecay(_GammaDecay):
    """`learning_rate * gamma ** epoch`."""

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class NaturalExpDecay(_GammaDecay):
    """`learning_rate * exp(-gamma * epoch)`."""

    def get_lr(self) -> float:
        return self.base_lr * math.exp(-self.gamma * self.last_epoch)


class InverseTimeDecay(_GammaDecay):
    """`learning_rate / (1 + gamma * epoch)`."""

    def get_lr(self) -> float:
        return self.base_lr / (1 + self.gamma * self.last_epoch)


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` in `decay_steps` epochs. With `cycle` it then falls again, on ever flatter curves."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_positive(decay_steps=decay_steps, power=power)
        self.decay_steps, self.end_lr, self.power, self.cycle = decay_steps, end_lr, power, cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycles = max(math.ceil(self.last_epoch / self.decay_steps), 1) if self.cycle else 1
        remaining = max(1 - self.last_epoch / (cycles * self.decay_steps), 0)
        return (self.base_lr - self.end_lr) * remaining**self.power + self.end_lr


class CosineAnnealingDecay(LRScheduler):
    """Follows a cosine that reaches `eta_min` after `T_max` epochs."""

    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_positive(T_max=T_max)
        self.T_max, self.eta_min = T_max, float(eta_min)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        """As in Paddle, the rate is computed from `last_lr`, so one that was loaded or set has effect."""
        epoch = self.last_epoch
        if epoch == 0:
            return self.base_lr
        if (epoch - 1) % (2 * self.T_max) == self.T_max:  # the previous height is 0, so no ratio exists
            return self.last_lr + (self.base_lr - self.eta_min) * self._height(epoch)
        return self.eta_min + (self.last_lr - self.eta_min) * self._height(epoch) / self._height(epoch - 1)

    def _get_closed_form_lr(self) -> float:
        return self.eta_min + (self.base_lr - self.eta_min) * self._height(self.last_epoch)

    def _height(self, epoch: float) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2


class LambdaDecay(LRScheduler):
    """`learning_rate * lr_lambda(epoch)`."""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not callable(lr_lambda):
            raise InvalidType(f"`lr_lambda` must be a function, but got {lr_lambda!r}", "LambdaDecay")
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class NoamDecay(LRScheduler):
    """Rises linearly for `warmup_steps` epochs, then falls as `1 / sqrt(epoch)` (Vaswani et al., 2017)."""

    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        learning_rate: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_positive(d_model=d_model, warmup_steps=warmup_steps)
        self.d_model, self.warmup_steps = d_model, warmup_steps
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        rising, falling = self.last_epoch * self.warmup_steps**-1.5, max(self.last_epoch, 1) ** -0.5
        return self.base_lr * self.d_model**-0.5 * min(rising, falling)


class LinearWarmup(LRScheduler):
    """Rises from `start_lr` to `end_lr` in `warmup_steps` epochs, then follows `learning_rate`."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not isinstance(learning_rate, Real | LRScheduler):
            raise InvalidType(f"needs a number or an LRScheduler, but got {learning_rate!r}", "LinearWarmup")
        self._require(warmup_steps >= 0, f"`warmup_steps` is {warmup_steps}, but must be at least 0")
        self._require(end_lr >= start_lr, f"`end_lr` ({end_lr}) must not be below `start_lr` ({start_lr})")
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.start_lr, self.end_lr = start_lr, end_lr
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return self.start_lr + (self.end_lr - self.start_lr) * self.last_epoch / self.warmup_steps
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, Any]:
        if not isinstance(self.learning_rate, LRScheduler):
            return super().state_dict()
        return super().state_dict() | {"LinearWarmup_LR": self.learning_rate.state_dict()}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().set_state_dict(state_dict)
        if isinstance(self.learning_rate, LRScheduler):
            self.learning_rate.set_state_dict(state_dict["LinearWarmup_LR"])


class MultiplicativeDecay(LambdaDecay):
    """Multiplies the rate by `lr_lambda(epoch)` at each epoch after the first."""

    _reached = 0, 1.0
    """The latest epoch and the product of the factors up to it, so that a step need not compute them all."""

    def get_lr(self) -> float:
        epoch, factor = self._reached if self._reached[0] <= self.last_epoch else (0, 1.0)
        factor = math.prod(map(self.lr_lambda, range(epoch + 1, self.last_epoch + 1)), start=factor)
        self._reached = self.last_epoch, factor
        return self.base_lr * factor


class LinearLR(LRScheduler):
    """The rate times a factor, which goes from `start_factor` to `end_factor` in `total_steps` epochs."""

    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._require_positive(total_steps=total_steps)
        self._require(0 < start_factor <= 1, f"`start_factor` is {start_factor}, but must be in (0, 1]")
        self._require(0 <= end_factor <= 1, f"`end_factor` is {end_factor}, but must be in [0, 1]")
        self.total_steps, self.start_factor, self.end_factor = total_steps, start_factor, end_factor
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        """As in Paddle, the rate is computed from `last_lr`, even after a jump to another epoch."""
        epoch = self.last_epoch
        if epoch == 0:
            return self.base_lr * self.start_factor
        if epoch > self.total_steps:
            return self.last_lr
        slope = (self.end_factor - self.start_factor) / self.total_steps
        return self.last_lr * (1 + slope / (self.start_factor + slope * (epoch - 1)))
