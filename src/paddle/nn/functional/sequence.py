"""Losses for labels that are not aligned with the input, and the last step of a beam search."""

from __future__ import annotations

from paddlewheel.ops.loss import ctc_rnnt, reduced
from paddlewheel.ops.loss.common import reduce_loss
from paddlewheel.ops.nn import beam_search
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
    return reduced.reduce_ctc_loss(loss, label_lengths, reduction, bool(zero_infinity))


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
