"""Suppression among the boxes of one class, which are in order of falling score."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.ir.dims import Extent
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Op
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.vision.boxes import require_sizes
from paddlewheel.ops.vision.polygons import polygon_iou
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor

_BLOCK = 128
"""How many boxes are compared with others at a time, which keeps memory linear."""
_POLYGON_WIDTHS = 8, 16, 24, 32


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
    limit: int = -1,
    nan_suppresses: bool = True,
) -> Array:
    """The first `limit` boxes that overlap no earlier survivor by more than `threshold`.

    Each survivor multiplies a threshold above 0.5 by `eta`. A negative `limit` is none.
    """
    kept: list[int] = []
    maximum = np.maximum if nan_suppresses else np.fmax
    for start in range(0, len(boxes) if limit else 0, _BLOCK):
        block = boxes[start : start + _BLOCK]
        worst = maximum.reduce(_pairwise_iou(boxes[kept], block, pixel), 0, initial=-np.inf)
        alive = np.flatnonzero(worst <= threshold)
        worst, among = worst[alive], _pairwise_iou(block[alive], block[alive], pixel)
        for turn, index in enumerate(alive.tolist()):
            if worst[turn] <= threshold:
                kept.append(start + index)
                if len(kept) == limit:
                    return np.array(kept, np.int64)
                maximum(worst, among[turn], out=worst)
                threshold *= eta if eta < 1 and threshold > 0.5 else 1
    return np.array(kept, np.int64)


class Rescoring(NamedTuple):
    """One of the ops below, with its attributes.

    They take boxes `[C, M, 4]` and scores `[C, M]`, and give scores that are no higher; -inf drops a box.
    A class with fewer boxes ends in scores of -inf. So a device can rescore all classes at once.
    """

    op: Op[..., Tensor]
    attributes: tuple[Any, ...]

    def of_one_class(self, boxes: Array, scores: Array) -> Array:
        return _OF_ONE_CLASS[self.op](boxes, scores, *self.attributes)


def _rescored_type(boxes: Tensor, scores: Tensor) -> TensorType:
    require_kind(boxes, FLOAT, "boxes")
    require_kind(scores, FLOAT, "scores")
    require_rank(scores, 2, "scores")
    require_sizes(boxes, "boxes", *scores.dims, width_of(boxes))
    return scores.tensor_type


def width_of(boxes: Tensor) -> Extent:
    """How many numbers each box must have: 4, unless they are polygons."""
    return boxes.dims[-1] if boxes.ndim and boxes.dims[-1] in _POLYGON_WIDTHS else 4


def _by_class(rescore: Callable[..., Array]) -> Callable[..., Array]:
    """An op's kernel, from one for a single class without padding."""

    def kernel(boxes: Array, scores: Array, *attributes: Any) -> Array:
        new = scores.copy()
        for label, line in enumerate(scores):
            count = np.count_nonzero(line > -np.inf)
            new[label, :count] = rescore(boxes[label, :count], line[:count], *attributes)
        return new

    return kernel


def _survive(boxes: Array, scores: Array, *attributes: Any) -> Array:
    new, kept = np.full_like(scores, -np.inf), suppress(boxes, *attributes)
    new[kept] = scores[kept]
    return new


@primitive(internal=True, widens=True, array_kernel=_by_class(_survive))
def surviving_scores(
    boxes: Tensor, scores: Tensor, threshold: float, pixel: bool, eta: float, limit: int, nan_suppresses: bool
) -> TensorType:
    """The scores of the boxes that `suppress` keeps in each class."""
    return _rescored_type(boxes, scores)


def _decay(boxes: Array, scores: Array, floor: float, use_gaussian: bool, sigma: float, pixel: bool) -> Array:
    worst, new = np.zeros_like(scores), scores.copy()
    for start in range(0, len(boxes), _BLOCK):
        end = min(start + _BLOCK, len(boxes))
        is_better = np.tri(end - start, end, start - 1, bool)
        overlaps = _pairwise_iou(boxes[start:end], boxes[:end], pixel)
        worst[start:end] = np.fmax.reduce(overlaps, 1, initial=0, where=is_better)
        if use_gaussian:
            decays = np.exp((worst[:end] ** 2 - overlaps**2) * sigma)
        else:
            decays = (1 - overlaps) / (1 - worst[:end])
        new[start:end] *= np.fmin.reduce(decays, 1, initial=1, where=is_better)
    return np.where(new > floor, new, -np.inf)


@primitive(internal=True, widens=True, array_kernel=_by_class(_decay))
def decayed_scores(
    boxes: Tensor, scores: Tensor, floor: float, use_gaussian: bool, sigma: float, pixel: bool
) -> TensorType:
    """Matrix NMS: overlaps with better boxes lower a score, which must stay above `floor`."""
    return _rescored_type(boxes, scores)


_OF_ONE_CLASS: dict[Op[..., Tensor], Callable[..., Array]] = {
    surviving_scores: _survive,
    decayed_scores: _decay,
}
