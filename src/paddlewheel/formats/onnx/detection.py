"""The detection ops whose kernels choose boxes, restated with sorts, lookups and loops."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from paddlewheel.formats.onnx.overlaps import areas
from paddlewheel.formats.onnx.selection import (
    as_column,
    concat_map,
    count_true,
    rows,
    true_positions,
)
from paddlewheel.formats.onnx.suppression import Candidates, decayed_scores, survivors
from paddlewheel.ir.dims import Extent, larger, product, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.math.arithmetic import maximum, minimum, sqrt
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.transcendental import exp
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.concat_split import concat, split
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.ops.shape.views import move_axis, narrow, raveled, reshape_to
from paddlewheel.ops.vision.boxes import constant_tensor, coordinate_pairs
from paddlewheel.ops.vision.proposals import LARGEST_LOG_SCALE
from paddlewheel.tensor.tensor import Tensor, item_of


def _one_class(boxes: Tensor, pixel: bool) -> Candidates:
    return Candidates(boxes, full(boxes.dims[:1], 0, DType.INT64), pixel)


def _as_boxes(x: Tensor) -> Tensor:
    """A row for each box or polygon. If its width is unknown, it is a box."""
    width = x.dims[-1]
    return reshape_to(x, (product(x.dims[:-1]), width if isinstance(width, int) else 4))


def _nms(x: Tensor, threshold: float) -> Tensor:
    return survivors(_one_class(_as_boxes(x), pixel=False), threshold, nan_suppresses=False)


class _Detections(NamedTuple):
    """Some of one image's pairs of a class and a box."""

    labels: Tensor
    places: Tensor
    """The position of each box among those of the whole batch."""
    scores: Tensor

    def at(self, index: Tensor) -> _Detections:
        return _Detections(*(rows(each, index) for each in self))

    def by(self, keys: Tensor, descending: bool = False) -> _Detections:
        return self.at(ranking(keys, keys.dims[0], descending))

    def candidates(self, boxes: Tensor, normalized: bool) -> Candidates:
        return Candidates(rows(boxes, self.places), self.labels, not normalized)

    def table(self, boxes: Tensor) -> list[Tensor]:
        """Rows of `(label, score, *box)`, and a column of their places."""
        columns = (as_column(as_type(each, boxes.dtype)) for each in (self.labels, self.scores))
        return [concat([*columns, rows(boxes, self.places)], 1), as_column(as_type(self.places, DType.INT32))]


def _shortlist(scores: Tensor, above: float, per_class: int, total: int, background: int) -> _Detections:
    """The best boxes of each class, from scores `[C, M]`, with their places among the `M`.

    They are in order of score if only the best `total` are wanted, and otherwise by class first.
    """
    classes, count = scores.dims
    is_candidate = (scores > above) & as_column(iota(classes) != background)
    found, flat = true_positions(raveled(is_candidate)), raveled(scores)
    labels = found // larger(count, 1)
    chosen = _Detections(labels, found - labels * count, rows(flat, found))
    chosen = chosen.by(chosen.scores, descending=True)
    if per_class >= 0 or total < 0:
        chosen = chosen.by(chosen.labels)
    if per_class >= 0:
        starts = cumsum(count_true(is_candidate), 0, False, True)
        chosen = chosen.at(true_positions(iota(found.dims[0]) - rows(starts, chosen.labels) < per_class))
        if total >= 0:
            chosen = chosen.by(chosen.scores, descending=True)
    return chosen


def _tables(detect: Callable[[Tensor], _Detections], images: Extent, boxes: Tensor) -> tuple[Tensor, ...]:
    row_types = TensorType((2 + boxes.dims[1],), boxes.dtype), TensorType((1,), DType.INT32)
    return tuple(concat_map(lambda image: detect(image).table(boxes), images, row_types))


def _shortlist_of_image(scores: Tensor, image: Tensor, *limits: Any) -> _Detections:
    """`_shortlist` for a batch of scores `[N, C, M]`, whose classes share their boxes."""
    chosen = _shortlist(rows(scores, image), *limits)
    return chosen._replace(places=chosen.places + image * scores.dims[2])


def _multiclass_nms3(
    bboxes: Tensor,
    scores: Tensor,
    rois_num: Tensor | None,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float,
    normalized: bool,
    nms_eta: float,
    background_label: int,
) -> tuple[Tensor, ...]:
    boxes, limits = _as_boxes(bboxes), (score_threshold, nms_top_k, keep_top_k, background_label)

    def suppressed(chosen: _Detections) -> _Detections:
        return chosen.at(survivors(chosen.candidates(boxes, normalized), nms_threshold, nms_eta, keep_top_k))

    def with_shared_boxes(image: Tensor) -> _Detections:
        kept = suppressed(_shortlist_of_image(scores, image, *limits))
        return kept.by(kept.labels)

    if rois_num is None or scores.ndim == 3:
        return _tables(with_shared_boxes, scores.dims[0], boxes)
    counts = as_type(rois_num, DType.INT64)
    starts = cumsum(counts, 0, False, True)

    def with_boxes_by_class(image: Tensor) -> _Detections:
        start = rows(starts, image)
        own = rows(scores, iota(item_of(rows(counts, image))) + start)
        chosen = _shortlist(move_axis(own, 0, 1), *limits)
        kept = suppressed(chosen._replace(places=(chosen.places + start) * scores.dims[1] + chosen.labels))
        return kept.by(kept.labels * boxes.dims[0] + kept.places)

    return _tables(with_boxes_by_class, counts.dims[0], boxes)


def _matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    post_threshold: float,
    use_gaussian: bool,
    gaussian_sigma: float,
    background_label: int,
    normalized: bool,
) -> tuple[Tensor, ...]:
    boxes, sigma = _as_boxes(bboxes), gaussian_sigma if use_gaussian else None
    least = max(score_threshold, post_threshold)  # scores only fall

    def detect(image: Tensor) -> _Detections:
        chosen = _shortlist_of_image(scores, image, least, nms_top_k, keep_top_k, background_label)
        candidates = chosen.candidates(boxes, normalized)
        lowered = decayed_scores(candidates, chosen.scores, sigma, post_threshold, keep_top_k)
        kept = chosen._replace(scores=lowered).at(true_positions(lowered > post_threshold))
        kept = kept.by(kept.labels)  # of equal scores, the lower class comes first
        return kept.at(_best(kept.scores, keep_top_k))

    return _tables(detect, scores.dims[0], boxes)


def _best(scores: Tensor, count: int) -> Tensor:
    """The positions of the `count` highest scores in falling order, or of all if `count` is negative."""
    return ranking(scores, scores.dims[0] if count < 0 else smaller(scores.dims[0], count), True)


def _decode_boxes(anchors: Tensor, deltas: Tensor, pixel: int) -> tuple[Tensor, Tensor]:
    """The corners of the anchors, with their centres shifted and their sides scaled by `deltas`."""
    (low, high), (shifts, scales) = coordinate_pairs(anchors), coordinate_pairs(deltas)
    sides = high - low + pixel
    centres, reach = low + sides / 2 + shifts * sides, exp(minimum(scales, LARGEST_LOG_SCALE)) * sides / 2
    return centres - reach, centres + reach - pixel


def _generate_proposals(
    is_scaled: bool,
    scores: Tensor,
    bbox_deltas: Tensor,
    im_shape: Tensor,
    anchors: Tensor,
    variances: Tensor,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float,
    pixel_offset: bool = True,
) -> tuple[Tensor, ...]:
    """With `is_scaled`, `im_shape` has a third column: the resizing, before which `min_size` applies."""
    dtype, pixel = scores.dtype, int(pixel_offset)
    anchors, variances = (
        reshape_to(as_type(x, dtype), (product(x.dims) // 4, 4)) for x in (anchors, variances)
    )
    im_shape = as_type(im_shape, dtype)
    last_pixels = flip(narrow(im_shape, 1, 0, 2), (1,)) - pixel

    def propose(image: Tensor) -> list[Tensor]:
        box_scores = raveled(move_axis(rows(scores, image), 0, 2))
        deltas = reshape_to(move_axis(rows(bbox_deltas, image), 0, 2), (*box_scores.dims, 4))
        best = _best(box_scores, pre_nms_top_n or -1)
        corners = _decode_boxes(rows(anchors, best), rows(deltas, best) * rows(variances, best), pixel)
        low, high = (maximum(minimum(each, rows(last_pixels, image)), 0) for each in corners)
        found = concat([low, high, as_column(rows(box_scores, best))], 1)
        sides = (high - low) / narrow(rows(im_shape, image), 0, 2, 1) if is_scaled else high - low
        found = rows(found, true_positions(count_true(sides + pixel >= max(min_size, 1)) == 2))
        if nms_thresh > 0:
            candidates = _one_class(narrow(found, 1, 0, 4), pixel_offset)
            found = rows(found, survivors(candidates, nms_thresh, eta, post_nms_top_n or -1))
        return [narrow(concat([found, full((1, 5), 0, dtype)]), 0, 0, larger(found.dims[0], 1))]

    found, counts = concat_map(propose, scores.dims[0], [TensorType((5,), dtype)])
    return *split(found, (4, 1), 1), counts


def _group_by_level(
    boxes: Tensor,
    owners: Tensor,
    images: Extent,
    levels: int,
    refer_level: int,
    refer_scale: int,
    pixel: bool,
) -> tuple[Tensor, ...]:
    boxes = _as_boxes(boxes)
    # Comparing with powers of two avoids a logarithm, which runtimes round in different ways.
    bounds = constant_tensor([2.0 ** (level - refer_level) for level in range(1, levels)], boxes.dtype, -1)
    chosen = count_true(as_column(sqrt(areas(boxes, pixel)) / refer_scale + 1e-6) >= bounds)
    members = [true_positions(chosen == level) for level in range(levels)]
    counts = (count_true(as_column(iota(images)) == rows(owners, each)) for each in members)
    places = reshape_to(ranking(concat(members), boxes.dims[0], False), (boxes.dims[0], 1))
    return *(rows(boxes, each) for each in members), *(as_type(x, DType.INT32) for x in (*counts, places))


DETECTION_REWRITES: dict[str, Callable[..., Any]] = {
    "nms": _nms,
    "multiclass_nms3": _multiclass_nms3,
    "matrix_nms": _matrix_nms,
    "generate_proposals": partial(_generate_proposals, False),
    "scaled_proposals": partial(_generate_proposals, True),
    "group_by_level": _group_by_level,
}
