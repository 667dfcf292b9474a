"""Regression losses: squared, absolute and Huber."""

from __future__ import annotations

from paddlewheel.ops.elementwise import where
from paddlewheel.ops.loss.common import Pair, in_common_float, like_input, reduce_loss
from paddlewheel.ops.math.arithmetic import abs, square
from paddlewheel.ops.rules import FLOAT_TRAITS
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True, promote=in_common_float, widens=True)
def mse_loss(input: Tensor, label: Tensor, reduction: str) -> Tensor:
    return reduce_loss(square(input - label), reduction)


@composite(internal=True, inline=True, promote=in_common_float, widens=True)
def l1_loss(input: Tensor, label: Tensor, reduction: str) -> Tensor:
    return reduce_loss(abs(input - label), reduction)


@composite(**FLOAT_TRAITS)
def huber_loss(input: Tensor, label: Tensor, delta: float) -> Pair:
    """The loss, and the residual `r = label - input`.

    The loss is `r**2 / 2` where `abs(r) <= delta`, and `delta * (abs(r) - delta / 2)` elsewhere.
    """
    if delta < 0:
        raise InvalidArgument(f"`delta` is {delta}, but must be at least 0")
    residual = like_input(label, input) - input
    far = abs(residual) > delta
    near = where(far, 0, residual)
    return where(far, delta * (abs(residual) - 0.5 * delta), 0.5 * near * near), residual
