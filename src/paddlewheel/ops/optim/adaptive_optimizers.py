"""The updates of Adagrad, Adadelta, Rprop and ASGD, which keep a history of each element's gradient."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math.arithmetic import maximum, minimum, sign, sqrt
from paddlewheel.ops.optim.optimizers import (
    Results,
    Rule,
    like_old_values,
    like_weight,
    scalar_for,
    working_weight,
)
from paddlewheel.ops.shape.concat_split import stack, unbind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite()
def adagrad(
    param: Tensor,
    grad: Tensor,
    moment: Tensor,
    learning_rate: Tensor,
    master_param: Tensor | None = None,
    epsilon: float = 1e-6,
    multi_precision: bool = False,
) -> Results:
    """`moment += grad**2`, then `weight -= learning_rate * grad / (sqrt(moment) + epsilon)`."""
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    total = like_weight(weight, moment, "moment") + grad * grad
    weight = weight - scalar_for(weight, learning_rate) * grad / (sqrt(total) + epsilon)
    return like_old_values((weight, param), (total, moment), (weight, master_param))


@dataclass(frozen=True)
class AdagradRule(Rule):
    epsilon: float

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        return adagrad(weight, grad, state[0], rate, None, self.epsilon)


@composite()
def adadelta(
    param: Tensor,
    grad: Tensor,
    avg_squared_grad: Tensor,
    avg_squared_update: Tensor,
    learning_rate: Tensor,
    master_param: Tensor | None = None,
    rho: float = 0.95,
    epsilon: float = 1e-6,
    multi_precision: bool = False,
) -> Results:
    """The update is `grad * sqrt((avg_squared_update + epsilon) / (avg_squared_grad + epsilon))`."""
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    gradients = rho * like_weight(weight, avg_squared_grad, "avg_squared_grad") + (1 - rho) * (grad * grad)
    updates = like_weight(weight, avg_squared_update, "avg_squared_update")
    update = sqrt((updates + epsilon) / (gradients + epsilon)) * grad
    updates = rho * updates + (1 - rho) * (update * update)
    weight = weight - scalar_for(weight, learning_rate) * update
    return like_old_values(
        (weight, param), (gradients, avg_squared_grad), (updates, avg_squared_update), (weight, master_param)
    )


@dataclass(frozen=True)
class AdadeltaRule(Rule):
    rho: float
    epsilon: float

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        return adadelta(weight, grad, state[0], state[1], rate, None, self.rho, self.epsilon)


@composite()
def rprop(
    param: Tensor,
    grad: Tensor,
    prev: Tensor,
    learning_rate: Tensor,
    master_param: Tensor | None,
    learning_rate_range: Tensor,
    etas: Tensor,
    multi_precision: bool = False,
) -> Results:
    """`weight -= sign(grad) * learning_rate`, with a step size for each element.

    That grows by `etas[1]` while the gradient keeps its sign, and shrinks by `etas[0]` when the sign flips.
    """
    if shapes_differ((*learning_rate_range.dims, *etas.dims), (2, 2)):
        raise InvalidArgument("`learning_rate_range` and `etas` must each have shape [2]")
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    least, most, shrink, grow = (
        x
        for pair in (learning_rate_range, etas)
        for x in unbind(reshape_to(as_type(pair, weight.dtype), (2,)))
    )
    agreement = sign(grad) * sign(like_weight(weight, prev, "prev"))  # a product of tiny gradients would be 0
    factor = where(agreement > 0, grow, where(agreement < 0, shrink, 1))
    sizes = minimum(maximum(like_weight(weight, learning_rate, "learning_rate") * factor, least), most)
    grad = where(agreement < 0, 0, grad)
    weight = weight - sign(grad) * sizes
    return like_old_values((weight, param), (grad, prev), (sizes, learning_rate), (weight, master_param))


@dataclass(frozen=True)
class RpropRule(Rule):
    learning_rate_range: tuple[float, ...]
    etas: tuple[float, ...]

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        limits, etas = (
            stack([full((), x, weight.dtype) for x in pair]) for pair in (self.learning_rate_range, self.etas)
        )
        return rprop(weight, grad, state[0], state[1], None, limits, etas)


@composite()
def asgd(
    param: Tensor,
    grad: Tensor,
    learning_rate: Tensor,
    d: Tensor,
    y: Tensor,
    n: Tensor,
    master_param: Tensor | None = None,
    multi_precision: bool = False,
) -> Results:
    """`weight -= learning_rate * d / n`, where `d` sums the last `n` gradients and `grad` replaces `y`."""
    weight = working_weight(param, master_param, multi_precision)
    grad = like_weight(weight, grad, "grad")
    total = like_weight(weight, d, "d") - like_weight(weight, y, "y") + grad
    weight = weight - scalar_for(weight, learning_rate) / scalar_for(weight, n) * total
    return like_old_values((weight, param), (total, d), (grad, y), (weight, master_param))


@dataclass(frozen=True)
class AverageGradientRule(Rule):
    """ASGD. Its state is the sum of the latest gradients, a ring buffer of those, and the step count."""

    def update(self, weight: Tensor, grad: Tensor, rate: Tensor, state: Sequence[Tensor]) -> Results:
        total, ring, steps = state
        place = [reshape_to(steps % ring.dims[0], ())]
        results = asgd(weight, grad, rate, total, take(ring, place, 0), minimum(steps + 1, ring.dims[0]))
        return *results[:2], put(ring, place, as_type(grad, ring.dtype), 0, "assign"), steps + 1
