"""Adam (Kingma and Ba, 2014), and what it shares with its relatives."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

from paddle.optimizer.groups import Decay, Parameters
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddle.optimizer.state import Accumulator
from paddle.optimizer.update import with_settings
from paddlewheel.ops.optim.optimizers import AdamRule, Rule
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.devices import CPU
from paddlewheel.tensor.tensor import Tensor, device_of

__all__ = ["Adam"]


class MomentsOptimizer(Optimizer):
    """The base of optimizers with two running means, which decay by "beta1" and "beta2"."""

    _group_settings: tuple[str, ...] = ("_beta1", "_beta2", "_epsilon")
    _moment1_acc_str, _moment2_acc_str = "moment1", "moment2"
    _beta1_pow_acc_str, _beta2_pow_acc_str = "beta1_pow_acc", "beta2_pow_acc"
    _beta1: Any
    _beta2: Any
    _epsilon: Any

    def _check_settings(self) -> None:
        super()._check_settings()
        beta1, beta2, epsilon = self._betas_and_epsilon()
        if not (0 <= beta1 < 1 and 0 <= beta2 < 1 and epsilon >= 0):
            raise InvalidArgument(
                f"needs betas in [0, 1) and `epsilon` >= 0, but got {beta1}, {beta2} and {epsilon}",
                type(self).__name__,
            )

    def _betas_and_epsilon(self) -> tuple[float, float, float]:
        return float(self._beta1), float(self._beta2), float(self._epsilon)

    def _powers(self, parameter: Tensor) -> list[Accumulator]:
        """The accumulators for the powers of the betas.

        As in Paddle, that of a beta that is a tensor starts from the default beta.
        """
        return [
            Accumulator(name, (1,), parameter.dtype.wide, default if isinstance(beta, Tensor) else beta)
            for name, beta, default in (
                (self._beta1_pow_acc_str, self._beta1, 0.9),
                (self._beta2_pow_acc_str, self._beta2, 0.999),
            )
        ]


class AdamBase(MomentsOptimizer):
    """The state of Adam and AdamW."""

    _group_settings: tuple[str, ...] = (*MomentsOptimizer._group_settings, "_lazy_mode")
    _moment2_acc_max_str = "moment2_max"
    _use_lowprecision_moment = False
    _amsgrad: bool
    _lazy_mode: bool

    def _row_rule(self, rule: Rule, parameter: Tensor) -> Rule | None:
        return rule if self._lazy_mode else None

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        dtype = parameter.dtype if self._use_lowprecision_moment else parameter.dtype.wide
        moments = [self._moment1_acc_str, self._moment2_acc_str, *[self._moment2_acc_max_str] * self._amsgrad]
        return [Accumulator(name, parameter.dims, dtype) for name in moments] + self._powers(parameter)


class Adam(AdamBase):
    """Steps by the gradient's running mean over its running root mean square.

    With `amsgrad`, the largest mean square so far is used. With `lazy_mode`, a row-sparse gradient updates
    only its own rows and their moments.
    """

    type = "adam"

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
        self._beta1, self._beta2, self._epsilon, self._lazy_mode = beta1, beta2, epsilon, lazy_mode
        self._multi_precision, self._amsgrad = multi_precision, bool(amsgrad)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _step_rule(self) -> Rule:
        return AdamRule(*self._betas_and_epsilon())

    def _row_rule(self, rule: Rule, parameter: Tensor) -> Rule | None:
        """As in Paddle, a lazy step on the CPU advances the powers of the betas before it uses them."""
        if self._lazy_mode and device_of(parameter) == CPU:
            return with_settings(rule, corrects_ahead=True)
        return super()._row_rule(rule, parameter)


@lru_cache
def without_decay(rule: Any) -> Rule:
    """`rule` with its decoupled weight decay set to 0."""
    return replace(rule, decoupled_decay=0.0)
