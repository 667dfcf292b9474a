"""Variants of Adam: Adamax, Lamb, NAdam and RAdam."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle.optimizer.adam import MomentsOptimizer, without_decay
from paddle.optimizer.groups import Decay, Parameters
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.state import Accumulator, per_element
from paddlewheel.ops.optim.adam_variants import AdamaxRule, LambRule, NAdamRule, RAdamRule
from paddlewheel.ops.optim.optimizers import Rule
from paddlewheel.tensor.tensor import Tensor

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
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)


class Adamax(_PlainVariant):
    """Adam with a decaying maximum in place of the root mean square (Kingma and Ba, 2014)."""

    type = "adamax"
    _moment_acc_str, _inf_norm_acc_str = "moment", "inf_norm"

    def _step_rule(self) -> Rule:
        return AdamaxRule(*self._betas_and_epsilon())

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        power = Accumulator(self._beta1_pow_acc_str, (1,), parameter.dtype.wide, float(self._beta1))
        return [*per_element(parameter, self._moment_acc_str, self._inf_norm_acc_str), power]


class RAdam(_PlainVariant):
    """Adam that corrects for the variance of the mean square in early steps (Liu et al., 2019)."""

    type = "radam"
    _beta1_pow_acc_str, _beta2_pow_acc_str, _rho_acc_str = "beta1_pow", "beta2_pow", "rho"

    def _step_rule(self) -> Rule:
        return RAdamRule(*self._betas_and_epsilon())

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        names = self._beta1_pow_acc_str, self._beta2_pow_acc_str, self._rho_acc_str
        counters = per_element(parameter, *names, initial=1.0)
        return counters + per_element(parameter, self._moment1_acc_str, self._moment2_acc_str)


class NAdam(MomentsOptimizer):
    """Adam with Nesterov's momentum, which rises to `beta1` at the pace `momentum_decay` (Dozat, 2016)."""

    type = "nadam"
    _group_settings = (*MomentsOptimizer._group_settings, "_momentum_decay")
    _momentum_decay_pow_acc_str, _mu_product_acc_str = "momentum_decay_pow", "mu_product"
    _beta2_pow_acc_str = "beta2_pow"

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
        self._beta1, self._beta2, self._epsilon, self._momentum_decay = beta1, beta2, epsilon, momentum_decay
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check_settings(self) -> None:
        super()._check_settings()
        self._require_not_negative(momentum_decay=self._momentum_decay)

    def _step_rule(self) -> Rule:
        decay = float(self._momentum_decay)
        return NAdamRule(*self._betas_and_epsilon(), decay)

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        names = self._momentum_decay_pow_acc_str, self._beta2_pow_acc_str, self._mu_product_acc_str
        counters = per_element(parameter, *names, initial=1.0)
        return counters + per_element(parameter, self._moment1_acc_str, self._moment2_acc_str)


class Lamb(MomentsOptimizer):
    """AdamW whose step for each parameter is scaled to that parameter's norm (You et al., 2019).

    A parameter without decay, as `exclude_from_weight_decay_fn(parameter)` may decide, is not scaled
    either, unless `always_adapt` is set.
    """

    _needs_whole_parameters = True

    type = "lamb"
    _group_settings = (
        *MomentsOptimizer._group_settings,
        "_lamb_weight_decay",
        "_exclude_from_weight_decay_fn",
    )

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
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        self._lamb_weight_decay, self.always_adapt = lamb_weight_decay, always_adapt
        self._exclude_from_weight_decay_fn = exclude_from_weight_decay_fn
        self._multi_precision = multi_precision
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _step_rule(self) -> Rule:
        numbers = *self._betas_and_epsilon(), float(self._lamb_weight_decay)
        return LambRule(*numbers, always_adapt=bool(self.always_adapt))

    def _adapted_rule(self, rule: Rule, parameter: Tensor) -> tuple[Rule, float]:
        is_excluded = self._exclude_from_weight_decay_fn
        if is_excluded is not None and is_excluded(parameter):
            rule = without_decay(rule)
        return rule, 1.0

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        return per_element(parameter, self._moment1_acc_str, self._moment2_acc_str) + self._powers(parameter)
