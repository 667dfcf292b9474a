"""Non-maximum suppression. Of boxes with equal scores, the first comes first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.rules import FLOAT, INTEGER, require_kind
from paddlewheel.ops.vision.boxes import check_box_counts, require_sizes
from paddlewheel.ops.vision.suppression import Rescoring, decayed_scores, suppress, surviving_scores, width_of
from paddlewheel.tensor.dispatch import primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor

Detections = tuple[Array, Array, Array]
"""The class, the box and the score of each."""


@primitive(widens=True)
def nms(x: Tensor, threshold: float = 1.0) -> TensorType:
    """The positions of the boxes that survive, where an earlier box suppresses a later one."""
    require_kind(x, FLOAT, "boxes")
    require_sizes(x, "boxes", "N", 4)
    return TensorType((UNKNOWN,), DType.INT64)


@nms.kernel
def _(x: Array, threshold: float, suppress: Callable[..., Array] = suppress) -> Array:
    return suppress(x, threshold, nan_suppresses=False)


def _detect(
    boxes: Array,
    scores: Array,
    rescoring: Rescoring,
    above: float,
    per_class: int,
    total: int,
    background: int,
) -> Detections:
    """One image's best detections, in order of score. Both arrays are by class, then by box.

    A box depends only on better ones, so the best few candidates settle the result if enough of them survive.
    """
    is_candidate = (scores > above) & (np.arange(len(scores)) != background)[:, None]
    candidates = scores[is_candidate]
    tried = 4 * total if total > 0 else candidates.size
    while True:
        least = np.partition(candidates, -tried)[-tried] if tried < candidates.size else -np.inf
        is_tried = is_candidate & (scores >= least)
        found = [(np.empty(0, np.intp), np.empty(0, np.intp), candidates[:0])]
        for label in np.flatnonzero(is_tried.any(1)):
            members = np.flatnonzero(is_tried[label])
            members = members[np.argsort(-scores[label, members], stable=True)][: _at_most(per_class)]
            new = rescoring.of_one_class(boxes[label, members], scores[label, members])
            found.append((np.full(members.size, label), members, new))
        labels, members, new = map(np.concatenate, zip(*found))
        settled = np.flatnonzero((new >= least) & (new > -np.inf))
        if settled.size >= total >= 0 or tried >= candidates.size:
            best = settled[np.argsort(-new[settled], stable=True)][: _at_most(total)]
            return labels[best], members[best], new[best]
        tried *= 4


def _at_most(count: int) -> int | None:
    return None if count < 0 else count


def _table(bboxes: Array, detections: Sequence[Detections]) -> tuple[Array, Array, Array]:
    """The three results, from each image's labels, positions among all of `bboxes`, and scores."""
    counts = np.array([len(labels) for labels, _, _ in detections], np.int32)
    labels, places, scores = map(np.concatenate, zip([np.empty(0, np.int32, like=bboxes)] * 3, *detections))
    rows = np.column_stack([labels, scores, bboxes.reshape(-1, bboxes.shape[2])[places]])
    return rows.astype(bboxes.dtype), places.astype(np.int32)[:, None], counts


def _detection_types(bboxes: Tensor, scores: Tensor, rois_num: Tensor | None) -> tuple[TensorType, ...]:
    require_kind(bboxes, FLOAT, "bboxes")
    require_kind(scores, FLOAT, "scores")
    width = width_of(bboxes)
    require_sizes(bboxes, "bboxes", "N", "M", width)
    if rois_num is None or scores.ndim == 3:
        images: Extent = bboxes.dims[0]
        require_sizes(scores, "scores", images, "C", bboxes.dims[1])
    else:
        require_sizes(scores, "scores", *bboxes.dims[:2])
        require_kind(rois_num, INTEGER, "rois_num")
        require_sizes(rois_num, "rois_num", "N")
        images = rois_num.dims[0]
    rows, places = TensorType((UNKNOWN, 2 + width), bboxes.dtype), TensorType((UNKNOWN, 1), DType.INT32)
    return rows, places, TensorType((images,), DType.INT32)


def _detect_in_batch(
    detect: Callable[..., Detections], bboxes: Array, scores: Array, *rules: Any
) -> list[Detections]:
    """`detect` for images whose classes share their boxes."""
    found = [
        detect(np.broadcast_to(boxes, (*each.shape, boxes.shape[1])), each, *rules)
        for boxes, each in zip(bboxes, scores)
    ]
    return [(labels, box + image * scores.shape[2], new) for image, (labels, box, new) in enumerate(found)]


@primitive_of_several(widens=True)
def multiclass_nms3(
    bboxes: Tensor,
    scores: Tensor,
    rois_num: Tensor | None,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> tuple[TensorType, ...]:
    """Rows of `(label, score, *box)` by image and class, their positions in `bboxes`, and each image's count.

    Boxes are `[N, M, 4]` with scores `[N, C, M]`, or `[M, C, 4]` with scores `[M, C]` and `rois_num`.
    In place of a box there may be a polygon of 4, 8, 12 or 16 corners.
    """
    return _detection_types(bboxes, scores, rois_num)


@multiclass_nms3.kernel
def _(
    bboxes: Array,
    scores: Array,
    rois_num: Array | None,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float,
    normalized: bool,
    nms_eta: float,
    background_label: int,
    detect: Callable[..., Detections] = _detect,
) -> tuple[Array, ...]:
    greedy = Rescoring(surviving_scores, (nms_threshold, not normalized, nms_eta, keep_top_k, True))
    rules = greedy, score_threshold, nms_top_k, keep_top_k, background_label
    detections = []
    if rois_num is None or scores.ndim == 3:
        for labels, places, new in _detect_in_batch(detect, bboxes, scores, *rules):
            order = np.argsort(labels, kind="stable")
            detections.append((labels[order], places[order], new[order]))
    else:
        counts = rois_num.tolist()
        check_box_counts(np.array(counts), len(scores))
        for start, count in zip(accumulate(counts, initial=0), counts):
            own = slice(start, start + count)
            labels, box, new = detect(bboxes[own].swapaxes(0, 1), scores[own].T, *rules)
            order = np.argsort(labels * count + box)
            detections.append((labels[order], ((start + box) * scores.shape[1] + labels)[order], new[order]))
    return _table(bboxes, detections)


@primitive_of_several(widens=True)
def matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    post_threshold: float = 0.0,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
) -> tuple[TensorType, ...]:
    """As `multiclass_nms3`, but an overlap lowers a score, and an image's rows are in order of score."""
    require_sizes(bboxes, "bboxes", "N", "M", 4)
    return _detection_types(bboxes, scores, None)


@matrix_nms.kernel
def _(
    bboxes: Array,
    scores: Array,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    post_threshold: float,
    use_gaussian: bool,
    gaussian_sigma: float,
    background_label: int,
    normalized: bool,
    detect: Callable[..., Detections] = _detect,
) -> tuple[Array, ...]:
    decay = Rescoring(decayed_scores, (post_threshold, use_gaussian, gaussian_sigma, not normalized))
    rules = decay, score_threshold, nms_top_k, keep_top_k, background_label
    return _table(bboxes, _detect_in_batch(detect, bboxes, scores, *rules))
