"""Measures of predictions, computed inside a program."""

from __future__ import annotations

import paddle
from paddle._arguments import require_tensors
from paddle.base.scope import second_names
from paddle.metric import accuracy
from paddle.static.building import create_global_var
from paddle.utils import unique_name
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor

__all__ = ["accuracy", "auc"]


def auc(
    input: Tensor,
    label: Tensor,
    curve: str = "ROC",
    num_thresholds: int = 4095,
    topk: int = 1,
    slide_steps: int = 1,
    ins_tag_weight: Tensor | None = None,
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The area under the ROC or precision-recall ("PR") curve of the probabilities in the last column.

    Gives the area over all runs, that over the last `slide_steps` (0 means all), and the variables that count
    positives and negatives: first for those steps, then for all. Rows with a weight of 0 are left out.
    """
    require_tensors("auc", input=input, label=label)
    require_choice(curve, ("ROC", "PR"), "curve")
    if input.ndim != 2 or topk != 1 or num_thresholds < 1 or slide_steps < 0:
        raise InvalidArgument(
            "needs a 2-D `input`, `topk` of 1, a positive `num_thresholds` and no negative `slide_steps`, "
            f"but got shape {list(input.dims)}, {topk}, {num_thresholds} and {slide_steps}",
            "auc",
        )
    width = num_thresholds + 1
    with context.using(grad_enabled=False, autocast=None):
        bins = (input[:, -1].astype("float64") * num_thresholds).astype("int64")
        is_positive = label.reshape([-1]) != 0
        is_real = True if ins_tag_weight is None else ins_tag_weight.reshape([-1]) != 0
        recent, overall = [], []
        for is_counted in (is_positive & is_real, ~is_positive & is_real):
            counts = paddle.index_add(paddle.zeros([width], "int64"), bins, 0, is_counted.astype("int64"))
            window = create_global_var([max(slide_steps, 1), width], 0, "int64")
            total = create_global_var([1, width], 0, "int64")
            for counter in (window, total):  # PaddleRec resets them between epochs
                second_names[unique_name.generate("_generated_var")] = counter.name
            recent.append(
                write(window, paddle.concat([window[1:], counts[None]]) if slide_steps else window + counts)
            )
            overall.append(write(total, total + counts))
        return _area(overall, curve), _area(recent, curve), recent + overall


def _area(counts: list[Tensor], curve: str) -> Tensor:
    """The area by the trapezoid rule, as the threshold falls. It is 0 while a class has no sample."""
    positives, negatives = (x.sum(0).flip(0).astype("float64") for x in counts)
    hits, misses = positives.cumsum(0), negatives.cumsum(0)
    if curve == "ROC":
        return (negatives * (hits - positives / 2)).sum() / (hits[-1] * misses[-1]).clip(min=1)
    after, before = hits / (hits + misses).clip(min=1), hits + misses - positives - negatives
    earlier = paddle.where(before > 0, (hits - positives) / before.clip(min=1), after)
    return (positives * (earlier + after) / 2).sum() / hits[-1].clip(min=1)
