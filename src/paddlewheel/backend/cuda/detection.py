"""What the detection ops' own kernels need on the GPU in place of their loops over boxes and classes."""

from __future__ import annotations

from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.cuda.arrays import DeviceArray
from paddlewheel.backend.cuda.sorting import top_k_indices
from paddlewheel.ops.vision.suppression import Rescoring, surviving_scores
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import GPU
from paddlewheel.tensor.tensor import wrap


def _rescored(rescoring: Rescoring, boxes: Any, scores: Any) -> Any:
    """Calls the op eagerly: its sizes are known by now, so it can be planned onto generated kernels."""
    operands: list[Any] = [DeviceArray.over(boxes), DeviceArray.over(scores)]
    with context.using(recorder=None, grad_enabled=False, autocast=None, device=GPU):
        result: Any = rescoring.op(*map(wrap, operands), *rescoring.attributes)._data
    return result.as_cupy()


def suppress(
    boxes: Any,
    threshold: float,
    pixel: bool = False,
    eta: float = 1.0,
    limit: int = -1,
    nan_suppresses: bool = True,
) -> Any:
    """As `ops.vision.suppression.suppress`."""
    if not len(boxes):
        return cupy.empty(0, np.int64)
    greedy = Rescoring(surviving_scores, (threshold, pixel, eta, limit, nan_suppresses))
    return cupy.flatnonzero(_rescored(greedy, boxes[None], cupy.zeros((1, len(boxes)), boxes.dtype)) == 0)


def detect(
    boxes: Any, scores: Any, rescoring: Rescoring, above: float, per_class: int, total: int, background: int
) -> tuple[Any, Any, Any]:
    """The class, box and score of one image's best detections, with all classes rescored at once."""
    classes, count = scores.shape
    length = count if per_class < 0 else min(per_class, count)
    if not length:
        return cupy.empty(0, np.int64), cupy.empty(0, np.int64), cupy.empty(0, scores.dtype)
    labels = cupy.arange(classes)[:, None]
    padded = cupy.where((scores > above) & (labels != background), scores, -np.inf)
    members = top_k_indices(padded, length, True)
    new = _rescored(rescoring, boxes[labels, members], padded[labels, members]).ravel()
    best = cupy.flatnonzero(new > -np.inf)
    if len(best):
        best = best[top_k_indices(new[best], len(best) if total < 0 else total, True)]
    return best // length, members.ravel()[best], new[best]
