"""Layer-wise adaptive rate scaling (You et al., 2017)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import sqrt
from paddlewheel.ops.math.reduction import sum
from paddlewheel.ops.optim.optimizers import Results, Rule, like_weight, scalar_for
from paddlewheel.tensor.tensor import Tensor


@dataclass(frozen=True)
class LarsRule(Rule):
    """Its state is the velocity, which includes the rate."""

    mu: float
    trust: float
    decay: float
    epsilon: float

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        rate = scalar_for(weight, rate)
        if self.decay > 0:  # as in Paddle, a weight without decay moves at the plain rate
            size, slope = sqrt(sum(weight * weight)), sqrt(sum(grad * grad))
            ratio = self.trust * size / (slope + self.decay * size + self.epsilon)
            rate = rate * where((size > 0) & (slope > 0), ratio, 1)
        velocity = self.mu * like_weight(weight, state[0], "velocity") + rate * (grad + self.decay * weight)
        return weight - velocity, velocity
