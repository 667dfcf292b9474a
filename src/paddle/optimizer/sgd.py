"""Plain gradient descent."""

from __future__ import annotations

from typing import Any

from paddle.optimizer.groups import Decay, Parameters
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddlewheel.ops.optim.optimizers import Rule
from paddlewheel.tensor.tensor import Tensor

__all__ = ["SGD"]


class SGD(Optimizer):
    """`w -= learning_rate * grad`."""

    type = "sgd"

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _step_rule(self) -> Rule:
        return Rule()

    def _row_rule(self, rule: Rule, parameter: Tensor) -> Rule | None:
        return None if rule.l1 or rule.l2 else rule
