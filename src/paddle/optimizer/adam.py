"""Adam (Kingma and Ba, 2014), and its form with decoupled weight decay (Loshchilov and Hutter, 2017)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Decay, Group, Optimizer, Parameters, penalties
from paddle.optimizer.state import Accumulator, wide_dtype
from paddle.regularizer import WeightDecayRegularizer
from paddlewheel.core.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.optimizers import AdamRule, Rule

__all__ = ["Adam", "AdamW"]


class MomentsOptimizer(Optimizer):
    """The base of optimizers with two running means, which decay by "beta1" and "beta2"."""

    def _check(self, group: Group) -> None:
        super()._check(group)
        beta1, beta2, epsilon = betas_and_epsilon(group)
        if not (0 <= beta1 < 1 and 0 <= beta2 < 1 and epsilon >= 0):
            raise InvalidArgument(
                f"needs betas in [0, 1) and `epsilon` >= 0, but got {beta1}, {beta2} and {epsilon}",
                type(self).__name__,
            )

    def _powers(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        dtype = wide_dtype(parameter)
        return [
            Accumulator(f"{beta}_pow_acc", (1,), dtype, float(group[beta])) for beta in ("beta1", "beta2")
        ]


class Adam(MomentsOptimizer):
    """Steps by the gradient's running mean over its running root mean square.

    With `amsgrad`, the largest mean square so far is used.
    """

    _use_lowprecision_moment = False

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._options = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "lazy_mode": lazy_mode}
        self._multi_precision, self._amsgrad = multi_precision, amsgrad
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        if group["lazy_mode"]:
            raise Unimplemented("`lazy_mode` needs sparse gradients, and all are dense", type(self).__name__)

    def _rule(self, group: Group) -> Rule:
        return AdamRule(*betas_and_epsilon(group), **penalties(group["weight_decay"]))

    def _accumulators(self, parameter: Tensor, group: Group) -> list[Accumulator]:
        dtype = parameter.dtype if self._use_lowprecision_moment else wide_dtype(parameter)
        moments = ["moment1", "moment2", "moment2_max"] if self._amsgrad else ["moment1", "moment2"]
        return [Accumulator(name, parameter.dims, dtype) for name in moments] + self._powers(parameter, group)


class AdamW(Adam):
    """Adam that shrinks each weight by `learning_rate * weight_decay`, apart from its gradient.

    `apply_decay_param_fun(name)` tells which parameters decay; `lr_ratio(parameter)` scales their rates.
    """

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters = None,
        weight_decay: float = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Any = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        if not all(function is None or callable(function) for function in (lr_ratio, apply_decay_param_fun)):
            raise InvalidType("`lr_ratio` and `apply_decay_param_fun` must be functions", "AdamW")
        self._lr_ratio, self._apply_decay_param_fun = lr_ratio, apply_decay_param_fun
        self._use_lowprecision_moment = use_lowprecision_moment
        common = learning_rate, beta1, beta2, epsilon, parameters, weight_decay, grad_clip, lazy_mode
        super().__init__(*common, multi_precision, amsgrad=amsgrad, name=name)

    def _check(self, group: Group) -> None:
        super()._check(group)
        if isinstance(group["weight_decay"], WeightDecayRegularizer):
            raise InvalidType("`weight_decay` must be a number; Adam takes regularizers", "AdamW")

    def _rule(self, group: Group) -> Rule:
        return AdamRule(*betas_and_epsilon(group), float(group["weight_decay"] or 0))

    def _adapt(self, rule: Rule, parameter: Tensor, group: Group) -> tuple[Rule, float]:
        if self._apply_decay_param_fun is not None and not self._apply_decay_param_fun(parameter.name):
            rule = without_decay(rule)
        rule, factor = super()._adapt(rule, parameter, group)
        return rule, factor if self._lr_ratio is None else factor * self._lr_ratio(parameter)


def betas_and_epsilon(group: Group) -> tuple[float, float, float]:
    return float(group["beta1"]), float(group["beta2"]), float(group["epsilon"])


@lru_cache
def without_decay(rule: Any) -> Rule:
    """A rule with decoupled weight decay, without it."""
    return replace(rule, decoupled_decay=0.0)
