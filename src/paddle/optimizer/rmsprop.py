"""Descent that is scaled by the recent size of each gradient."""

from __future__ import annotations

from typing import Any

from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Decay, Group, Optimizer, Parameters, penalties
from paddle.optimizer.state import Accumulator, per_element
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.optimizers import RMSPropRule, Rule

__all__ = ["RMSProp"]


class RMSProp(Optimizer):
    """Divides each gradient by the root of its running mean square, or if `centered`, of its variance."""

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
        self._options = {"rho": rho, "epsilon": epsilon, "momentum": momentum, "centered": centered}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._require_not_negative(group, "rho", "epsilon", "momentum")

    def _rule(self, group: Group) -> Rule:
        numbers = float(group["epsilon"]), float(group["rho"]), float(group["momentum"])
        return RMSPropRule(*numbers, bool(group["centered"]), **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        return per_element(parameter, "momentum", "mean_square", "mean_grad")
