"""Gradient descent, plain and with momentum."""

from __future__ import annotations

from typing import Any

from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Decay, Group, Optimizer, Parameters, penalties
from paddle.optimizer.state import Accumulator
from paddlewheel.core.dtypes import DType
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.optimizers import MomentumRule, Rule

__all__ = ["SGD", "Momentum"]


class SGD(Optimizer):
    """`w -= learning_rate * grad`."""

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

    def _rule(self, group: Group) -> Rule:
        return Rule(**penalties(group["weight_decay"]))


class Momentum(Optimizer):
    """`velocity = momentum * velocity + grad`, then `w -= learning_rate * velocity`."""

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        momentum: float = 0.9,
        parameters: Parameters = None,
        use_nesterov: bool = False,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        self._options = {"momentum": momentum, "use_nesterov": use_nesterov, "rescale_grad": rescale_grad}
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._require_not_negative(group, "momentum")

    def _rule(self, group: Group) -> Rule:
        return MomentumRule(
            float(group["momentum"]),
            group["use_nesterov"],
            rescale_grad=float(group["rescale_grad"]),
            **penalties(group["weight_decay"]),
        )

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        is_widened = self._multi_precision and parameter.dtype.is_narrow
        return [Accumulator("velocity", parameter.dims, DType.FLOAT32 if is_widened else parameter.dtype)]
