"""Adam's relatives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle.optimizer.adam import MomentsOptimizer, betas_and_epsilon, without_decay
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Decay, Group, Parameters, penalties
from paddle.optimizer.state import Accumulator, per_element
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.adam_variants import AdamaxRule, LambRule, NAdamRule, RAdamRule
from paddlewheel.ops.optimizers import Rule

__all__ = ["Adamax", "Lamb", "NAdam", "RAdam"]


class _PlainVariant(MomentsOptimizer):
    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        self._options = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)


class Adamax(_PlainVariant):
    """Adam with a decaying maximum in place of the root mean square (Kingma and Ba, 2014)."""

    def _rule(self, group: Group) -> Rule:
        return AdamaxRule(*betas_and_epsilon(group), **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        return per_element(parameter, "moment", "inf_norm") + self._powers(parameter, group)[:1]


class RAdam(_PlainVariant):
    """Adam that trusts the mean square only as far as it has had steps to settle (Liu et al., 2019)."""

    def _rule(self, group: Group) -> Rule:
        return RAdamRule(*betas_and_epsilon(group), **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        counters = per_element(parameter, "beta1_pow", "beta2_pow", "rho", initial=1.0)
        return counters + per_element(parameter, "moment1", "moment2")


class NAdam(MomentsOptimizer):
    """Adam with Nesterov's momentum, which rises to `beta1` at the pace `momentum_decay` (Dozat, 2016)."""

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.002,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float = 1e-8,
        momentum_decay: float = 0.004,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        self._options = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "momentum_decay": momentum_decay}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._require_not_negative(group, "momentum_decay")

    def _rule(self, group: Group) -> Rule:
        decay = float(group["momentum_decay"])
        return NAdamRule(*betas_and_epsilon(group), decay, **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        counters = per_element(parameter, "momentum_decay_pow", "beta2_pow", "mu_product", initial=1.0)
        return counters + per_element(parameter, "moment1", "moment2")


class Lamb(MomentsOptimizer):
    """AdamW whose step for each parameter is scaled to that parameter's norm (You et al., 2019).

    A parameter without decay, as `exclude_from_weight_decay_fn(parameter)` may decide, is not scaled
    either, unless `always_adapt` is set.
    """

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-6,
        parameters: Parameters = None,
        grad_clip: Any = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        multi_precision: bool = False,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        self._options = {
            "beta1": beta1,
            "beta2": beta2,
            "epsilon": epsilon,
            "lamb_weight_decay": lamb_weight_decay,
            "always_adapt": always_adapt,
            "exclude_from_weight_decay_fn": exclude_from_weight_decay_fn,
        }
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        self._require_not_negative(group, "lamb_weight_decay")

    def _rule(self, group: Group) -> Rule:
        numbers = *betas_and_epsilon(group), float(group["lamb_weight_decay"])
        return LambRule(
            *numbers, always_adapt=bool(group["always_adapt"]), **penalties(group["weight_decay"])
        )

    def _adapt(self, rule: Rule, parameter: Tensor, group: Group) -> tuple[Rule, float]:
        is_excluded = group["exclude_from_weight_decay_fn"]
        if is_excluded is not None and is_excluded(parameter):
            rule = without_decay(rule)
        return super()._adapt(rule, parameter, group)

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        return per_element(parameter, "moment1", "moment2") + self._powers(parameter, group)
