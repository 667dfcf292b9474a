"""Lookahead and model averaging: steps that follow an optimizer's, and read weights and not gradients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.math.rounding import floor
from paddlewheel.ops.optim.optimizers import Results, Rule
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor

_STEPS_PER_PARTIAL_SUM = 16384
"""A float32 sum of many more would lose what is added to it."""


@dataclass(frozen=True)
class LookAheadRule(Rule):
    """Its state is the slow weight, which starts as the result of the first step, and the number of steps."""

    alpha: float
    k: int

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        steps = reshape_to(state[1], ()) + 1
        slow, is_due = where(steps == 1, weight, state[0]), steps % self.k == 0
        slow = where(is_due, slow + self.alpha * (weight - slow), slow)
        return where(is_due, slow, weight), slow, state[1] + 1


@dataclass(frozen=True)
class AveragingRule(Rule):
    """Its state is two partial sums of the open window, the sum of the one before, the lengths of both
    windows, and the number of steps."""

    window_rate: float
    min_window: int
    max_window: int

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        recent, earlier, closed = state[0] + weight, state[1], state[2]
        length, closed_length, steps = state[3] + 1, state[4], state[5] + 1
        wanted = minimum(floor(as_type(steps, DType.FLOAT64) * self.window_rate), self.max_window)
        closes = reshape_to((length >= self.min_window) & (length >= wanted), ())
        carries = reshape_to(steps % _STEPS_PER_PARTIAL_SUM == 0, ())
        return (
            weight,
            where(closes | carries, 0, recent),
            where(closes, 0, where(carries, earlier + recent, earlier)),
            where(closes, earlier + recent, closed),
            where(closes, 0, length),
            where(closes, length, closed_length),
            steps,
        )
