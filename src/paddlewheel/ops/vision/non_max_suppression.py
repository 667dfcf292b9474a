"""Non-maximum suppression. Of boxes with equal scores, the first comes first."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.rules import FLOAT, INTEGER, require_kind
from paddlewheel.ops.vision.boxes import owners_from_counts, require_sizes
from paddlewheel.ops.vision.polygons import polygon_iou
from paddlewheel.tensor.dispatch import primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor

_BLOCK = 128
"""How many boxes are compared with others at a time, which keeps memory linear."""
_POLYGON_WIDTHS = 8, 16, 24, 32

Rescore = Callable[[Array, Array], Array]
"""From the boxes of one class and their falling scores to scores that are no higher; -inf drops a box."""


def areas(boxes: Array, pixel: bool) -> Array:
    """With `pixel`, a box includes its last row and column. One that is inside out has no area."""
    sides = boxes[:, 2:] - boxes[:, :2]
    return np.where((sides < 0).any(1), 0, (sides + pixel).prod(1))


def _pairwise_iou(first: Array, second: Array, pixel: bool) -> Array:
    """Intersection over union of every pair. It is NaN where two boxes without area touch."""
    if first.shape[1] > 4:
        return polygon_iou(first, second)
    a, b = first.T[:, :, None], np.ascontiguousarray(second.T)
    width, height = (np.minimum(a[i + 2], b[i + 2]) - np.maximum(a[i], b[i]) for i in (0, 1))
    common = (width + pixel) * (height + pixel)
    ratios = common / (areas(first, pixel)[:, None] + areas(second, pixel) - common)
    return np.where((width < 0) | (height < 0), 0, ratios)


def suppress(
    boxes: Array,
    threshold: float,
    pixel: bool = False,
    eta: float = 1.0,
    limit: float = math.inf,
    maximum: np.ufunc = np.maximum,
) -> Array:
    """The first `limit` boxes that overlap no earlier survivor by more than `threshold`.

    Each survivor multiplies a threshold above 0.5 by `eta`. An overlap of NaN suppresses, unless `maximum`
    ignores it.
    """
    kept: list[int] = []
    for start in range(0, len(boxes), _BLOCK):
        block = boxes[start : start + _BLOCK]
        worst = maximum.reduce(_pairwise_iou(boxes[kept], block, pixel), 0, initial=-np.inf)
        alive = np.flatnonzero(worst <= threshold)
        worst, among = worst[alive], _pairwise_iou(block[alive], block[alive], pixel)
        for turn, index in enumerate(alive.tolist()):
            if worst[turn] <= threshold:
                kept.append(start + index)
                if len(kept) >= limit:
                    return np.array(kept, np.int64)
                maximum(worst, among[turn], out=worst)
                threshold *= eta if eta < 1 and threshold > 0.5 else 1
    return np.array(kept, np.int64)


@primitive(widens=True, array_kernel=lambda x, threshold: suppress(x, threshold, maximum=np.fmax))
def nms(x: Tensor, threshold: float = 1.0) -> TensorType:
    """The positions of the boxes that survive, where an earlier box suppresses a later one."""
    require_kind(x, FLOAT, "boxes")
    require_sizes(x, "boxes", "N", 4)
    return TensorType((UNKNOWN,), DType.INT64)


def _detect(
    boxes: Array, scores: Array, rescore: Rescore, above: float, per_class: int, total: int, background: int
) -> tuple[Array, Array, Array]:
    """The class, box and score of one image's best detections. Both arrays are by class, then by box.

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
            new = rescore(boxes[label, members], scores[label, members])
            found.append((np.full(members.size, label), members, new))
        labels, members, new = map(np.concatenate, zip(*found))
        settled = np.flatnonzero((new >= least) & (new > -np.inf))
        if settled.size >= total >= 0 or tried >= candidates.size:
            best = settled[np.argsort(-new[settled], stable=True)][: _at_most(total)]
            return labels[best], members[best], new[best]
        tried *= 4


def _at_most(count: int) -> int | None:
    return None if count < 0 else count


def _table(bboxes: Array, detections: Sequence[tuple[Array, Array, Array]]) -> tuple[Array, Array, Array]:
    """The three results, from each image's labels, positions among all of `bboxes`, and scores."""
    counts = np.array([len(labels) for labels, _, _ in detections], np.int32)
    labels, places, scores = map(np.concatenate, zip([counts[:0]] * 3, *detections))
    rows = np.column_stack([labels, scores, bboxes.reshape(-1, bboxes.shape[2])[places]])
    return rows.astype(bboxes.dtype), places.astype(np.int32)[:, None], counts


def _detection_types(bboxes: Tensor, scores: Tensor, rois_num: Tensor | None) -> tuple[TensorType, ...]:
    require_kind(bboxes, FLOAT, "bboxes")
    require_kind(scores, FLOAT, "scores")
    width = bboxes.dims[-1] if bboxes.ndim and bboxes.dims[-1] in _POLYGON_WIDTHS else 4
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
    bboxes: Array, scores: Array, rescore: Rescore, *limits: Any
) -> list[tuple[Array, Array, Array]]:
    """`_detect` for images whose classes share their boxes."""
    found = [
        _detect(np.broadcast_to(boxes, (*each.shape, boxes.shape[1])), each, rescore, *limits)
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
) -> tuple[Array, ...]:
    def rescore(boxes: Array, scores: Array) -> Array:
        new, most = np.full_like(scores, -np.inf), keep_top_k if keep_top_k >= 0 else math.inf
        kept = suppress(boxes, nms_threshold, not normalized, nms_eta, most)
        new[kept] = scores[kept]
        return new

    limits = score_threshold, nms_top_k, keep_top_k, background_label
    detections = []
    if rois_num is None or scores.ndim == 3:
        for labels, places, new in _detect_in_batch(bboxes, scores, rescore, *limits):
            order = np.argsort(labels, stable=True)
            detections.append((labels[order], places[order], new[order]))
    else:
        owners = owners_from_counts(rois_num, len(scores))
        for start, count in zip(np.searchsorted(owners, np.arange(len(rois_num))), rois_num):
            own = slice(start, start + count)
            labels, box, new = _detect(bboxes[own].swapaxes(0, 1), scores[own].T, rescore, *limits)
            order = np.lexsort((box, labels))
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
) -> tuple[Array, ...]:
    def rescore(boxes: Array, scores: Array) -> Array:
        worst, new = np.zeros_like(scores), scores.copy()
        for start in range(0, len(boxes), _BLOCK):
            end = min(start + _BLOCK, len(boxes))
            is_better = np.tri(end - start, end, start - 1, bool)
            overlaps = _pairwise_iou(boxes[start:end], boxes[:end], not normalized)
            worst[start:end] = np.fmax.reduce(overlaps, 1, initial=0, where=is_better)
            if use_gaussian:
                decays = np.exp((worst[:end] ** 2 - overlaps**2) * gaussian_sigma)
            else:
                decays = (1 - overlaps) / (1 - worst[:end])
            new[start:end] *= np.fmin.reduce(decays, 1, initial=1, where=is_better)
        return np.where(new > post_threshold, new, -np.inf)

    limits = score_threshold, nms_top_k, keep_top_k, background_label
    return _table(bboxes, _detect_in_batch(bboxes, scores, rescore, *limits))
