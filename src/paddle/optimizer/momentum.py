"""Gradient descent with momentum."""

from __future__ import annotations

from typing import Any

from paddle.optimizer.groups import Decay, Group, Parameters, as_regularizer
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.state import Accumulator
from paddle.optimizer.update import with_settings
from paddle.regularizer import L2Decay
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.optim.optimizers import MomentumRule, Rule
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.devices import GPU
from paddlewheel.tensor.tensor import Tensor, device_of

__all__ = ["Momentum"]


class Momentum(Optimizer):
    """`velocity = momentum * velocity + grad`, then `w -= learning_rate * velocity`.

    An L2 decay is part of this update. As in Paddle, only a GPU multiplies gradients by `rescale_grad`.
    """

    type = "momentum"
    _group_settings = (
        "_momentum",
        "_use_nesterov",
        "_rescale_grad",
        "_regularization_method",
        "_regularization_coeff",
    )
    _velocity_acc_str = "velocity"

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
        self._momentum, self._use_nesterov, self._rescale_grad = momentum, use_nesterov, rescale_grad
        self._multi_precision = multi_precision
        self._regularization_method, self._regularization_coeff, other = _split_decay(weight_decay)
        super().__init__(learning_rate, parameters, other, grad_clip, name)

    def _check_settings(self) -> None:
        if self._momentum is None:
            raise InvalidArgument("`momentum` must be given", "Momentum")

    def _assign_decay(self, group: Group) -> None:
        if "weight_decay" in group:
            keys = "regularization_method", "regularization_coeff", "weight_decay"
            group.update(zip(keys, _split_decay(group["weight_decay"])))
        super()._assign_decay(group)

    def _regularizer_of(self, parameter: Tensor, regularization: Any) -> Any:
        regularizer = super()._regularizer_of(parameter, regularization)
        return None if isinstance(getattr(parameter, "regularizer", None), L2Decay) else regularizer

    def _step_rule(self) -> Rule:
        return MomentumRule(
            float(self._momentum),
            bool(self._use_nesterov),
            l2=float(self._regularization_coeff) if self._regularization_method else 0.0,
        )

    def _adapted_rule(self, rule: Rule, parameter: Tensor) -> tuple[Rule, float]:
        own = getattr(parameter, "regularizer", None)
        if own is not None:  # it takes the place of the optimizer's L2 decay
            rule = with_settings(rule, l2=own._coeff if isinstance(own, L2Decay) else 0.0)
        if self._rescale_grad != 1 and device_of(parameter) == GPU:
            rule = with_settings(rule, rescale_grad=float(self._rescale_grad))
        return rule, 1.0

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        is_widened = self._multi_precision and parameter.dtype.is_narrow
        return [
            Accumulator(
                self._velocity_acc_str, parameter.dims, DType.FLOAT32 if is_widened else parameter.dtype
            )
        ]


def _split_decay(weight_decay: Decay) -> tuple[str, float, Decay]:
    """The method and coefficient of an L2 decay, and a regularizer of any other kind."""
    decay = as_regularizer(weight_decay)
    return ("l2_decay", decay._coeff, None) if isinstance(decay, L2Decay) else ("", 0.0, decay)
