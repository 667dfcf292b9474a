"""Losses of Paddle's together with their weights and reduction, so that eager mode makes one fused call."""

from __future__ import annotations

from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.loss.classification import sigmoid_cross_entropy_with_logits
from paddlewheel.ops.loss.common import in_common_float, reduce_loss
from paddlewheel.ops.loss.regression import huber_loss, l1_loss
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.logic import isinf
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True, promote=in_common_float)
def smooth_l1_loss(input: Tensor, label: Tensor, reduction: str, delta: float, is_huber: bool) -> Tensor:
    if delta == 0 and not is_huber:
        return l1_loss(input, label, reduction)
    loss, _ = huber_loss(input, label, delta)
    return reduce_loss(loss if is_huber else loss / delta, reduction)


@composite(internal=True, inline=True)
def binary_cross_entropy_with_logits(
    logit: Tensor, label: Tensor, weight: Tensor | None, reduction: str, pos_weight: Tensor | None
) -> Tensor:
    loss = sigmoid_cross_entropy_with_logits(logit, label, pos_weight, False, -100)
    return reduce_loss(loss if weight is None else loss * weight, reduction)


@composite(internal=True, inline=True)
def reduce_ctc_loss(loss: Tensor, label_lengths: Tensor, reduction: str, zero_infinity: bool) -> Tensor:
    """A mean first divides each row of `loss` by the length of its label."""
    loss = reshape_to(loss, loss.dims[:1])
    if zero_infinity:
        loss = where(isinf(loss), 0, loss)
    if reduction == "mean":
        loss = loss / reshape_to(as_type(maximum(label_lengths, 1), loss.dtype), loss.dims)
    return reduce_loss(loss, reduction)
