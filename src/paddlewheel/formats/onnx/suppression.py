"""Non-maximum suppression as loops over blocks of boxes.

ONNX's NonMaxSuppression node would give other results. It has no adaptive threshold and no boxes in pixels,
it mirrors a box that is inside out, and it never suppresses one without area.

A box depends only on the better boxes of its class. So all classes share one loop, which may end as soon as
it has found enough.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from paddlewheel.formats.onnx.overlaps import pairwise_iou
from paddlewheel.formats.onnx.selection import (
    as_column,
    at_most,
    count_true,
    index_scalar,
    rows,
    true_positions,
)
from paddlewheel.ir.dims import smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.control_flow import loop
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import maximum, minimum
from paddlewheel.ops.math.reduction import reduce_max, reduce_min
from paddlewheel.ops.math.transcendental import exp
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor, item_of

_BLOCK = 128
"""How many boxes are compared with others at a time, which keeps memory linear."""


def _line_max(x: Tensor) -> Tensor:
    return reshape_to(reduce_max(x, (1,)), x.dims[:1])


class Candidates(NamedTuple):
    """Boxes and their classes. Within a class, better boxes come first."""

    boxes: Tensor
    labels: Tensor
    pixel: bool

    @property
    def total(self) -> Tensor:
        return index_scalar(self.labels.dims[0])

    def block(self, start: Tensor) -> Tensor:
        """The positions of the next block of boxes."""
        return iota(smaller(item_of(self.total - start), _BLOCK)) + start

    def relevant(self, earlier: Tensor, block: Tensor) -> Tensor:
        """Those `earlier` boxes that may share a class with the block. They are few if classes are sorted."""
        lowest = reduce_min(rows(self.labels, block), (0,))
        return rows(earlier, true_positions(rows(self.labels, earlier) >= lowest))

    def compare(self, block: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        """For each pair: the overlap, and whether the other box is a better one of the same class."""
        overlaps = pairwise_iou(rows(self.boxes, block), rows(self.boxes, others), self.pixel)
        same_class = as_column(rows(self.labels, block)) == rows(self.labels, others)
        return overlaps, same_class & (others < as_column(block))


def _adapted(threshold: float, eta: float, is_survivor: Tensor, dtype: DType) -> Tensor | float:
    """Each box's threshold: it is multiplied by `eta` for each better survivor, while it is above 0.5."""
    if eta >= 1 or threshold <= 0.5:
        return threshold
    steps = math.ceil(math.log(0.5 / threshold, eta)) if eta > 0 else 1
    exponents = as_type(minimum(count_true(is_survivor), steps), DType.FLOAT64)
    return as_type(threshold * eta**exponents, dtype)


def survivors(
    candidates: Candidates, threshold: float, eta: float = 1.0, limit: int = -1, nan_suppresses: bool = True
) -> Tensor:
    """The first `limit` boxes that overlap no better survivor of their class by more than `threshold`."""

    def settle_block(start: Tensor, kept: Tensor) -> list[Tensor]:
        block = candidates.block(start)
        earlier = candidates.relevant(kept, block)
        overlaps, is_better = candidates.compare(block, concat([earlier, block]))
        overlaps = where(overlaps == overlaps, overlaps, math.inf if nan_suppresses else -math.inf)

        # Each round is right about at least one more box, so the fixed point is the greedy result.
        def refine(alive: Tensor) -> list[Tensor]:
            is_survivor = is_better & concat([full(earlier.dims, True, DType.BOOL), alive])
            worst = _line_max(where(is_survivor, overlaps, -math.inf))
            following = worst <= _adapted(threshold, eta, is_survivor, worst.dtype)
            return [count_true(following ^ alive) > 0, following]

        (alive,) = loop(full((), True, DType.BOOL), [full(block.dims, True, DType.BOOL)], refine)
        kept = concat([kept, rows(block, true_positions(alive))])
        goes_on = start + _BLOCK < candidates.total
        return [
            goes_on & (index_scalar(kept.dims[0]) < limit) if limit >= 0 else goes_on,
            start + _BLOCK,
            kept,
        ]

    _, kept = loop(candidates.total > 0, [index_scalar(0), full((0,), 0, DType.INT64)], settle_block)
    return at_most(kept, limit)


def decayed_scores(
    candidates: Candidates, scores: Tensor, gaussian_sigma: float | None, floor: float, limit: int
) -> Tensor:
    """Matrix NMS: the scores of the leading boxes, lowered by their overlaps with better ones.

    With a `limit`, `scores` must fall throughout, and the result ends once it holds that many of the best
    scores above `floor`.
    """

    def decay_block(start: Tensor, worst: Tensor, lowered: Tensor) -> list[Tensor]:
        block = candidates.block(start)
        others = concat([candidates.relevant(iota(item_of(start)), block), block])
        overlaps, is_better = candidates.compare(block, others)
        worst = concat([worst, _line_max(where(is_better & (overlaps > 0), overlaps, 0))])
        theirs = rows(worst, others)
        if gaussian_sigma is None:
            decays = (1 - overlaps) / (1 - theirs)
        else:
            decays = exp((theirs * theirs - overlaps * overlaps) * gaussian_sigma)
        least = reshape_to(reduce_min(where(is_better & (decays < 1), decays, 1), (1,)), block.dims)
        lowered = concat([lowered, rows(scores, block) * least])
        goes_on = start + _BLOCK < candidates.total
        if limit >= 0:  # no later box can beat a score above the block's last
            last = rows(scores, index_scalar(lowered.dims[0] - 1))
            goes_on &= count_true(lowered > maximum(last, floor)) < limit
        return [goes_on, start + _BLOCK, worst, lowered]

    nothing = full((0,), 0, scores.dtype)
    return loop(candidates.total > 0, [index_scalar(0), nothing, nothing], decay_block)[2]
