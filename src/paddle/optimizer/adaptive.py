"""Optimizers that scale each element by the history of its gradient, other than Adam and RMSProp."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from paddle.optimizer.groups import Decay, Parameters
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.state import Accumulator, per_element
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.optim.adaptive_optimizers import (
    AdadeltaRule,
    AdagradRule,
    AverageGradientRule,
    RpropRule,
)
from paddlewheel.ops.optim.optimizers import Rule
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["ASGD", "Adadelta", "Adagrad", "Rprop"]


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of its squares so far (Duchi et al., 2011)."""

    type = "adagrad"
    _group_settings = ("_epsilon", "initial_accumulator_value")
    _moment_acc_str = "moment"

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        epsilon: float = 1e-6,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        self._epsilon, self.initial_accumulator_value = epsilon, initial_accumulator_value
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check_settings(self) -> None:
        self._require_not_negative(
            epsilon=self._epsilon, initial_accumulator_value=self.initial_accumulator_value
        )

    def _step_rule(self) -> Rule:
        return AdagradRule(float(self._epsilon))

    def _row_rule(self, rule: Rule, parameter: Tensor) -> Rule | None:
        return None if rule.l1 or rule.l2 else rule

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        return per_element(parameter, self._moment_acc_str, initial=float(self.initial_accumulator_value))


class Adadelta(Optimizer):
    """Scales each gradient by the running RMS of the updates over that of the gradients (Zeiler, 2012)."""

    type = "adadelta"
    _group_settings = ("_epsilon", "_rho")
    _avg_squared_grad_acc_str, _avg_squared_update_acc_str = "_avg_squared_grad", "_avg_squared_update"

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        self._epsilon, self._rho = epsilon, rho
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check_settings(self) -> None:
        self._require_not_negative(epsilon=self._epsilon, rho=self._rho)

    def _step_rule(self) -> Rule:
        return AdadeltaRule(float(self._rho), float(self._epsilon))

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        return per_element(parameter, self._avg_squared_grad_acc_str, self._avg_squared_update_acc_str)


class Rprop(Optimizer):
    """Steps by the gradient's sign, for training on the whole data at once (Riedmiller and Braun, 1993).

    Each element's step starts at `learning_rate`, and is multiplied by the first of `etas` when the sign
    changes and by the second when it stays.
    """

    type = "rprop"
    _prevs_acc_str, _learning_rates_acc_str = "prevs", "learning_rates"

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        learning_rate_range: Sequence[float] = (1e-5, 50),
        parameters: Parameters = None,
        etas: Sequence[float] = (0.5, 1.2),
        grad_clip: Any = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        self._learning_rate_range, self._etas = learning_rate_range, etas
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, None, grad_clip, name)
        self._initial_learning_rate = self.get_lr()
        if not learning_rate_range[0] <= self.get_lr() <= learning_rate_range[1]:
            raise InvalidArgument(f"the rate {self.get_lr()} is outside {learning_rate_range}", "Rprop")

    def _check_settings(self) -> None:
        (least, most), (shrink, grow) = self._learning_rate_range, self._etas
        if not (0 < least <= most and 0 < shrink < 1 < grow):
            raise InvalidArgument(
                "needs a rising, positive `learning_rate_range` and `etas` on either side of 1, "
                f"but got {(least, most)} and {(shrink, grow)}",
                "Rprop",
            )

    def _step_rule(self) -> Rule:
        limits, etas = (tuple(map(float, pair)) for pair in (self._learning_rate_range, self._etas))
        return RpropRule(limits, etas)

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        steps = per_element(parameter, self._learning_rates_acc_str, initial=self._initial_learning_rate)
        return per_element(parameter, self._prevs_acc_str) + steps


class ASGD(Optimizer):
    """Steps by the mean of the last `batch_num` gradients, all of which it keeps (Schmidt et al., 2013)."""

    _needs_whole_parameters = True
    type = "asgd"
    _d_acc_str, _y_acc_str, _m_acc_str = "d", "y", "m"

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        batch_num: int = 1,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        self._n, self._multi_precision = batch_num, multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check_settings(self) -> None:
        if not isinstance(self._n, Integral) or self._n < 1:
            raise InvalidArgument(f"`batch_num` is {self._n}, but must be a positive integer", "ASGD")

    def _step_rule(self) -> Rule:
        return AverageGradientRule()

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        ring = Accumulator(self._y_acc_str, (int(self._n), *parameter.dims), parameter.dtype.wide)
        return [
            *per_element(parameter, self._d_acc_str),
            ring,
            Accumulator(self._m_acc_str, (1,), DType.INT64),
        ]
