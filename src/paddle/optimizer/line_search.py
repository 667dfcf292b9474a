"""Finding a step that meets the strong Wolfe conditions: Nocedal and Wright's algorithms 3.5 and 3.6."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from paddlewheel.tensor.tensor import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9
_MAX_TRIALS = 25


class Point(NamedTuple):
    """The loss, its slope and its gradient at the distance `step` along the search direction."""

    step: float
    loss: float
    slope: float
    gradient: Tensor


def strong_wolfe(probe: Callable[[float], Point], start: Point, step: float, resolution: float) -> Point:
    """Try `step` first. If trials run out, or steps differ by less than `resolution`, give the best."""
    best, bound = start, None  # once there is a bound, an acceptable step lies between the two
    for _ in range(_MAX_TRIALS):
        point, former = probe(step), best
        if not (point.loss <= start.loss + _DECREASE * step * start.slope and point.loss < best.loss):
            bound = point
        elif abs(point.slope) <= -_CURVATURE * start.slope:
            return point
        else:
            if point.slope * (1 if bound is None else bound.step - best.step) >= 0:
                bound = best
            best = point
        if bound is None:
            step = _cubic_minimum(former, best, step + 0.01 * (step - former.step), 10 * step)
            continue
        low, high = sorted((best.step, bound.step))
        if high - low < resolution:
            break
        margin = 0.1 * (high - low)  # so that the interval keeps shrinking
        step = _cubic_minimum(best, bound, low + margin, high - margin)
    return best


def _cubic_minimum(a: Point, b: Point, low: float, high: float) -> float:
    """The minimum of the cubic that interpolates two points, clamped to `[low, high]`.

    If the cubic has none, the middle of that interval.
    """
    bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step)
    square = bend * bend - a.slope * b.slope
    if math.isfinite(square) and square >= 0:
        root = math.copysign(math.sqrt(square), b.step - a.step)
        if divisor := b.slope - a.slope + 2 * root:
            return min(max(b.step - (b.step - a.step) * (b.slope + root - bend) / divisor, low), high)
    return (low + high) / 2
