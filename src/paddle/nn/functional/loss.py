"""Loss functions. `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

import math
from typing import Any

from paddle._arguments import as_axis, require_tensors
from paddle._keywords import also_named
from paddlewheel.ir.dims import broadcast, shapes_differ
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.elementwise import as_tensors, where
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.loss import classification, common, reduced, regression
from paddlewheel.ops.math.arithmetic import clip, square
from paddlewheel.ops.math.reduction import mean, sum
from paddlewheel.ops.math.transcendental import exp, log
from paddlewheel.ops.nn.activation import logsigmoid
from paddlewheel.ops.nn.embeddings import one_hot
from paddlewheel.ops.shape.manipulation import squeeze, unsqueeze
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "dice_loss",
    "gaussian_nll_loss",
    "kl_div",
    "l1_loss",
    "log_loss",
    "mse_loss",
    "multi_label_soft_margin_loss",
    "nll_loss",
    "poisson_nll_loss",
    "sigmoid_focal_loss",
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
    return classification.cross_entropy(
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
    softmax, loss = classification.cross_entropy_with_softmax(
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
    return classification.nll_loss(input, label, weight, ignore_index, reduction)[0]


def mse_loss(input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None) -> Tensor:
    """The squared error."""
    return regression.mse_loss(input, label, reduction)


def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    """The squared error of each element."""
    return regression.mse_loss(input, label, "none")


def l1_loss(input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None) -> Tensor:
    """The absolute error."""
    return regression.l1_loss(input, label, reduction)


def smooth_l1_loss(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    is_huber: bool = True,
    name: str | None = None,
) -> Tensor:
    """Quadratic in errors up to `delta`, and linear beyond: with slope `delta` if `is_huber`, else 1."""
    return reduced.smooth_l1_loss(input, label, reduction, delta, is_huber)


def binary_cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Cross-entropy of independent probabilities. A logarithm counts as no less than -100."""
    loss = classification.bce_loss(input, label)
    return common.reduce_loss(loss if weight is None else loss * weight, reduction)


def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(logit)`, accurately. `pos_weight` scales the positive term."""
    if weight is not None:
        _, weight = as_tensors(logit, weight)
    return reduced.binary_cross_entropy_with_logits(logit, label, weight, reduction, pos_weight)


def kl_div(
    input: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False, name: str | None = None
) -> Tensor:
    """Kullback-Leibler divergence of log-probabilities from `label`. "batchmean" is the mean over samples."""
    input, label = common.in_common_float(input, label)
    return classification.kldiv_loss(input, label, reduction, log_target)


def log_loss(input: Tensor, label: Tensor, epsilon: float = 1e-4, name: str | None = None) -> Tensor:
    """Each element's binary cross-entropy, with `epsilon` added to the probabilities."""
    return classification.log_loss(input, label, float(epsilon))


def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
    name: str | None = None,
) -> Tensor:
    """Binary cross-entropy times `(1 - p) ** gamma`, where `p` is the probability of the right answer.

    Positives weigh `alpha` and negatives `1 - alpha` (Lin et al., 2017).
    """
    return classification.sigmoid_focal_loss(logit, label, normalizer, float(alpha), float(gamma), reduction)


def multi_label_soft_margin_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`binary_cross_entropy_with_logits`, averaged over the last axis."""
    require_tensors("multi_label_soft_margin_loss", input=input, label=label)
    input, label = common.in_common_float(input, label)
    label = common.like_input(label, input)
    loss = (label - 1) * logsigmoid(-input) - label * logsigmoid(input)
    return common.reduce_loss(mean(loss if weight is None else loss * weight, (-1,)), reduction)


def dice_loss(input: Tensor, label: Tensor, epsilon: float = 1e-5, name: str | None = None) -> Tensor:
    """One minus the overlap of probabilities and labelled classes, averaged over the samples."""
    require_tensors("dice_loss", input=input, label=label)
    if input.ndim < 2:
        raise InvalidArgument(f"`input` has shape {list(input.dims)}, but needs 2 axes or more", "dice_loss")
    classes = squeeze(classification.class_column(as_index(label, "label"), input, input.ndim - 1), (-1,))
    target, axes = as_type(one_hot(classes, input.dims[-1]), input.dtype), tuple(range(1, input.ndim))
    return mean(1 - 2 * sum(input * target, axes) / (sum(input + target, axes) + epsilon))


def gaussian_nll_loss(
    input: Tensor,
    label: Tensor,
    variance: Tensor,
    full: bool = False,
    epsilon: float = 1e-6,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the log-density of `label` around `input`; the constant term counts only if `full`.

    `variance` may lack the last axis. It counts as at least `epsilon` and, as in Paddle, gets no gradient.
    """
    require_tensors("gaussian_nll_loss", input=input, label=label, variance=variance)
    if variance.ndim == input.ndim - 1:
        variance = unsqueeze(variance, (-1,))
    if variance.ndim != input.ndim or shapes_differ(broadcast(variance.dims, input.dims), input.dims):
        raise InvalidArgument(
            f"`variance` of shape {list(variance.dims)} does not fit input shape {list(input.dims)}",
            "gaussian_nll_loss",
        )
    variance = checked(variance, ~(variance < 0), "`variance` must not be negative")
    variance = detach(clip(variance, epsilon, None))
    loss = 0.5 * (log(variance) + square(input - label) / variance)
    return common.reduce_loss(loss + 0.5 * math.log(2 * math.pi) if full else loss, reduction)


def poisson_nll_loss(
    input: Tensor,
    label: Tensor,
    log_input: bool = True,
    full: bool = False,
    epsilon: float = 1e-8,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the log-probability of counts, given their rates or the logarithms of those.

    With `full`, Stirling's approximation of `log(label!)` is added.
    """
    require_tensors("poisson_nll_loss", input=input, label=label)
    if epsilon <= 0:
        raise InvalidArgument(f"`epsilon` is {epsilon}, but must be positive", "poisson_nll_loss")
    input, label = common.in_common_float(input, label)
    label = common.like_input(label, input)
    loss = exp(input) - label * input if log_input else input - label * log(input + epsilon)
    if full:
        count = where(label > 1, label, 1)
        loss = loss + where(label > 1, count * log(count) - count + 0.5 * log(2 * math.pi * count), 0)
    return common.reduce_loss(loss, reduction)
