"""A search for a step that meets the strong Wolfe conditions, as a loop that can be recorded.

`optimizer.LBFGS` searches with Python's numbers, since its closure has side effects and cannot be recorded.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from paddle.tensor import ones_like, where, zeros_like
from paddlewheel.capture.control_flow import tree_while_loop
from paddlewheel.tensor.tensor import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9


class Point(NamedTuple):
    """The loss, its slope and its gradient at the distance `step` along the search direction."""

    step: Tensor
    loss: Tensor
    slope: Tensor
    gradient: Tensor


def _either(condition: Tensor, first: Point, second: Point) -> Point:
    return Point(*(where(condition, a, b) for a, b in zip(first, second)))


def _between(a: Point, b: Point) -> Tensor:
    """The minimum of the cubic through two points; the middle if it has none, or that is near an end."""
    width = b.step - a.step
    bend = a.slope + b.slope - 3 * (b.loss - a.loss) / width
    root = (bend * bend - a.slope * b.slope).sqrt() * width.sign()
    share = (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
    return b.step - width * where((share >= 0.1) & (share <= 0.9), share, 0.5)


def strong_wolfe(
    probe: Callable[[Tensor], Point], start: Point, first_step: float, resolution: Tensor, max_trials: int
) -> tuple[Point, Tensor]:
    """The point found, and the number of probes: algorithms 3.5 and 3.6 of Nocedal and Wright.

    If trials run out, or steps differ by less than `resolution`, the point is the best so far.
    """

    def attempt(
        trials: Tensor, _: Tensor, step: Tensor, best: Point, bound: Point, is_bounded: Tensor
    ) -> Any:
        point = probe(step)
        improves = (point.loss <= start.loss + _DECREASE * step * start.slope) & (point.loss < best.loss)
        overshoots = point.slope * where(is_bounded, bound.step - best.step, 1) >= 0
        bound = _either(improves, _either(overshoots, best, bound), point)
        best, is_bounded = _either(improves, point, best), is_bounded | overshoots | ~improves
        is_flat = improves & (point.slope.abs() <= -_CURVATURE * start.slope)
        is_done = is_flat | (is_bounded & ((bound.step - best.step).abs() <= resolution))
        return (
            trials + 1,
            is_done,
            where(is_bounded, _between(best, bound), 2 * step),
            best,
            bound,
            is_bounded,
        )

    no = zeros_like(start.loss, "bool")
    state = zeros_like(no, "int64"), no, ones_like(start.loss) * first_step, start, start, no
    trials, _, _, best, *_ = tree_while_loop(
        lambda trials, is_done, *_: (trials < max_trials) & ~is_done, attempt, state, "the line search"
    )
    return best, trials
