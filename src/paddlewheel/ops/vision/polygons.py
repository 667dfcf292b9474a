"""Overlaps of polygons, such as rotated boxes. A polygon is `(x1, y1, x2, y2, ...)` on the last axis."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.graph import Array


def polygon_iou(first: Array, second: Array) -> Array:
    """Intersection over union of every pair. It is 0 where one of the two has no area."""
    a, b = (x.reshape(len(x), x.shape[1] // 2, 2).astype(np.float64) for x in (first, second))
    bounds_meet = (a.min(1)[:, None] < b.max(1)) & (b.min(1) < a.max(1)[:, None])
    rows, columns = np.nonzero(bounds_meet.all(2))
    a, b = a[rows], b[columns]
    common, sizes = _common_area(a, b), (_area(a), _area(b))
    ratios = np.zeros((len(first), len(second)), first.dtype)
    has_area = (sizes[0] > 0) & (sizes[1] > 0)
    ratios[rows[has_area], columns[has_area]] = common[has_area] / (sizes[0] + sizes[1] - common)[has_area]
    return ratios


def _area(corners: Array) -> Array:
    following = np.roll(corners, -1, 1)
    return abs(((following - corners)[..., 0] * (following + corners)[..., 1]).sum(1)) / 2


def _common_area(a: Array, b: Array) -> Array:
    """The area that each pair of polygons shares. They need not be convex.

    A polygon is the sum of the regions under its edges, each signed by the edge's direction. So an
    intersection is a sum over pairs of edges, of the region under the lower of the two.
    """
    edges = [(np.expand_dims(x, n), np.expand_dims(np.roll(x, -1, 1), n)) for x, n in ((a, 2), (b, 1))]
    left = np.maximum(*(np.minimum(start, end)[..., 0] for start, end in edges))
    right = np.maximum(left, np.minimum(*(np.maximum(start, end)[..., 0] for start, end in edges)))
    heights, sign = [], 1
    for start, end in edges:
        run, rise = np.moveaxis(end - start, -1, 0)
        fractions = np.clip((np.stack([left, right]) - start[..., 0]) / np.where(run == 0, 1, run), 0, 1)
        heights.append(start[..., 1] + rise * fractions)
        sign = sign * np.sign(run)
    # min(f, g) = (f + g - |f - g|) / 2, and the mean of |f - g| is smaller where the edges cross.
    gaps = heights[0] - heights[1]
    spread = abs(gaps).sum(0)
    mean_gap = spread / 2 + np.minimum(gaps.prod(0), 0) / np.where(spread == 0, 1, spread)
    lower = ((heights[0] + heights[1]).mean(0) - mean_gap) / 2
    return abs((sign * (right - left) * lower).sum((1, 2)))
