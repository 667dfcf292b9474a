"""Optimizers that scale each element by the history of its gradient, other than Adam and RMSProp."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Decay, Group, Optimizer, Parameters, penalties, rate_factor
from paddle.optimizer.state import Accumulator, per_element, wide_dtype
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.adaptive_optimizers import AdadeltaRule, AdagradRule, AverageGradientRule, RpropRule
from paddlewheel.ops.optimizers import Rule

__all__ = ["ASGD", "Adadelta", "Adagrad", "Rprop"]


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of its squares so far (Duchi et al., 2011)."""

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
        self._options = {"epsilon": epsilon, "initial_accumulator_value": initial_accumulator_value}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._require_not_negative(group, "epsilon", "initial_accumulator_value")

    def _rule(self, group: Group) -> Rule:
        return AdagradRule(float(group["epsilon"]), **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        return per_element(parameter, "moment", initial=float(group["initial_accumulator_value"]))


class Adadelta(Optimizer):
    """Scales each gradient by the running size of its updates over its own (Zeiler, 2012)."""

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
        self._options = {"epsilon": epsilon, "rho": rho}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._require_not_negative(group, "epsilon", "rho")

    def _rule(self, group: Group) -> Rule:
        return AdadeltaRule(float(group["rho"]), float(group["epsilon"]), **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        return per_element(parameter, "_avg_squared_grad", "_avg_squared_update")


class Rprop(Optimizer):
    """Steps by the gradient's sign, for training on the whole data at once (Riedmiller and Braun, 1993).

    Each element's step starts at `learning_rate`, and is multiplied by the first of `etas` when the sign
    changes and by the second when it stays.
    """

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
        self._options = {"learning_rate_range": learning_rate_range, "etas": etas}
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, None, grad_clip, name)
        if not learning_rate_range[0] <= self.get_lr() <= learning_rate_range[1]:
            raise InvalidArgument(f"the rate {self.get_lr()} is outside {learning_rate_range}", "Rprop")

    def _check(self, group: Group) -> None:
        super()._check(group)
        (least, most), (shrink, grow) = group["learning_rate_range"], group["etas"]
        if not (0 < least <= most and 0 < shrink < 1 < grow):
            raise InvalidArgument(
                "needs a rising, positive `learning_rate_range` and `etas` on either side of 1, "
                f"but got {(least, most)} and {(shrink, grow)}",
                "Rprop",
            )

    def _rule(self, group: Group) -> Rule:
        limits, etas = (tuple(map(float, group[key])) for key in ("learning_rate_range", "etas"))
        return RpropRule(limits, etas, **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        first_step = self.get_lr() * rate_factor(parameter, group)
        return per_element(parameter, "prevs") + per_element(parameter, "learning_rates", initial=first_step)


class ASGD(Optimizer):
    """Steps by the mean of the last `batch_num` gradients, all of which it keeps (Schmidt et al., 2013)."""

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
        self._options, self._multi_precision = {"batch_num": batch_num}, multi_precision
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        if not isinstance(group["batch_num"], Integral) or group["batch_num"] < 1:
            raise InvalidArgument(
                f"`batch_num` is {group['batch_num']}, but must be a positive integer", "ASGD"
            )

    def _rule(self, group: Group) -> Rule:
        return AverageGradientRule(**penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        ring = Accumulator("y", (int(group["batch_num"]), *parameter.dims), wide_dtype(parameter))
        return [*per_element(parameter, "d"), ring, Accumulator("m", (1,), DType.INT64)]
