"""Classification losses: cross-entropies, negative log-likelihood, KL divergence and label smoothing.

Class labels are compared with an iota rather than gathered, so that they fuse. As in Paddle, the labels of
cross-entropies and divergences get no gradient. Programs that let two networks teach each other rely on that,
and do not detach them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from paddlewheel.ir.dims import Extent, differ, if_negative, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import checked_index
from paddlewheel.ops.loss.common import REDUCTIONS, Pair, in_common_float, like_input, reduce_loss
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.reduction import reduce_sum, sum
from paddlewheel.ops.math.transcendental import exp, log, log1p, sigmoid
from paddlewheel.ops.nn.activation import log_softmax, logsigmoid, softmax
from paddlewheel.ops.normalization.affine import reshape_parameter
from paddlewheel.ops.rules import FLOAT_TRAITS, REAL, require_choice, require_kind, with_size, wrap_axis
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

_LEAST_LOG = -100
"""Binary cross-entropy takes this for the logarithm of 0."""


def _times_log(weight: Tensor, logarithm: Tensor) -> Tensor:
    """`weight * logarithm`, with `0 * log(0) = 0`."""
    return weight * where((weight == 0) & (logarithm == -np.inf), 0, logarithm)


def _class_axis(input: Tensor, axis: int) -> int:
    if not input.ndim:
        raise InvalidArgument("the input is 0-D, but needs an axis of classes")
    return wrap_axis(axis, input.ndim)


def class_column(label: Tensor, input: Tensor, axis: int) -> Tensor:
    """Class labels with size 1 on the axis of classes, which they may have lacked."""
    column, flat = with_size(input.dims, axis, 1), (*input.dims[:axis], *input.dims[axis + 1 :])
    if shapes_differ(label.dims, column) and shapes_differ(label.dims, flat):
        raise InvalidArgument(
            f"`label` has shape {list(label.dims)}, but class labels for input shape {list(input.dims)} "
            f"need shape {list(flat)} or {list(column)}"
        )
    require_kind(label, REAL, "label")
    return reshape_to(as_type(label, DType.INT64), column)


def _label_masks(label: Tensor, input: Tensor, axis: int, ignore_index: Extent) -> Pair:
    """A mask of where `input` holds the labelled class, and a mask of the samples that are not ignored."""
    label = class_column(label, input, axis)
    is_counted = label != ignore_index
    checked = checked_index(where(is_counted, label, 0), input.dims[axis])
    return (positions(input.dims, axis) == checked) & is_counted, is_counted


def class_weights(weight: Tensor, input: Tensor, axis: int) -> Tensor:
    """One weight for each class, shaped to broadcast against `input`."""
    classes = input.dims[axis]
    if differ(product(weight.dims), classes):
        raise InvalidArgument(f"`weight` has shape {list(weight.dims)}, but the input has {classes} classes")
    return reshape_to(as_type(weight, input.dtype), with_size((1,) * input.ndim, axis, classes))


def _at_label(x: Tensor, chosen: Tensor, axis: int) -> Tensor:
    return reduce_sum(where(chosen, x, 0), (axis,))


@composite(internal=True, **FLOAT_TRAITS)
def soft_cross_entropy(logits: Tensor, label: Tensor, axis: int) -> Tensor:
    return 0 - reduce_sum(_times_log(label, log_softmax(logits, axis)), (axis,))


@soft_cross_entropy.gradient
def _(g: Tensor, out: Tensor, logits: Tensor, label: Tensor, axis: int) -> Tensor:
    """`g * (softmax(logits) - label)`. As in Paddle, it assumes that the labels sum to 1."""
    return g * (softmax(logits, axis) - label)


@composite(**FLOAT_TRAITS)
def cross_entropy_with_softmax(
    input: Tensor,
    label: Tensor,
    soft_label: bool = False,
    use_softmax: bool = True,
    numeric_stable_mode: bool = True,
    ignore_index: int = -100,
    axis: int = -1,
) -> Pair:
    """The probabilities, without a gradient, and the loss with size 1 on `axis`.

    It is numerically stable, whatever `numeric_stable_mode` says.
    """
    axis = _class_axis(input, axis)
    target = (
        detach(like_input(label, input)) if soft_label else _label_masks(label, input, axis, ignore_index)[0]
    )
    if use_softmax and soft_label:
        return detach(softmax(input, axis)), soft_cross_entropy(input, target, axis)
    if use_softmax:
        logarithms = log_softmax(input, axis)
    else:  # a class that is neither wanted nor predicted must not put 0 / 0 in the gradient
        logarithms = log(where((target == 0) & (input <= 0), 1, input))
    terms = _times_log(target, logarithms) if soft_label else where(target, logarithms, 0)
    return detach(exp(logarithms) if use_softmax else input), 0 - reduce_sum(terms, (axis,))


@composite(internal=True, inline=True, **FLOAT_TRAITS)
def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    soft_label: bool,
    axis: int,
    use_softmax: bool,
    label_smoothing: float,
) -> Tensor:
    if not 0 <= label_smoothing <= 1:
        raise InvalidArgument(f"`label_smoothing` is {label_smoothing}, but must be between 0 and 1")
    axis = _class_axis(input, axis)
    classes: Extent = input.dims[axis]
    if label_smoothing:  # it takes either kind of label, whatever `soft_label` says
        soft_label = label.ndim == input.ndim and (label.dims[axis] != 1 or (soft_label and classes == 1))
    elif soft_label and ignore_index != -100:
        raise InvalidArgument(f"`ignore_index` is {ignore_index}, but soft labels have no index to ignore")
    counts: Any = 1
    weights = None
    if soft_label:
        target = like_input(label, input)
    else:
        if label_smoothing and ignore_index >= 0:  # Paddle smooths an ignored class like any other
            ignored: Any = if_negative(ignore_index - classes, -100, ignore_index)
        else:
            ignored = ignore_index
        chosen, counted = _label_masks(label, input, axis, ignored)
        target, counts = as_type(chosen, input.dtype), as_type(counted, input.dtype)
        # Paddle programs rely on this: with a negative `ignore_index`, the mean is over all samples.
        weights = counts if ignore_index >= 0 else None
    if label_smoothing:
        target = target * (1 - label_smoothing) + label_smoothing * counts / classes
    is_soft = soft_label or label_smoothing > 0
    given = target if is_soft else class_column(label, input, axis)
    _, loss = cross_entropy_with_softmax(input, given, is_soft, use_softmax, True, ignore_index, axis)
    if label_smoothing and not soft_label:
        loss = where(counted, loss, 0)  # a label of zeros alone would still have a gradient
    if weight is not None:
        loss, weight = in_common_float(loss, weight)
        weights = reduce_sum(target * class_weights(weight, as_type(input, loss.dtype), axis), (axis,))
        loss = loss * weights
    if label_smoothing and ignore_index >= 0 and reduction == "mean":
        loss = loss / classes  # Paddle counts the elements of the smoothed labels, not the samples
    if reduction == "none" and not is_soft:
        return reshape_to(loss, label.dims)
    return reduce_loss(loss, reduction, weights)


@composite(**FLOAT_TRAITS)
def nll_loss(
    input: Tensor, label: Tensor, weight: Tensor | None, ignore_index: int = -100, reduction: str = "mean"
) -> Pair:
    """The loss, and the total weight of the samples that count."""
    if input.ndim < 2:
        raise InvalidArgument(
            f"`input` has shape {list(input.dims)}, but needs a batch axis and a class axis"
        )
    chosen, is_counted = _label_masks(label, input, 1, ignore_index)
    weights = (
        as_type(is_counted, input.dtype)
        if weight is None
        else _at_label(class_weights(weight, input, 1), chosen, 1)
    )
    loss = reshape_to((0 - _at_label(input, chosen, 1)) * weights, (input.dims[0], *input.dims[2:]))
    return reduce_loss(loss, reduction, weights), detach(sum(weights))


@primitive(internal=True, widens=True, gradient_rule=lambda g, out, x: g)
def checked_probability(x: Tensor) -> TensorType:
    """A copy of `x`, or an error if an element lies outside [0, 1]."""
    return x.tensor_type


@checked_probability.kernel
def _(x: Array) -> Array:
    outside = x[(x < 0) | (x > 1)]
    if outside.size:
        raise InvalidArgument(f"the input holds {outside[0]}, but a probability must be between 0 and 1")
    return x.copy("K")


@composite(**FLOAT_TRAITS)
def bce_loss(input: Tensor, label: Tensor) -> Tensor:
    """`-label * log(input) - (1 - label) * log(1 - input)`."""
    label = like_input(label, input)
    probability = checked_probability(input)
    yes, no = maximum(log(probability), _LEAST_LOG), maximum(log1p(-probability), _LEAST_LOG)
    return (label - 1) * no - label * yes


@bce_loss.gradient
def _(g: Tensor, out: Tensor, input: Tensor, label: Tensor) -> Tensor:
    """The divisor is bounded, so that training can recover from a prediction that is certain and wrong."""
    return g * (input - label) / maximum(input * (1 - input), 1e-12)


@composite(**FLOAT_TRAITS)
def log_loss(input: Tensor, label: Tensor, epsilon: float) -> Tensor:
    label = detach(like_input(label, input))
    return (label - 1) * log(1 - input + epsilon) - label * log(input + epsilon)


@composite(**FLOAT_TRAITS)
def sigmoid_cross_entropy_with_logits(
    x: Tensor,
    label: Tensor,
    pos_weight: Tensor | None = None,
    normalize: bool = False,
    ignore_index: int = -100,
) -> Tensor:
    label = detach(like_input(label, x))
    positive = label if pos_weight is None else label * as_type(pos_weight, x.dtype)
    is_counted = label != ignore_index
    loss = where(
        is_counted, 0 - _times_log(positive, logsigmoid(x)) - _times_log(1 - label, logsigmoid(-x)), 0
    )
    return loss / maximum(sum(is_counted), 1) if normalize else loss


@composite(**FLOAT_TRAITS)
def kldiv_loss(x: Tensor, label: Tensor, reduction: str = "mean", log_target: bool = False) -> Tensor:
    """`label * (log(label) - x)`, for log-probabilities `x`. With `log_target`, the labels are such too."""
    require_choice(reduction, (*REDUCTIONS, "batchmean"), "reduction")
    label = detach(like_input(label, x))
    absent = label == -np.inf if log_target else label <= 0
    logarithm = where(absent, 0, label) if log_target else log(where(absent, 1, label))
    loss = where(absent, 0, (exp(label) if log_target else label) * where(absent, 0, logarithm - x))
    return sum(loss) / product(x.dims[:1]) if reduction == "batchmean" else reduce_loss(loss, reduction)


@composite(internal=True, inline=True, **FLOAT_TRAITS)
def sigmoid_focal_loss(
    logit: Tensor, label: Tensor, normalizer: Tensor | None, alpha: float, gamma: float, reduction: str
) -> Tensor:
    """`alpha_t * (1 - p_t)**gamma` times the cross-entropy, where `p_t` is the label's probability."""
    label = like_input(label, logit)
    missed = label * sigmoid(-logit) + (1 - label) * sigmoid(logit)
    # A power below 1 has an infinite slope at 0.
    focus = where(missed > 0, where(missed > 0, missed, 1) ** gamma, 0) if gamma else 1
    balance = alpha * label + (1 - alpha) * (1 - label)
    loss = balance * focus * sigmoid_cross_entropy_with_logits(logit, label)
    if normalizer is not None:
        if differ(product(normalizer.dims), 1):
            raise InvalidArgument(f"`normalizer` has shape {list(normalizer.dims)}, but must be one number")
        loss = loss / reshape_to(as_type(normalizer, logit.dtype), ())
    return reduce_loss(loss, reduction)


@composite(**FLOAT_TRAITS)
def label_smooth(label: Tensor, prior_dist: Tensor | None, epsilon: float = 0.0) -> Tensor:
    """`(1 - epsilon) * label + epsilon * prior_dist`. The default prior is uniform."""
    if not 0 <= epsilon <= 1:
        raise InvalidArgument(f"`epsilon` is {epsilon}, but must be between 0 and 1")
    classes = label.dims[-1:]
    prior = reshape_parameter(prior_dist, classes, label.dtype, "prior_dist")
    share = full((), epsilon, label.dtype) / product(classes) if prior is None else epsilon * prior
    return (1 - epsilon) * label + share
