"""Momentum for very large batches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paddle.optimizer.groups import Decay, Parameters
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.state import Accumulator
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.optim.lars import LarsRule
from paddlewheel.ops.optim.optimizers import Rule
from paddlewheel.tensor.tensor import Tensor

__all__ = ["LarsMomentumOptimizer"]


class LarsMomentumOptimizer(Optimizer):
    """Momentum whose rate is scaled by `lars_coeff * |w| / (|grad| + lars_weight_decay * |w| + epsilon)`.

    A parameter whose name contains one of `exclude_from_weight_decay` has no decay, and the plain rate.
    """

    _needs_whole_parameters = True

    type = "lars_momentum"

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        momentum: float,
        lars_coeff: float = 0.001,
        lars_weight_decay: float = 0.0005,
        parameter_list: Parameters = None,
        regularization: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
        exclude_from_weight_decay: Sequence[str] | None = None,
        epsilon: float = 0,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
    ) -> None:
        settings = map(float, (momentum, lars_coeff, lars_weight_decay, epsilon))
        self._rule = LarsRule(*settings, rescale_grad=float(rescale_grad))
        self._rule_without_decay = replace(self._rule, decay=0.0)
        self._exclude_from_weight_decay = exclude_from_weight_decay or ()
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name)

    def _step_rule(self) -> Rule:
        return self._rule

    def _adapted_rule(self, rule: Rule, parameter: Tensor) -> tuple[Rule, float]:
        is_excluded = any(part in parameter.name for part in self._exclude_from_weight_decay)
        return self._rule_without_decay if is_excluded else rule, 1.0

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        is_widened = self._multi_precision and parameter.dtype.is_narrow
        return [Accumulator("velocity", parameter.dims, DType.FLOAT32 if is_widened else parameter.dtype)]
