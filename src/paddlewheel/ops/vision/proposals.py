"""The first stage of a two-stage detector: choosing regions, and the pyramid level that each is read from."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Extent, differ, product, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.ops.search.sorting import argsort, ranking, top_k_indices
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import raveled, reshape_to
from paddlewheel.ops.vision.boxes import box_owners, require_sizes
from paddlewheel.ops.vision.suppression import areas, suppress
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive_of_several
from paddlewheel.tensor.tensor import Tensor

LARGEST_LOG_SCALE = math.log(1000 / 16)
_MOST_LEVELS = 64


@primitive_of_several(widens=True)
def generate_proposals(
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
) -> tuple[TensorType, ...]:
    """The regions, their scores, and each image's count. An image without any gets one box of zeros."""
    require_sizes(im_shape, "im_shape", *scores.dims[:1], 2)
    return _proposal_types(scores, bbox_deltas, anchors, variances)


@primitive_of_several(internal=True, widens=True)
def scaled_proposals(
    scores: Tensor,
    bbox_deltas: Tensor,
    im_info: Tensor,
    anchors: Tensor,
    variances: Tensor,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float,
) -> tuple[TensorType, ...]:
    """Paddle 1's `generate_proposals`, whose `min_size` counts pixels of the image before it was resized.

    A row of `im_info` is a height, a width and the factor of that resizing.
    """
    require_sizes(im_info, "im_info", *scores.dims[:1], 3)
    return _proposal_types(scores, bbox_deltas, anchors, variances)


def _proposal_types(
    scores: Tensor, bbox_deltas: Tensor, anchors: Tensor, variances: Tensor
) -> tuple[TensorType, ...]:
    require_kind(scores, FLOAT, "scores")
    require_sizes(scores, "scores", "N", "A", "H", "W")
    batch, count, *grid = scores.dims
    require_sizes(bbox_deltas, "bbox_deltas", batch, 4 * count, *grid)
    for name, x in (("anchors", anchors), ("variances", variances)):
        if differ(product(x.dims), 4 * count * product(grid)):
            raise InvalidArgument(f"`{name}` has shape {list(x.dims)}, but must fill {[*grid, count, 4]}")
    regions, box_scores = (TensorType((UNKNOWN, size), scores.dtype) for size in (4, 1))
    return regions, box_scores, TensorType((batch,), DType.INT32)


def _decode_boxes(anchors: Array, deltas: Array, pixel: bool) -> Array:
    """The anchors, with their centres shifted and their sides scaled by `deltas`."""
    sides = anchors[:, 2:] - anchors[:, :2] + pixel
    centres = anchors[:, :2] + sides / 2 + deltas[:, :2] * sides
    reach = np.exp(np.minimum(deltas[:, 2:], LARGEST_LOG_SCALE)) * sides / 2
    return np.hstack([centres - reach, centres + reach - pixel])


@generate_proposals.kernel
@scaled_proposals.kernel
def _(
    scores: Array,
    bbox_deltas: Array,
    im_shape: Array,
    anchors: Array,
    variances: Array,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float,
    pixel_offset: bool = True,
    top_k_indices: Callable[..., Array] = top_k_indices,
    suppress: Callable[..., Array] = suppress,
) -> tuple[Array, ...]:
    anchors, variances, found = anchors.reshape(-1, 4), variances.reshape(-1, 4), []
    for box_scores, deltas, size in zip(scores, bbox_deltas, im_shape.astype(scores.dtype)):
        box_scores, deltas = np.moveaxis(box_scores, 0, 2).ravel(), np.moveaxis(deltas, 0, 2).reshape(-1, 4)
        best = top_k_indices(
            box_scores, pre_nms_top_n if 0 < pre_nms_top_n < box_scores.size else box_scores.size, True
        )
        boxes = _decode_boxes(anchors[best], deltas[best] * variances[best], pixel_offset)
        boxes = np.maximum(np.minimum(boxes, np.tile(size[1::-1], 2) - pixel_offset), 0)
        sides = (boxes[:, 2:] - boxes[:, :2]) / (size[2] if len(size) > 2 else 1) + pixel_offset
        is_large = (sides >= max(min_size, 1)).all(1)
        rows = np.column_stack([boxes, box_scores[best]])[is_large]
        if nms_thresh > 0:
            rows = rows[suppress(rows[:, :4], nms_thresh, pixel_offset, eta, post_nms_top_n or -1)]
        found.append(rows if len(rows) else np.zeros((1, 5), like=scores))
    rows = np.concatenate([np.empty((0, 5), like=scores), *found], dtype=scores.dtype)
    return rows[:, :4].copy(), rows[:, 4:].copy(), np.array([len(each) for each in found], np.int32)


@composite()
def collect_fpn_proposals(
    multi_level_rois: Sequence[Tensor],
    multi_level_scores: Sequence[Tensor],
    multi_level_rois_num: Sequence[Tensor] | None,
    post_nms_topn: int,
) -> tuple[Tensor, Tensor]:
    """The best regions of all levels, by image and then by score, and each image's count.

    The images of a batch compete for the same `post_nms_topn` places. Without counts there is one image.
    """
    counts = multi_level_rois_num or [full((1,), rois.dims[0], DType.INT32) for rois in multi_level_rois]
    if not 0 < len(multi_level_rois) == len(multi_level_scores) == len(counts) or post_nms_topn < 0:
        raise InvalidArgument("needs regions, scores and counts for each level, and no negative limit")
    for rois, scores, count in zip(multi_level_rois, multi_level_scores, counts):
        require_sizes(rois, "multi_level_rois", "R", 4)
        require_sizes(scores, "multi_level_scores", rois.dims[0], 1)
        require_sizes(count, "multi_level_rois_num", *counts[0].dims[:1])
    owners = concat([box_owners(count, rois.dims[0]) for rois, count in zip(multi_level_rois, counts)], 0)
    scores = raveled(concat(multi_level_scores, 0))
    best = ranking(scores, smaller(post_nms_topn, scores.dims[0]), True)
    owners, by_image = argsort(take(owners, [best], 0))
    kept = reduction.sum(reshape_to(owners, (*owners.dims, 1)) == iota(counts[0].dims[0]), (0,), DType.INT32)
    return take(concat(multi_level_rois, 0), [take(best, [by_image], 0)], 0), kept


@primitive_of_several(internal=True, widens=True)
def group_by_level(
    boxes: Tensor,
    owners: Tensor,
    images: Extent,
    levels: int,
    refer_level: int,
    refer_scale: int,
    pixel: bool,
) -> tuple[TensorType, ...]:
    """The boxes of each level from 0 up, each level's count for each image, and where each box went."""
    require_kind(boxes, FLOAT, "fpn_rois")
    require_sizes(owners, "owners", boxes.dims[0])
    parts, counts = TensorType((UNKNOWN, 4), boxes.dtype), TensorType((images,), DType.INT32)
    return *[parts] * levels, *[counts] * levels, TensorType((boxes.dims[0], 1), DType.INT32)


@group_by_level.kernel
def _(
    boxes: Array, owners: Array, images: int, levels: int, refer_level: int, refer_scale: int, pixel: bool
) -> tuple[Array, ...]:
    fitting = np.floor(np.log2(np.sqrt(areas(boxes, pixel)) / refer_scale + 1e-6) + refer_level)
    chosen = np.minimum(np.fmax(fitting, 0), levels - 1).astype(np.int64)
    counts = np.bincount(chosen * images + owners, minlength=levels * images).reshape(levels, images)
    order, places = np.argsort(chosen.astype(np.uint8), kind="stable"), np.empty_like(chosen, np.int32)
    places[order] = np.arange(len(boxes), dtype=np.int32, like=boxes)
    parts = [boxes[order[start:end]] for start, end in pairwise([0, *counts.sum(1).cumsum().tolist()])]
    return *parts, *[each.astype(np.int32) for each in counts], places[:, None]


@composite()
def distribute_fpn_proposals(
    fpn_rois: Tensor,
    rois_num: Tensor | None,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool,
) -> tuple[list[Tensor], list[Tensor], Tensor]:
    """A square with sides of `refer_scale` goes to `refer_level`, and one twice as wide to the next."""
    require_sizes(fpn_rois, "fpn_rois", "R", 4)
    total, levels = fpn_rois.dims[0], max_level - min_level + 1
    if not 0 < levels <= _MOST_LEVELS or refer_scale <= 0:
        raise InvalidArgument(
            f"needs 1 to {_MOST_LEVELS} levels and a positive `refer_scale`, but got levels {min_level} to "
            f"{max_level} and {refer_scale}"
        )
    counts = full((1,), total, DType.INT64) if rois_num is None else rois_num
    scale = refer_level - min_level, refer_scale, pixel_offset
    *results, places = group_by_level(fpn_rois, box_owners(counts, total), counts.dims[0], levels, *scale)
    return results[:levels], results[levels:], places
