"""Adam with decoupled weight decay (Loshchilov and Hutter, 2017)."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any

from paddle.optimizer.adam import AdamBase, without_decay
from paddle.optimizer.groups import Group, Parameters
from paddle.optimizer.lr import LRScheduler
from paddlewheel.ops.optim.optimizers import AdamRule, Rule
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["AdamW"]


class AdamW(AdamBase):
    """Adam that shrinks each weight by `learning_rate * weight_decay`, apart from its gradient.

    `apply_decay_param_fun(name)` tells which parameters decay; `lr_ratio(parameter)` scales their rates.
    """

    type = "adamw"
    _group_settings = (*AdamBase._group_settings, "_weight_decay")

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters = None,
        weight_decay: float | Tensor = 0.01,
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
        self._beta1, self._beta2, self._epsilon, self._lazy_mode = beta1, beta2, epsilon, lazy_mode
        self._weight_decay, self._multi_precision, self._amsgrad = (
            weight_decay,
            multi_precision,
            bool(amsgrad),
        )
        self._params_name: set[str] = set()
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _check_settings(self) -> None:
        super()._check_settings()
        if not isinstance(self._weight_decay, Real | Tensor | None):
            raise InvalidType("`weight_decay` must be a number; Adam takes regularizers", "AdamW")

    def _assign_decay(self, group: Group) -> None:
        """In AdamW the decay is a setting of the group, so its parameters keep their own regularizers."""
        group.update(self._default_dict | group)

    def _step_rule(self) -> Rule:
        decay = 0.0 if self._weight_decay is None else float(self._weight_decay)
        return AdamRule(*self._betas_and_epsilon(), decay)

    def _adapted_rule(self, rule: Rule, parameter: Tensor) -> tuple[Rule, float]:
        if self._apply_decay_param_fun is not None and not self._apply_decay_param_fun(parameter.name):
            rule = without_decay(rule)
        return rule, 1.0 if self._lr_ratio is None else self._lr_ratio(parameter)
