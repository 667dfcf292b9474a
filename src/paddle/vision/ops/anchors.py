"""Boxes that are predicted relative to fixed ones: the heads of SSD and YOLOv3."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddle._arguments import as_axes, as_axis
from paddlewheel.ops.vision import boxes, yolo
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

Floats = float | Sequence[float]


def _floats(values: Floats | None) -> tuple[float, ...]:
    return () if values is None else tuple(map(float, np.ravel(values)))


def prior_box(
    input: Tensor,
    image: Tensor,
    min_sizes: Floats,
    max_sizes: Floats | None = None,
    aspect_ratios: Floats = (1.0,),
    variance: Floats = (0.1, 0.1, 0.2, 0.2),
    flip: bool = False,
    clip: bool = False,
    steps: Floats = (0.0, 0.0),
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """SSD's boxes for each cell of `input`, as fractions of `image`, and their variances: `[H, W, P, 4]`."""
    steps, largest = _floats(steps), _floats(max_sizes)
    if len(steps) != 2:
        raise InvalidArgument(f"`steps` is {list(steps)}, but must be a width and a height", "prior_box")
    largest = largest if largest and largest[0] > 0 else ()
    sizes = _floats(min_sizes), largest, _floats(aspect_ratios), _floats(variance)
    settings = *sizes, bool(flip), bool(clip), steps[0], steps[1], float(offset)
    return boxes.prior_box(input, image, *settings, bool(min_max_aspect_ratios_order))


def box_coder(
    prior_box: Tensor,
    prior_box_var: Tensor | Sequence[float] | None,
    target_box: Tensor,
    code_type: str = "encode_center_size",
    box_normalized: bool = True,
    axis: int = 0,
    name: str | None = None,
) -> Tensor:
    """Encode `[N, 4]` boxes against `[M, 4]` priors, or decode `[N, M, 4]` with priors repeated on `axis`."""
    each, shared = (
        (prior_box_var, ()) if isinstance(prior_box_var, Tensor) else (None, _floats(prior_box_var))
    )
    return boxes.box_coder(
        prior_box, each, target_box, code_type, bool(box_normalized), as_axis(axis), shared
    )


def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Sequence[int],
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> tuple[Tensor, Tensor]:
    """A YOLOv3 head's boxes `[N, M, 4]` and scores `[N, M, class_num]`; both are 0 below `conf_thresh`."""
    head = as_axes(anchors), as_axis(class_num), float(conf_thresh), as_axis(downsample_ratio)
    options = bool(clip_bbox), float(scale_x_y), bool(iou_aware), float(iou_aware_factor)
    return yolo.yolo_box(x, img_size, *head, *options)


def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    anchors: Sequence[int],
    anchor_mask: Sequence[int],
    class_num: int,
    ignore_thresh: float,
    downsample_ratio: int,
    gt_score: Tensor | None = None,
    use_label_smooth: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
) -> Tensor:
    """YOLOv3's loss for each image. True boxes are `(x, y, w, h)` as fractions; empty ones are padding."""
    head = as_axes(anchors), as_axes(anchor_mask), as_axis(class_num)
    settings = *head, float(ignore_thresh), as_axis(downsample_ratio), bool(use_label_smooth)
    return yolo.yolo_loss(x, gt_box, gt_label, gt_score, *settings, float(scale_x_y))[0]
