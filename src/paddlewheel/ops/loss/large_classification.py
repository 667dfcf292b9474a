"""Losses for very many classes, as in language models and face recognition."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, larger, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.loss.classification import class_column, cross_entropy_with_softmax
from paddlewheel.ops.loss.common import Pair
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import abs, clip
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.transcendental import acos, cos
from paddlewheel.ops.nn.activation import logsigmoid
from paddlewheel.ops.random.generation import key_from, random_unit
from paddlewheel.ops.rules import FLOAT_TRAITS, require_rank
from paddlewheel.ops.search.sorting import topk
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor, item_of


def before_first_negative(indices: Tensor) -> Tensor:
    """Which entries of each row come before its first negative one."""
    return cumsum(as_type(indices < 0, DType.INT64), 1) == 0


def _complete_tree(label: Tensor, num_classes: int) -> Pair:
    """The path (inner nodes) and the binary code of each class. Classes are the leaves of a binary heap."""
    if num_classes < 2:
        raise InvalidArgument(f"`num_classes` is {num_classes}, but must be at least 2")
    ancestors = (checked_index(label, num_classes) + num_classes) >> iota((num_classes - 1).bit_length())
    return ancestors // 2 - 1, ancestors % 2


@composite(inline=True, **FLOAT_TRAITS)
def hsigmoid_loss(
    x: Tensor,
    label: Tensor,
    w: Tensor,
    bias: Tensor | None,
    path: Tensor | None,
    code: Tensor | None,
    num_classes: int,
    is_sparse: bool,
) -> Tensor:
    """Hierarchical sigmoid: the sum of the binary cross-entropies at the nodes on a class's path.

    The gradients are dense, whatever `is_sparse` says.
    """
    if x.ndim != 2 or w.ndim != 2 or differ(x.dims[1], w.dims[1]):
        raise InvalidArgument(
            f"`input` and `weight` need rows of one length, but have shapes {list(x.dims)} and {list(w.dims)}"
        )
    if path is None and code is None:
        path, code = _complete_tree(class_column(label, x, 1), num_classes)
    if path is None or code is None or shapes_differ(path.dims, code.dims):
        raise InvalidArgument("`path_table` and `path_code` must be given together, with one shape")
    if path.ndim != 2 or differ(path.dims[0], x.dims[0]):
        raise InvalidArgument(
            f"`path_table` has shape {list(path.dims)}, but must have shape [{x.dims[0]}, n]"
        )
    on_path = before_first_negative(as_index(path, "path_table"))
    nodes = where(on_path, path, 0)
    logits = reduction.sum(
        take(as_type(w, x.dtype), [nodes], 0) * reshape_to(x, (x.dims[0], 1, x.dims[1])), (2,)
    )
    if bias is not None:
        logits = logits + take(reshape_to(as_type(bias, x.dtype), (product(bias.dims),)), [nodes], 0)
    # As in Paddle, each place past the end of a path adds the constant log 2.
    signed = where(on_path, where(code != 0, logits, -logits), 0)
    return 0 - reduction.sum(logsigmoid(signed), (1,), None, True)


@composite(inline=True, **FLOAT_TRAITS)
def margin_cross_entropy(
    logits: Tensor,
    label: Tensor,
    return_softmax: bool = False,
    ring_id: int = 0,
    rank: int = 0,
    nranks: int = 1,
    margin1: float = 1.0,
    margin2: float = 0.5,
    margin3: float = 0.0,
    scale: float = 64.0,
) -> Pair:
    """ArcFace: cross-entropy with `cos(margin1 * angle + margin2) - margin3` as the target's logit.

    It gives the probabilities, whatever `return_softmax` says, and a column of losses.
    """
    if (rank, nranks) != (0, 1):
        raise InvalidArgument(f"the classes must all be in one process, but this is {rank} of {nranks}")
    require_rank(logits, 2, "logits")
    label = checked_index(class_column(label, logits, 1), logits.dims[1])
    is_target = iota(logits.dims[1]) == label
    cosine = reduction.sum(where(is_target, logits, 0), (1,), None, True)
    if (margin1, margin2) != (1, 0):
        # Rounding takes a cosine past 1, where there is no angle, and at 1 the slope is infinite.
        is_inside = abs(cosine) < 1
        angle = where(is_inside, acos(where(is_inside, cosine, 0)), detach(acos(clip(cosine, -1, 1))))
        cosine = cos(margin1 * angle + margin2)
    return cross_entropy_with_softmax(where(is_target, cosine - margin3, logits) * scale, label)


def class_center_sample(label: Tensor, num_classes: int, num_samples: int) -> Pair:
    """Each label's index among the sampled classes, and those classes.

    They are all the labelled ones in order, then random others up to `num_samples`.
    """
    require_rank(label, 1, "label")
    if not 0 < num_samples <= num_classes:
        raise InvalidArgument(f"`num_samples` is {num_samples}, but must be from 1 to {num_classes}")
    classes = checked_index(as_index(label, "label"), num_classes)
    is_labelled = put(full((num_classes,), 0, DType.INT64), [classes], full((), 1, DType.INT64), 0, "assign")
    chance = random_unit(key_from(), (num_classes,), DType.FLOAT64)
    priority = where(is_labelled != 0, as_type(iota(num_classes), DType.FLOAT64), num_classes + chance)
    _, sampled = topk(priority, larger(item_of(reduction.sum(is_labelled)), num_samples), 0, False)
    return as_type(take(cumsum(is_labelled) - 1, [classes], 0), label.dtype), as_type(sampled, label.dtype)
