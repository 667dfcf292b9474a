"""Loss scaling, which keeps small gradients from vanishing in float16 (Micikevicius et al., 2018)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.reduction import any_
from paddlewheel.ops.rules import INEXACT, require_kind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_SMALLEST_SCALE = float(np.finfo(np.float32).smallest_normal)


@composite()
def check_finite_and_unscale(x: Sequence[Tensor], scale: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
    """Each tensor divided by `scale`, and whether any quotient has an infinity or a NaN."""
    quotients, found = [], full((1,), False, DType.BOOL)
    for gradient in x:
        require_kind(gradient, INEXACT)
        quotients.append(as_type(as_wide(gradient) / reshape_to(scale, ()), gradient.dtype))
        found = found | any_(~isfinite(quotients[-1]))
    return tuple(quotients), found


class Schedule(NamedTuple):
    """When, and by what factors, the scale grows and shrinks."""

    incr_ratio: float
    decr_ratio: float
    incr_every_n_steps: int
    decr_every_n_nan_or_inf: int


@composite(internal=True, inline=True)
def next_loss_scaling(
    overflowed: Tensor, scale: Tensor, good_steps: Tensor, bad_steps: Tensor, schedule: Schedule
) -> tuple[Tensor, Tensor, Tensor]:
    """The scale and the lengths of the present runs of good and bad steps, after one more step."""
    good_steps, bad_steps = where(overflowed, 0, good_steps + 1), where(overflowed, bad_steps + 1, 0)
    grows, shrinks = good_steps >= schedule.incr_every_n_steps, bad_steps >= schedule.decr_every_n_nan_or_inf
    changed = where(grows, scale * schedule.incr_ratio, where(shrinks, scale * schedule.decr_ratio, scale))
    is_usable = isfinite(changed) & (changed >= _SMALLEST_SCALE)  # from 0 or infinity there is no way back
    return where(is_usable, changed, scale), where(grows, 0, good_steps), where(shrinks, 0, bad_steps)
