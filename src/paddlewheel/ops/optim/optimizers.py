"""The updates of SGD, momentum, Adam, AdamW and RMSProp, and what all optimizers share.

Each update is a pure op from old values to new ones. A `Rule` chooses one, and `optimizer_step` applies it in
place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import maximum, sign, sqrt
from paddlewheel.ops.rules import FLOAT, INEXACT, require_choice, require_kind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Operand, Tensor

Results = tuple[Tensor | None, ...]


def working_weight(param: Tensor, master_param: Tensor | None, multi_precision: bool) -> Tensor:
    """The weight that is updated, in the dtype that the update is computed in."""
    require_kind(param, INEXACT, "param")
    if multi_precision and master_param is not None:
        param = master_param
    return as_wide(param)


def like_weight(weight: Tensor, x: Tensor | None, name: str) -> Tensor:
    """`x`, which must have the shape of `weight`, in its dtype."""
    if x is None or shapes_differ(x.dims, weight.dims):
        given = "none" if x is None else list(x.dims)
        raise InvalidArgument(
            f"`{name}` must have the parameter's shape {list(weight.dims)}, but got {given}"
        )
    return as_type(x, weight.dtype)


def scalar_for(weight: Tensor, x: Operand) -> Tensor:
    return full((), x, weight.dtype)


def like_old_values(*pairs: tuple[Tensor | None, Tensor | None]) -> Results:
    """For pairs `(new, old)`, each new value in the shape and dtype of the old one; None where either is."""
    return tuple(
        None if new is None or old is None else as_type(reshape_to(new, old.dims), old.dtype)
        for new, old in pairs
    )


def unless_skipped(skip_update: Tensor | None, before: Results, after: Results) -> Results:
    """The new values, or the old ones if `skip_update` holds."""
    if skip_update is None:
        return after
    skip = reshape_to(skip_update, ())
    return tuple(
        None if old is None or new is None else where(skip, old, new) for old, new in zip(before, after)
    )


@composite()
def sgd(
    param: Tensor,
    learning_rate: Tensor,
    grad: Tensor,
    master_param: Tensor | None = None,
    multi_precision: bool = False,
) -> Results:
    weight = working_weight(param, master_param, multi_precision)
    weight = weight - scalar_for(weight, learning_rate) * like_weight(weight, grad, "grad")
    return like_old_values((weight, param), (weight, master_param))


@composite()
def momentum(
    param: Tensor,
    grad: Tensor,
    velocity: Tensor,
    learning_rate: Tensor,
    master_param: Tensor | None,
    mu: float,
    use_nesterov: bool = False,
    regularization_method: str = "",
    regularization_coeff: float = 0.0,
    multi_precision: bool = False,
    rescale_grad: float = 1.0,
) -> Results:
    """`velocity = mu * velocity + grad`, then `weight -= learning_rate * velocity`.

    Nesterov's form steps by `grad + mu * velocity` instead.
    """
    require_choice(regularization_method, ("", "l2_decay"), "regularization_method")
    weight = working_weight(param, master_param, multi_precision)
    decay = Rule(l2=regularization_coeff if regularization_method else 0.0, rescale_grad=rescale_grad)
    grad = decay.regularized(weight, grad)
    new_velocity = mu * like_weight(weight, velocity, "velocity") + grad
    weight = weight - scalar_for(weight, learning_rate) * (
        grad + mu * new_velocity if use_nesterov else new_velocity
    )
    return like_old_values((weight, param), (new_velocity, velocity), (weight, master_param))


@composite()
def adamw(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    moment1: Tensor,
    moment2: Tensor,
    moment2_max: Tensor | None,
    beta1_pow: Tensor,
    beta2_pow: Tensor,
    master_param: Tensor | None = None,
    skip_update: Tensor | None = None,
    beta1: Operand = 0.9,
    beta2: Operand = 0.999,
    epsilon: Operand = 1e-8,
    lr_ratio: float = 1.0,
    coeff: float = 0.01,
    with_decay: bool = False,
    lazy_mode: bool = False,
    min_row_size_to_use_multithread: int = 1000,
    multi_precision: bool = False,
    use_global_beta_pow: bool = False,
    amsgrad: bool = False,
) -> Results:
    """`weight -= rate * m / (sqrt(v) + epsilon)`, for the bias-corrected moments `m` and `v`.

    `with_decay` first multiplies the weight by `1 - rate * coeff`. `lazy_mode` and the row size concern
    row-sparse gradients, for which `optimizer_row_step` applies this op to some rows.
    """
    require_kind(param, FLOAT, "param")
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    rate, decay1, decay2, power1, power2, floor = (
        scalar_for(weight, x) for x in (learning_rate, beta1, beta2, beta1_pow, beta2_pow, epsilon)
    )
    rate = rate if lr_ratio == 1 else rate * lr_ratio
    mean = decay1 * like_weight(weight, moment1, "moment1") + (1 - decay1) * grad
    square = decay2 * like_weight(weight, moment2, "moment2") + (1 - decay2) * (grad * grad)
    peak = maximum(square, like_weight(weight, moment2_max, "moment2_max")) if amsgrad else square
    if with_decay:
        weight = weight * (1 - rate * coeff)
    correction = sqrt(1 - power2)
    weight = weight - rate * correction / (1 - power1) * (mean / (sqrt(peak) + floor * correction))
    if not use_global_beta_pow:
        power1, power2 = power1 * decay1, power2 * decay2
    before = param, moment1, moment2, moment2_max, beta1_pow, beta2_pow, master_param
    after = like_old_values(
        *zip((weight, mean, square, peak if amsgrad else None, power1, power2, weight), before)
    )
    return unless_skipped(skip_update, before, after)


@composite()
def adam(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    moment1: Tensor,
    moment2: Tensor,
    moment2_max: Tensor | None,
    beta1_pow: Tensor,
    beta2_pow: Tensor,
    master_param: Tensor | None = None,
    skip_update: Tensor | None = None,
    beta1: Operand = 0.9,
    beta2: Operand = 0.999,
    epsilon: Operand = 1e-8,
    lazy_mode: bool = False,
    min_row_size_to_use_multithread: int = 1000,
    multi_precision: bool = False,
    use_global_beta_pow: bool = False,
    amsgrad: bool = False,
) -> Results:
    operands = param, grad, learning_rate, moment1, moment2, moment2_max, beta1_pow, beta2_pow, master_param
    return adamw(
        *operands,
        skip_update,
        beta1,
        beta2,
        epsilon,
        multi_precision=multi_precision,
        use_global_beta_pow=use_global_beta_pow,
        amsgrad=amsgrad,
    )


@composite()
def rmsprop(
    param: Tensor,
    mean_square: Tensor,
    grad: Tensor,
    moment: Tensor,
    learning_rate: Tensor,
    mean_grad: Tensor | None = None,
    master_param: Tensor | None = None,
    epsilon: float = 1e-10,
    decay: float = 0.9,
    momentum: float = 0.0,
    centered: bool = False,
    multi_precision: bool = False,
) -> Results:
    """`moment = momentum * moment + rate * grad / sqrt(mean_square + epsilon)`, then `weight -= moment`.

    If `centered`, the gradient's variance takes the place of its mean square.
    """
    require_kind(param, FLOAT, "param")
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    variance = square = decay * like_weight(weight, mean_square, "mean_square") + (1 - decay) * (grad * grad)
    mean = mean_grad
    if centered:
        mean = decay * like_weight(weight, mean_grad, "mean_grad") + (1 - decay) * grad
        variance = maximum(square - mean * mean, 0)  # rounding may take a variance below zero
    step = momentum * like_weight(weight, moment, "moment")
    step = step + scalar_for(weight, learning_rate) * grad / sqrt(variance + epsilon)
    weight = weight - step
    return like_old_values(
        (weight, param), (step, moment), (square, mean_square), (mean, mean_grad), (weight, master_param)
    )


@dataclass(frozen=True, kw_only=True)
class Rule:
    """An update and its hyperparameters, as one attribute that is quick to look up. This class is SGD."""

    l1: float = 0.0
    l2: float = 0.0
    rescale_grad: float = 1.0

    def regularized(self, weight: Tensor, grad: Tensor) -> Tensor:
        """`grad * rescale_grad + l1 * sign(weight) + l2 * weight`."""
        grad = like_weight(weight, grad, "grad")
        if self.rescale_grad != 1:
            grad = grad * self.rescale_grad
        if self.l1:
            grad = grad + self.l1 * sign(weight)
        return grad + self.l2 * weight if self.l2 else grad

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        """The new weight, then the new state."""
        return sgd(weight, rate, grad)


@dataclass(frozen=True)
class MomentumRule(Rule):
    mu: float
    use_nesterov: bool

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        return momentum(weight, grad, state[0], rate, None, self.mu, self.use_nesterov)


@dataclass(frozen=True)
class AdamRule(Rule):
    """Its state is both moments, the second's maximum if that is kept, and the powers of both betas."""

    beta1: float
    beta2: float
    epsilon: float
    decoupled_decay: float = 0.0
    corrects_ahead: bool = False
    """The bias correction is that of the next step."""

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        moment1, moment2, *peak, power1, power2 = state
        if self.corrects_ahead:
            power1, power2 = power1 * self.beta1, power2 * self.beta2
        operands = weight, grad, rate, moment1, moment2, peak[0] if peak else None, power1, power2, None, None
        numbers = self.beta1, self.beta2, self.epsilon
        options: dict[str, Any] = {"amsgrad": bool(peak), "use_global_beta_pow": self.corrects_ahead}
        if not self.decoupled_decay:
            return adam(*operands, *numbers, **options)
        return adamw(*operands, *numbers, coeff=self.decoupled_decay, with_decay=True, **options)


@dataclass(frozen=True)
class RMSPropRule(Rule):
    epsilon: float
    decay: float
    momentum: float
    centered: bool

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        moment, mean_square, mean_grad = state
        settings = self.epsilon, self.decay, self.momentum, self.centered
        return rmsprop(weight, mean_square, grad, moment, rate, mean_grad, None, *settings)


def stepped(
    rule: Rule,
    weight: Tensor,
    grad: Tensor,
    rate: Tensor,
    rate_factor: Tensor | None,
    state: Sequence[Tensor],
) -> list[Tensor]:
    """The weight after one step, then the state."""
    rate = rate if rate_factor is None else rate * rate_factor
    results = rule.update(weight, rule.regularized(weight, grad), rate, state)
    return [result for result in results if result is not None]


@composite(internal=True, inline=True)
def optimizer_step(
    rule: Rule,
    param: Tensor,
    grad: Tensor,
    rate: Tensor,
    rate_factor: Tensor | None,
    master: Tensor | None,
    *state: Tensor,
) -> None:
    """Update `param` and `state` in place, through the float32 `master` copy if there is one."""
    weight, *new_state = stepped(rule, working_weight(param, master, True), grad, rate, rate_factor, state)
    for target, value in ((param, weight), (master, weight), *zip(state, new_state, strict=True)):
        if target is not None:
            write(target, as_type(value, target.dtype))


@composite(internal=True, inline=True)
def optimizer_steps(rules: tuple[Rule, ...], rate: Tensor, *operands: Sequence[Any]) -> None:
    """`optimizer_step` for several parameters. Each has a list of its operands, without the rate."""
    for rule, (param, grad, *rest) in zip(rules, operands, strict=True):
        optimizer_step(rule, param, grad, rate, *rest)
