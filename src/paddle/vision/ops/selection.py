"""Choosing among boxes. How many results there are depends on the data."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from paddle._arguments import as_axes, as_axis, require_tensors
from paddlewheel.ops.vision import non_max_suppression, proposals
from paddlewheel.ops.vision.boxes import require_sizes
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


@on_operands_device
def nms(
    boxes: Tensor,
    iou_threshold: float = 0.3,
    scores: Tensor | None = None,
    category_idxs: Tensor | None = None,
    categories: Sequence[int] | None = None,
    top_k: int | None = None,
) -> Tensor:
    """The positions of the best `top_k` boxes that no better survivor overlaps by more than the threshold.

    Without `scores`, earlier boxes are better. With `category_idxs`, a box suppresses only boxes of its own
    category, and those that are in none of `categories` are dropped.
    """
    require_tensors("nms", boxes=boxes)
    require_sizes(boxes, "boxes", "N", 4)
    if top_k is not None and top_k < 0:
        raise FailedAssertion(f"`top_k` is {top_k}, but must not be negative", "nms")
    order = paddle.arange(paddle.shape(boxes)[0])
    if scores is not None:
        require_sizes(scores, "scores", boxes.dims[0])
        order = paddle.argsort(scores, descending=True, stable=True)
    if category_idxs is not None:
        if categories is None:
            raise FailedAssertion("`category_idxs` needs `categories`, the list of all of them", "nms")
        require_sizes(category_idxs, "category_idxs", boxes.dims[0])
        matches = category_idxs.unsqueeze(1) == paddle.to_tensor(
            as_axes(list(categories)), category_idxs.dtype
        )
        order = paddle.masked_select(order, paddle.gather(matches.any(1), order))
        boxes = _offset_by_group(boxes, (matches.astype("int64").cumsum(1) > 0).sum(1))
    return paddle.gather(order, non_max_suppression.nms(paddle.gather(boxes, order), float(iou_threshold)))[
        :top_k
    ]


def _offset_by_group(boxes: Tensor, groups: Tensor) -> Tensor:
    """The boxes, shifted so that those of different groups cannot overlap, which lets one NMS serve all.

    They are float64, which leaves room for the shift without rounding them.
    """
    boxes = boxes.astype("float64")
    reach = paddle.where(boxes.isfinite(), boxes.abs(), paddle.zeros_like(boxes)).flatten()
    width = paddle.concat([reach, paddle.ones([1], "float64")]).max() * 4
    return boxes + groups.astype("float64").unsqueeze(1) * width


def matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
    return_index: bool = False,
    return_rois_num: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """Lower the scores `[N, C, M]` of boxes `[N, M, 4]` that overlap better ones, and keep the best.

    Gives rows of `(label, score, *box)`, each image's count, and the boxes' positions in the whole batch.
    """
    limits = float(score_threshold), as_axis(nms_top_k), as_axis(keep_top_k), float(post_threshold)
    options = bool(use_gaussian), float(gaussian_sigma), as_axis(background_label), bool(normalized)
    rows, index, counts = non_max_suppression.matrix_nms(bboxes, scores, *limits, *options)
    return rows, counts if return_rois_num else None, index if return_index else None


def generate_proposals(
    scores: Tensor,
    bbox_deltas: Tensor,
    img_size: Tensor,
    anchors: Tensor,
    variances: Tensor,
    pre_nms_top_n: int = 6000,
    post_nms_top_n: int = 1000,
    nms_thresh: float = 0.5,
    min_size: float = 0.1,
    eta: float = 1.0,
    pixel_offset: bool = False,
    return_rois_num: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Move, clip, filter and suppress the best anchors: the regions, their scores and each image's count."""
    limits = as_axis(pre_nms_top_n), as_axis(post_nms_top_n), float(nms_thresh), float(min_size), float(eta)
    regions, region_scores, counts = proposals.generate_proposals(
        scores, bbox_deltas, img_size, anchors, variances, *limits, bool(pixel_offset)
    )
    return regions, region_scores, counts if return_rois_num else None


def distribute_fpn_proposals(
    fpn_rois: Tensor,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool = False,
    rois_num: Tensor | None = None,
    name: str | None = None,
) -> tuple[list[Tensor], Tensor, list[Tensor] | None]:
    """Each pyramid level's boxes, the index that restores their order, and each level's `rois_num`."""
    pyramid = as_axis(min_level), as_axis(max_level), as_axis(refer_level), as_axis(refer_scale)
    parts, counts, restore_index = proposals.distribute_fpn_proposals(
        fpn_rois, rois_num, *pyramid, bool(pixel_offset)
    )
    return list(parts), restore_index, None if rois_num is None else list(counts)
