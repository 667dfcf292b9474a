"""Losses that ask for a margin between scores or between distances."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from paddle._arguments import require_tensors
from paddlewheel.ir.dims import differ, product
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import index_sample
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.linalg.vector_norms import vector_norm
from paddlewheel.ops.loss.classification import class_column, class_weights, cross_entropy
from paddlewheel.ops.loss.common import like_input, reduce_loss
from paddlewheel.ops.loss.large_classification import before_first_negative
from paddlewheel.ops.math.arithmetic import minimum, square
from paddlewheel.ops.math.reduction import mean, sum
from paddlewheel.ops.nn.activation import logsigmoid, relu
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = [
    "cosine_embedding_loss",
    "hinge_embedding_loss",
    "margin_ranking_loss",
    "multi_label_margin_loss",
    "multi_margin_loss",
    "npair_loss",
    "soft_margin_loss",
    "triplet_margin_loss",
    "triplet_margin_with_distance_loss",
]

Distance: TypeAlias = Callable[[Tensor, Tensor], Tensor]


def _by_sign(label: Tensor, similar: Tensor, dissimilar: Tensor) -> Tensor:
    """`similar` where the label is 1, `dissimilar` where it is -1, and 0 for any other label."""
    return where(label == 1, similar, where(label == -1, dissimilar, 0))


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    label: Tensor,
    margin: float = 0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`1 - cos` for pairs of rows labelled 1, and `max(0, cos - margin)` for those labelled -1."""
    require_tensors("cosine_embedding_loss", input1=input1, input2=input2, label=label)
    if input1.ndim not in (1, 2) or input2.ndim != input1.ndim or label.ndim != 1:
        raise InvalidArgument(
            f"needs two vectors or two matrices, and a vector of labels, but got shapes {list(input1.dims)}, "
            f"{list(input2.dims)} and {list(label.dims)}",
            "cosine_embedding_loss",
        )
    require_kind(input1, FLOAT, "input1")
    require_kind(input2, FLOAT, "input2")
    lengths = vector_norm(input1, 2, (-1,), False) * vector_norm(input2, 2, (-1,), False)
    cosine = sum(input1 * input2, (-1,)) / where(lengths == 0, 1, lengths)
    return reduce_loss(_by_sign(label, 1 - cosine, relu(cosine - margin)), reduction)


def hinge_embedding_loss(
    input: Tensor, label: Tensor, margin: float = 1.0, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The distance `input` where the label is 1, and `max(0, margin - input)` where it is -1."""
    return reduce_loss(_by_sign(label, input, relu(margin - input)), reduction)


def margin_ranking_loss(
    input: Tensor,
    other: Tensor,
    label: Tensor,
    margin: float = 0.0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`max(0, margin - label * (input - other))`."""
    return reduce_loss(relu((other - input) * label + margin), reduction)


def soft_margin_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """`log(1 + exp(-label * input))`, for labels of 1 and -1."""
    require_tensors("soft_margin_loss", input=input, label=label)
    return reduce_loss(0 - logsigmoid(like_input(label, input) * input), reduction)


def multi_margin_loss(
    input: Tensor,
    label: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`max(0, margin - input[label] + input[j]) ** p` for the other classes `j`, over the number of classes.

    A sample is scaled by the `weight` of its label.
    """
    require_tensors("multi_margin_loss", input=input, label=label)
    require_rank(input, 2, "input")
    label = class_column(label, input, 1)
    excess = relu(margin - index_sample(input, label) + input) ** p
    if weight is not None:
        excess = excess * take(reshape_to(class_weights(weight, input, 1), input.dims[1:]), [label], 0)
    with on_device_of(input):
        return reduce_loss(mean(where(iota(input.dims[1]) == label, 0, excess), (1,)), reduction)


@on_operands_device
def multi_label_margin_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """`max(0, 1 - input[i] + input[j])` for labelled classes `i` and others `j`, over the number of classes.

    Each row of `label` lists classes, up to its first -1.
    """
    require_tensors("multi_label_margin_loss", input=input, label=label)
    require_rank(input, 2, "input")
    label = like_input(label, as_type(input, as_index(label, "label").dtype))
    label = checked(label, label >= -1, "a label must be a class or -1")
    is_listed = before_first_negative(label)
    classes = checked_index(where(is_listed, label, 0), input.dims[1])
    indices = [positions(input.dims, 0), classes]
    mentions = put(full(input.dims, 0, label.dtype), indices, as_type(is_listed, label.dtype), 0, "add")
    excess = relu(1 - unsqueeze(take(input, indices, 0), (2,)) + unsqueeze(input, (1,)))
    counts = unsqueeze(is_listed, (2,)) & unsqueeze(mentions == 0, (1,))
    return reduce_loss(mean(sum(where(counts, excess, 0), (1,)), (1,)), reduction)


def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`triplet_margin_with_distance_loss` with the `p`-norm of `x - y + epsilon` along the last axis."""
    distance = _norm_of_difference(p, epsilon)
    return triplet_margin_with_distance_loss(input, positive, negative, distance, margin, swap, reduction)


def _norm_of_difference(p: float, epsilon: float) -> Distance:
    return lambda x, y: vector_norm(x - y + epsilon, p, (-1,), False)


def triplet_margin_with_distance_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance_function: Distance | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`max(0, d(input, positive) - d(input, negative) + margin)`, by default with Euclidean distances.

    With `swap`, the negative's distance is to whichever of the other two is nearer.
    """
    require_tensors("triplet_margin_loss", input=input, positive=positive, negative=negative)
    if margin < 0:
        raise InvalidArgument(f"`margin` is {margin}, but must not be negative", "triplet_margin_loss")
    positive, negative = like_input(positive, input, "positive"), like_input(negative, input, "negative")
    distance = distance_function or _norm_of_difference(2, 1e-6)
    near, far = distance(input, positive), distance(input, negative)
    if swap:
        far = minimum(far, distance(positive, negative))
    excess = checked(near - far + margin, ~(minimum(near, far) < 0), "a distance must not be negative")
    return reduce_loss(relu(excess), reduction)


def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float = 0.002) -> Tensor:
    """Cross-entropy of the products of all anchors and positives against equal labels (Sohn, 2016).

    A quarter of `l2_reg` times the mean squared lengths of both is added.
    """
    require_tensors("npair_loss", anchor=anchor, positive=positive, labels=labels)
    require_rank(anchor, 2, "anchor")
    positive, count = like_input(positive, anchor, "positive"), anchor.dims[0]
    if differ(product(labels.dims), count):
        raise InvalidArgument(f"needs {count} labels, but got shape {list(labels.dims)}", "npair_loss")
    matches = as_type(reshape_to(labels, (count, 1)) == reshape_to(labels, (count,)), anchor.dtype)
    target = matches / sum(matches, (1,), None, True)
    similarity = matmul(anchor, positive, False, True)
    entropy = cross_entropy(similarity, target, None, -100, "mean", True, 1, True, 0.0)
    return entropy + 0.25 * l2_reg * mean(sum(square(anchor) + square(positive), (1,)))
