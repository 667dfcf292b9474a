"""Descent that is scaled by the recent size of each gradient."""

from __future__ import annotations

from typing import Any

from paddle.optimizer.groups import Decay, Parameters
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.state import Accumulator, per_element
from paddlewheel.ops.optim.optimizers import RMSPropRule, Rule
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["RMSProp"]


class RMSProp(Optimizer):
    """Divides each gradient by the root of its running mean square, or if `centered`, of its variance."""

    type = "rmsprop"
    _group_settings = ("_rho", "_epsilon", "_momentum", "_centered")
    _momentum_acc_str, _mean_square_acc_str, _mean_grad_acc_str = "momentum", "mean_square", "mean_grad"

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        if learning_rate is None:
            raise InvalidArgument("`learning_rate` must be given", "RMSProp")
        self._rho, self._epsilon, self._momentum, self._centered = rho, epsilon, momentum, centered
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check_settings(self) -> None:
        self._require_not_negative(rho=self._rho, epsilon=self._epsilon, momentum=self._momentum)

    def _step_rule(self) -> Rule:
        numbers = float(self._epsilon), float(self._rho), float(self._momentum)
        return RMSPropRule(*numbers, bool(self._centered))

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        return per_element(
            parameter, self._momentum_acc_str, self._mean_square_acc_str, self._mean_grad_acc_str
        )
