"""Loss functions. `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

from typing import Any

from paddle._arguments import as_axis
from paddle._keywords import also_named
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import loss as ops

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "kl_div",
    "l1_loss",
    "mse_loss",
    "nll_loss",
    "smooth_l1_loss",
    "softmax_with_cross_entropy",
    "square_error_cost",
]


@also_named(target="label")
def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Cross-entropy of logits (or, without `use_softmax`, probabilities) against classes or soft labels.

    A mean divides by the total `weight` of the samples. Without weights it divides by the number of samples
    that are not ignored or, as in Paddle, by that of all samples if `ignore_index` is negative.
    """
    return ops.cross_entropy(
        input, label, weight, ignore_index, reduction, soft_label, as_axis(axis), use_softmax, label_smoothing
    )


def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    """Each sample's cross-entropy, with size 1 on `axis`; with `return_softmax`, also the probabilities."""
    softmax, loss = ops.cross_entropy_with_softmax(
        logits, label, soft_label, True, numeric_stable_mode, ignore_index, as_axis(axis)
    )
    return (loss, softmax) if return_softmax else loss


def nll_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the log-probability of the labelled class, with the classes on axis 1."""
    return ops.nll_loss(input, label, weight, ignore_index, reduction)[0]


def mse_loss(input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None) -> Tensor:
    """The squared error."""
    return ops.mse_loss(input, label, reduction)


def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    """The squared error of each element."""
    return ops.mse_loss(input, label, "none")


def l1_loss(input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None) -> Tensor:
    """The absolute error."""
    return ops.l1_loss(input, label, reduction)


def smooth_l1_loss(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    is_huber: bool = True,
    name: str | None = None,
) -> Tensor:
    """Quadratic in errors up to `delta`, and linear beyond: with slope `delta` if `is_huber`, else 1."""
    if delta == 0 and not is_huber:
        return ops.l1_loss(input, label, reduction)
    loss, _ = ops.huber_loss(input, label, delta)
    return ops.reduced(loss if is_huber else loss / delta, reduction)


def binary_cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Cross-entropy of independent probabilities. A logarithm counts as no less than -100."""
    loss = ops.bce_loss(input, label)
    return ops.reduced(loss if weight is None else loss * weight, reduction)


def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(logit)`, accurately. `pos_weight` scales the positive term."""
    loss = ops.sigmoid_cross_entropy_with_logits(logit, label, pos_weight, False, -100)
    return ops.reduced(loss if weight is None else loss * weight, reduction)


def kl_div(
    input: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False, name: str | None = None
) -> Tensor:
    """Kullback-Leibler divergence of log-probabilities from `label`. "batchmean" is the mean over samples."""
    return ops.kldiv_loss(input, label, reduction, log_target)
