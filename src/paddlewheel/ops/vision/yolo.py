"""YOLOv3's head. Each anchor of each cell has 4 numbers for a box, an objectness, and a logit per class."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.loss.classification import sigmoid_cross_entropy_with_logits
from paddlewheel.ops.math.arithmetic import abs, clip, maximum, minimum
from paddlewheel.ops.math.reduction import any_, sum
from paddlewheel.ops.math.rounding import floor
from paddlewheel.ops.math.transcendental import exp, log, sigmoid
from paddlewheel.ops.rules import FLOAT, INTEGER, require_kind
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.concat_split import concat, split, stack, unbind
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.ops.shape.views import broadcast_to, detach, move_axis, narrow, reshape_to
from paddlewheel.ops.vision.boxes import constant_tensor, coordinate_pairs, require_sizes
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _require_head(x: Tensor, anchors: Sequence[int], class_num: int, channels: int) -> None:
    require_kind(x, FLOAT)
    if not anchors or len(anchors) % 2 or class_num < 1:
        raise InvalidArgument(
            f"needs anchors in pairs and at least one class, but got {list(anchors)} and {class_num}"
        )
    require_sizes(x, "x", "N", channels, "H", "W")


def _by_anchor(x: Tensor, anchors: int, fields: int) -> Tensor:
    """`[N, anchors * fields, H, W]` as `[N, anchors, H, W, fields]`."""
    return move_axis(reshape_to(x, (x.dims[0], anchors, fields, *x.dims[2:])), 2, -1)


def _flatten_cells(x: Tensor) -> Tensor:
    return reshape_to(x, (x.dims[0], product(x.dims[1:4]), *x.dims[4:]))


def _grid_size(head: Tensor) -> Tensor:
    return stack([full((), size, head.dtype) for size in (head.dims[3], head.dims[2])])


def _decode_boxes(
    head: Tensor, anchors: Tensor, downsample_ratio: int, scale_x_y: float
) -> tuple[Tensor, Tensor]:
    """The centres and the sides of the boxes, as fractions of the image."""
    grid, size = head.dims[2:4], _grid_size(head)
    cells = stack([broadcast_to(as_type(positions(grid, axis), head.dtype), grid) for axis in (1, 0)], -1)
    shifts, scales = coordinate_pairs(narrow(head, 4, 0, 4))
    centres = (cells + sigmoid(shifts) * scale_x_y - (scale_x_y - 1) / 2) / size
    return centres, exp(scales) * reshape_to(anchors, (anchors.dims[0], 1, 1, 2)) / (size * downsample_ratio)


@composite(widens=True)
def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: tuple[int, ...] = (),
    class_num: int = 1,
    conf_thresh: float = 0.01,
    downsample_ratio: int = 32,
    clip_bbox: bool = True,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> tuple[Tensor, Tensor]:
    """Boxes in pixels, and class scores. With `iou_aware`, `x` starts with an IoU logit for each anchor."""
    count, fields = len(anchors) // 2, 5 + class_num
    _require_head(x, anchors, class_num, count * (fields + iou_aware))
    require_sizes(img_size, "img_size", x.dims[0], 2)
    head = _by_anchor(narrow(x, 1, count * iou_aware, count * fields), count, fields)
    confidence = sigmoid(narrow(head, 4, 4, 1))
    if iou_aware:
        if not 0 <= iou_aware_factor <= 1:
            raise InvalidArgument(f"`iou_aware_factor` is {iou_aware_factor}, but must be from 0 to 1")
        overlap = sigmoid(_by_anchor(narrow(x, 1, 0, count), count, 1))
        confidence = confidence ** (1 - iou_aware_factor) * overlap**iou_aware_factor
    centres, sides = _decode_boxes(
        head, constant_tensor(anchors, x.dtype, -1, 2), downsample_ratio, scale_x_y
    )
    image = reshape_to(flip(as_type(img_size, x.dtype), (1,)), (x.dims[0], 1, 1, 1, 2))
    low, high = (centres - sides / 2) * image, (centres + sides / 2) * image
    if clip_bbox:
        low, high = maximum(low, 0), minimum(high, image - 1)
    boxes = where(confidence < conf_thresh, 0, concat([low, high], -1))
    scores = where(confidence < conf_thresh, 0, confidence * sigmoid(narrow(head, 4, 5, class_num)))
    return _flatten_cells(boxes), _flatten_cells(scores)


def _area(sides: Tensor) -> Tensor:
    width, height = unbind(sides, -1)
    return width * height


def _iou(common: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union, from the sides of the intersection and of the two boxes."""
    return _area(common) / (_area(first) + _area(second) - _area(common))


def _is_ignored(centres: Tensor, sides: Tensor, truth: Tensor, is_real: Tensor, threshold: float) -> Tensor:
    """Which predictions overlap a true box so well that they do not count as background."""
    batch, count, _ = truth.dims
    centres, sides = (reshape_to(x, (batch, product(x.dims[1:4]), 1, 2)) for x in (centres, sides))
    true_centres, true_sides = coordinate_pairs(reshape_to(truth, (batch, 1, count, 4)))
    high = minimum(centres + sides / 2, true_centres + true_sides / 2)
    low = maximum(centres - sides / 2, true_centres - true_sides / 2)
    is_close = _iou(maximum(high - low, 0), sides, true_sides) > threshold
    return any_(is_close & reshape_to(is_real, (batch, 1, count)), (2,))


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return sum(sigmoid_cross_entropy_with_logits(logits, targets), (-1,))


@composite(widens=True)
def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    gt_score: Tensor | None,
    anchors: tuple[int, ...] = (),
    anchor_mask: tuple[int, ...] = (),
    class_num: int = 1,
    ignore_thresh: float = 0.7,
    downsample_ratio: int = 32,
    use_label_smooth: bool = True,
    scale_x_y: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Each image's loss; each prediction's weight as an object, or -1 if ignored; each true box's anchor."""
    _require_head(x, anchors, class_num, len(anchor_mask) * (5 + class_num))
    known = range(len(anchors) // 2)
    if not anchor_mask or any(index not in known for index in anchor_mask):
        raise InvalidArgument(
            f"`anchor_mask` is {list(anchor_mask)}, but must pick from {len(known)} anchors"
        )
    batch, _, height, width = x.dims
    require_sizes(gt_box, "gt_box", batch, "B", 4)
    per_box = gt_box.dims[:2]
    gt_score = full(per_box, 1, x.dtype) if gt_score is None else gt_score
    require_sizes(gt_score, "gt_score", *per_box)
    require_sizes(gt_label, "gt_label", *per_box)
    require_kind(gt_label, INTEGER, "gt_label")
    truth, weights = (as_type(detach(given), x.dtype) for given in (gt_box, gt_score))
    head, priors = _by_anchor(x, len(anchor_mask), 5 + class_num), constant_tensor(anchors, x.dtype, -1, 2)

    # A true box goes to the cell of its centre and the anchor of the closest shape, if this head has it.
    size, (centres, sides) = _grid_size(head), coordinate_pairs(truth)
    is_real = minimum(*unbind(sides, -1)) >= 1e-6
    pixels = sides * size * downsample_ratio
    shapes = reshape_to(pixels, (*per_box, 1, 2))
    best = argmax(_iou(minimum(shapes, priors), shapes, priors), 2)
    slots = [anchor_mask.index(index) if index in anchor_mask else -1 for index in known]
    slot = where(is_real, take(constant_tensor(slots, DType.INT64, -1), [best], 0), -1)
    is_matched, cell = slot >= 0, clip(floor(centres * size), 0, size - 1)
    column, row = unbind(as_type(cell, DType.INT64), -1)
    images, place = positions(per_box, 0), where(is_matched, (slot * height + row) * width + column, -1)

    shifts, scales, _, classes = split(
        take(_flatten_cells(head), [images, place], 0), (2, 2, 1, class_num), -1
    )
    box_loss = _cross_entropy(shifts, centres * size - cell)
    box_loss = box_loss + sum(abs(scales - log(pixels / take(priors, [best], 0))), (-1,))
    smoothing = min(1 / class_num, 1 / 40) if use_label_smooth else 0
    is_label = as_type(reshape_to(gt_label, (*per_box, 1)) == iota(class_num), x.dtype)
    class_loss = _cross_entropy(classes, smoothing + is_label * (1 - 2 * smoothing))
    matched_loss = where(is_matched, (box_loss * (2 - _area(sides)) + class_loss) * weights, 0)

    own = take(priors, [constant_tensor(anchor_mask, DType.INT64, -1)], 0)
    is_ignored = _is_ignored(
        *_decode_boxes(head, own, downsample_ratio, scale_x_y), truth, is_real, ignore_thresh
    )
    with_spare = concat([as_type(where(is_ignored, -1, 0), x.dtype), full((batch, 1), 0, x.dtype)], 1)
    assigned = put(with_spare, [images, place], weights, 0, "assign")  # unmatched boxes go to the spare
    objects = reshape_to(narrow(assigned, 1, 0, is_ignored.dims[1]), head.dims[:4])
    is_object = objects > 1e-5
    errors = _cross_entropy(
        narrow(head, 4, 4, 1), reshape_to(as_type(is_object, x.dtype), (*objects.dims, 1))
    )
    object_loss = where(objects > -0.5, where(is_object, objects, 1) * errors, 0)
    return sum(matched_loss, (1,)) + sum(object_loss, (1, 2, 3)), objects, as_type(slot, DType.INT32)
