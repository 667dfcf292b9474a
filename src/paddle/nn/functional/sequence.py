"""Losses for labels that are not aligned with the input, and the last step of a beam search."""

from __future__ import annotations

from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.loss import ctc_rnnt
from paddlewheel.ops.loss.common import reduce_loss
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.logic import isinf
from paddlewheel.ops.nn import beam_search
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor

__all__ = ["ctc_loss", "gather_tree", "rnnt_loss"]


def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    norm_by_times: bool = False,
    zero_infinity: bool = False,
) -> Tensor:
    """Connectionist temporal classification of `[time, batch, classes]` logits; the softmax is included.

    A mean first divides each loss by its label's length. `norm_by_times` divides only the gradient, by the
    input's length. A label that is too long for its input has a loss and a gradient of 0.
    """
    loss = ctc_rnnt.warpctc(log_probs, labels, input_lengths, label_lengths, blank, norm_by_times)
    loss = reshape_to(loss, loss.dims[:1])
    if zero_infinity:
        loss = where(isinf(loss), 0, loss)
    if reduction == "mean":
        loss = loss / reshape_to(as_type(maximum(label_lengths, 1), loss.dtype), loss.dims)
    return reduce_loss(loss, reduction)


def rnnt_loss(
    input: Tensor,
    label: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    fastemit_lambda: float = 0.001,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The transducer loss of `[batch, time, labels + 1, classes]` log-probabilities; no softmax is applied.

    `fastemit_lambda` leaves the loss as it is, and raises the gradient of emitting a label by that share.
    """
    loss = ctc_rnnt.warprnnt(input, label, input_lengths, label_lengths, blank, float(fastemit_lambda))
    return reduce_loss(loss, reduction)


def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    """The whole sequences of a beam search, from the `[time, batch, beams]` ids and parents of its steps."""
    return beam_search.gather_tree(ids, parents)
