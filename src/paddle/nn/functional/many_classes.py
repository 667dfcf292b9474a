"""Losses for very many classes, as in language models and face recognition."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from paddle._arguments import require_tensor, require_tensors
from paddlewheel.ir.dims import below, product, shapes_differ
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, index_list
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.loss import large_classification as ops
from paddlewheel.ops.loss.classification import nll_loss
from paddlewheel.ops.loss.common import reduce_loss
from paddlewheel.ops.math.reduction import mean
from paddlewheel.ops.nn.activation import log_softmax
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["adaptive_log_softmax_with_loss", "class_center_sample", "hsigmoid_loss", "margin_cross_entropy"]


def hsigmoid_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    weight: Tensor,
    bias: Tensor | None = None,
    path_table: Tensor | None = None,
    path_code: Tensor | None = None,
    is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The loss of the binary decisions on the way to each class in a tree, as a column.

    The tree is complete, unless `path_table` lists each sample's nodes (up to a negative one) and
    `path_code` the turns. `is_sparse` is a hint: gradients are dense.
    """
    return ops.hsigmoid_loss(input, label, weight, bias, path_table, path_code, num_classes, is_sparse)


def _require_one_process(group: Any, caller: str) -> None:
    if group is None or group is False:
        return
    if not hasattr(group, "nranks"):
        raise InvalidArgument(f"`group` must be None, False or a process group, but got {group!r}", caller)
    if group.nranks != 1:
        raise Unimplemented(f"the classes cannot be spread over {group.nranks} processes", caller)


def margin_cross_entropy(
    logits: Tensor,
    label: Tensor,
    margin1: float = 1.0,
    margin2: float = 0.5,
    margin3: float = 0.0,
    scale: float = 64.0,
    group: Any = None,
    return_softmax: bool = False,
    reduction: str | None = "mean",
) -> Any:
    """Cross-entropy of scaled cosines; the labelled one is `cos(margin1 * angle + margin2) - margin3`.

    The defaults give ArcFace (Deng et al., 2019). With `return_softmax`, the probabilities follow the loss.
    """
    _require_one_process(group, "margin_cross_entropy")
    numbers = float(margin1), float(margin2), float(margin3), float(scale)
    softmax, loss = ops.margin_cross_entropy(logits, label, return_softmax, 0, 0, 1, *numbers)
    loss = reduce_loss(loss, reduction or "none")
    return (loss, softmax) if return_softmax else loss


@on_operands_device
def class_center_sample(
    label: Tensor, num_classes: int, num_samples: int, group: Any = None
) -> tuple[Tensor, Tensor]:
    """Sample the labelled classes, and random others until there are `num_samples` (An et al., 2020).

    Returns each label's index in the sample, and the sample.
    """
    require_tensor("class_center_sample", label, "label")
    _require_one_process(group, "class_center_sample")
    return ops.class_center_sample(label, num_classes, num_samples)


def head_log_probs(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """The log-probabilities of an adaptive softmax's frequent classes, and then of its clusters."""
    logits = matmul(input, weight)
    return log_softmax(logits if bias is None else logits + bias)


def tail_log_probs(input: Tensor, weights: Sequence[Tensor]) -> Tensor:
    """The log-probabilities of a cluster's classes, given the cluster."""
    return log_softmax(matmul(matmul(input, weights[0]), weights[1]))


def _log_prob_of(log_probs: Tensor, label: Tensor) -> Tensor:
    return 0 - nll_loss(log_probs, label, None, -100, "none")[0]


def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: Sequence[Sequence[Tensor]],
    cutoffs: Sequence[int],
    head_bias: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Each label's log-probability under an adaptive softmax (Grave et al., 2017), and minus their mean.

    `cutoffs` are the ends of the head and of each cluster. A cluster is computed only for its own samples.
    """
    caller = "adaptive_log_softmax_with_loss"
    require_tensors(caller, input=input, label=label, head_weight=head_weight)
    if input.ndim not in (1, 2) or shapes_differ(label.dims, input.dims[:-1]):
        raise InvalidArgument(
            f"needs one label for each row, but got shapes {list(input.dims)} and {list(label.dims)}", caller
        )
    clusters = list(pairwise(cutoffs))
    if len(tail_weights) < len(clusters) or below(head_weight.dims[-1], cutoffs[0] + len(clusters)):
        raise InvalidArgument(f"the weights are too few for the cutoffs {list(cutoffs)}", caller)
    rows = reshape_to(input, (product(input.dims[:-1]), input.dims[-1]))
    classes = reshape_to(as_index(label, "label"), rows.dims[:1])
    is_valid = (classes >= 0) & (classes < cutoffs[-1])
    in_head = classes = checked(classes, is_valid, f"each label must be in [0, {cutoffs[-1]})")
    for number, (start, _) in enumerate(clusters):
        in_head = where(classes >= start, cutoffs[0] + number, in_head)
    output = _log_prob_of(head_log_probs(rows, head_weight, head_bias), in_head)
    for weights, (start, end) in zip(tail_weights, clusters):
        members = [index_list(nonzero((classes >= start) & (classes < end)))]
        within = _log_prob_of(
            tail_log_probs(take(rows, members, 0), weights), take(classes, members, 0) - start
        )
        output = put(output, members, within, 0, "add")
    return reshape_to(output, label.dims), 0 - mean(output)
