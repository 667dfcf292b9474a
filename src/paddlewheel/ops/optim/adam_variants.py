"""The updates of Adam's relatives: Adamax, LAMB, NAdam and RAdam."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.vector_norms import vector_norm
from paddlewheel.ops.math.arithmetic import abs, maximum, sqrt
from paddlewheel.ops.math.rounding import rint
from paddlewheel.ops.math.transcendental import exp, expm1, log
from paddlewheel.ops.optim.optimizers import (
    Results,
    Rule,
    like_old_values,
    like_weight,
    scalar_for,
    unless_skipped,
    working_weight,
)
from paddlewheel.ops.shape.views import broadcast_to, narrow, raveled, reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_TINY = float(np.finfo(np.float32).smallest_normal)
_NADAM_BASE = 0.96


def _moments(
    weight: Tensor, grad: Tensor, moment1: Tensor, moment2: Tensor, beta1: float, beta2: float
) -> tuple[Tensor, Tensor]:
    """Adam's moving averages of the gradient and of its square."""
    grad = like_weight(weight, grad, "grad")
    return (
        beta1 * like_weight(weight, moment1, "moment1") + (1 - beta1) * grad,
        beta2 * like_weight(weight, moment2, "moment2") + (1 - beta2) * (grad * grad),
    )


def _common_value(x: Tensor) -> Tensor:
    """In float64, the number that all of `x` holds: checkpoints keep some numbers once per weight."""
    if 0 in x.dims:
        return full((), 1, DType.FLOAT64)
    return as_type(reshape_to(narrow(raveled(x), 0, 0, 1), ()), DType.FLOAT64)


def _broadcast_like_old(*pairs: tuple[Tensor, Tensor]) -> Results:
    """The reverse of `_common_value`: each new number in the shape and dtype of its old tensor."""
    return tuple(broadcast_to(as_type(new, old.dtype), old.dims) for new, old in pairs)


def _steps_from_power(power: Tensor, base: float) -> Tensor:
    """The steps that a checkpoint's `base ** steps` stands for; infinity once it has underflowed."""
    return where(power > _TINY, rint(log(power) / math.log(max(base, _TINY))), math.inf)


@composite()
def adamax(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    moment: Tensor,
    inf_norm: Tensor,
    beta1_pow: Tensor,
    master_param: Tensor | None = None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    multi_precision: bool = False,
) -> Results:
    """Adam with `maximum(abs(grad), beta2 * inf_norm + epsilon)` in place of the second moment's root."""
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    mean = beta1 * like_weight(weight, moment, "moment") + (1 - beta1) * grad
    peak = maximum(abs(grad), beta2 * like_weight(weight, inf_norm, "inf_norm") + epsilon)
    weight = weight - scalar_for(weight, learning_rate) / (1 - scalar_for(weight, beta1_pow)) * (mean / peak)
    return like_old_values((weight, param), (mean, moment), (peak, inf_norm), (weight, master_param))


@composite()
def lamb(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    moment1: Tensor,
    moment2: Tensor,
    beta1_pow: Tensor,
    beta2_pow: Tensor,
    master_param: Tensor | None,
    skip_update: Tensor | None,
    weight_decay: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-6,
    always_adapt: bool = False,
    multi_precision: bool = False,
) -> Results:
    """Adam's update with weight decay, scaled by the trust ratio `norm(weight) / norm(update)`."""
    weight = working_weight(param, master_param, multi_precision)
    rate, power1, power2 = (scalar_for(weight, x) for x in (learning_rate, beta1_pow, beta2_pow))
    mean, square = _moments(weight, grad, moment1, moment2, beta1, beta2)
    update = mean / (1 - power1) / (sqrt(square / (1 - power2)) + epsilon) + weight_decay * weight
    if weight_decay > 0 or always_adapt:
        size, length = vector_norm(weight, 2, (), False), vector_norm(update, 2, (), False)
        rate = rate * where((size > 0) & (length > 0), size / length, 1)
    weight = weight - rate * update
    before = param, moment1, moment2, beta1_pow, beta2_pow, master_param
    after = like_old_values(*zip((weight, mean, square, power1 * beta1, power2 * beta2, weight), before))
    return unless_skipped(skip_update, before, after)


@composite()
def nadam(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    momentum_decay_pow: Tensor,
    beta2_pow: Tensor,
    mu_product: Tensor,
    moment1: Tensor,
    moment2: Tensor,
    master_param: Tensor | None = None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    momentum_decay: float = 0.004,
    multi_precision: bool = False,
) -> Results:
    """Adam with Nesterov momentum, which at step `t` is `beta1 * (1 - 0.96**(t * momentum_decay) / 2)`."""
    weight = working_weight(param, master_param, multi_precision)
    mean, square = _moments(weight, grad, moment1, moment2, beta1, beta2)
    decay, power2 = _common_value(momentum_decay_pow) * _NADAM_BASE, _common_value(beta2_pow) * beta2
    # The first power underflows in about 2000 steps, long before the momentum has stopped rising.
    steps = where(decay > _TINY, _steps_from_power(decay, _NADAM_BASE), _steps_from_power(power2, beta2))
    fading = math.log(_NADAM_BASE) * momentum_decay
    mu, next_mu = (beta1 * (1 - 0.5 * exp(fading * n if fading else 0 * decay)) for n in (steps, steps + 1))
    mus = _common_value(mu_product) * mu
    of_mean, of_grad, correction, rate = (
        scalar_for(weight, x)
        for x in (next_mu / (1 - mus * next_mu), (1 - mu) / (1 - mus), 1 - power2, learning_rate)
    )
    direction = of_mean * mean + of_grad * like_weight(weight, grad, "grad")
    weight = weight - rate * direction / (sqrt(square / correction) + epsilon)
    return (
        *like_old_values((weight, param)),
        *_broadcast_like_old((decay, momentum_decay_pow), (power2, beta2_pow), (mus, mu_product)),
        *like_old_values((mean, moment1), (square, moment2), (weight, master_param)),
    )


@composite()
def radam(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    beta1_pow: Tensor,
    beta2_pow: Tensor,
    rho: Tensor,
    moment1: Tensor,
    moment2: Tensor,
    master_param: Tensor | None = None,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    multi_precision: bool = False,
) -> Results:
    """Rectified Adam, which leaves out the adaptive scale until the second moment averages enough steps.

    `rho` holds `t * beta2**t / (1 - beta2**t)`. It is computed anew, because the first steps need 8 digits.
    """
    weight = working_weight(param, master_param, multi_precision)
    mean, square = _moments(weight, grad, moment1, moment2, beta1, beta2)
    power1, power2 = _common_value(beta1_pow) * beta1, _common_value(beta2_pow) * beta2
    steps, limit = _steps_from_power(power2, beta2), 2 / (1 - beta2) - 1
    shortfall = where(power2 > _TINY, steps / expm1(-math.log(max(beta2, _TINY)) * steps), 0)
    span = limit - 2 * shortfall
    rectifier = sqrt((span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span) * (1 - power2))
    scale = where(span > 5, scalar_for(weight, rectifier) / (sqrt(square) + epsilon), 1)
    weight = weight - scalar_for(weight, learning_rate) / scalar_for(weight, 1 - power1) * mean * scale
    return (
        *like_old_values((weight, param)),
        *_broadcast_like_old((power1, beta1_pow), (power2, beta2_pow), (shortfall, rho)),
        *like_old_values((mean, moment1), (square, moment2), (weight, master_param)),
    )


@dataclass(frozen=True)
class _MomentsRule(Rule):
    beta1: float
    beta2: float
    epsilon: float


@dataclass(frozen=True)
class AdamaxRule(_MomentsRule):
    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        moment, inf_norm, power = state
        results = adamax(
            weight, grad, rate, moment, inf_norm, power, None, self.beta1, self.beta2, self.epsilon
        )
        return *results, power * self.beta1


@dataclass(frozen=True)
class LambRule(_MomentsRule):
    decoupled_decay: float
    always_adapt: bool

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        moment1, moment2, power1, power2 = state
        settings = self.decoupled_decay, self.beta1, self.beta2, self.epsilon, self.always_adapt
        return lamb(weight, grad, rate, moment1, moment2, power1, power2, None, None, *settings)


@dataclass(frozen=True)
class NAdamRule(_MomentsRule):
    momentum_decay: float

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        decay, power2, mus, moment1, moment2 = state
        settings = self.beta1, self.beta2, self.epsilon, self.momentum_decay
        return nadam(weight, grad, rate, decay, power2, mus, moment1, moment2, None, *settings)


@dataclass(frozen=True)
class RAdamRule(_MomentsRule):
    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        power1, power2, rho, moment1, moment2 = state
        settings = self.beta1, self.beta2, self.epsilon
        return radam(weight, grad, rate, power1, power2, rho, moment1, moment2, None, *settings)
