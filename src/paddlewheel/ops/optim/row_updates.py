"""An optimizer's step on the rows that a row-sparse gradient names."""

from __future__ import annotations

from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.indexing.rows import row_totals
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.optim.optimizers import Rule, stepped
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True)
def optimizer_row_step(
    rule: Rule,
    param: Tensor,
    rows: Tensor,
    values: Tensor,
    rate: Tensor,
    rate_factor: Tensor | None,
    master: Tensor | None,
    *state: Tensor,
) -> None:
    """`optimizer_step` on `rows` alone. State that is no matrix, such as beta's power, changes whole."""
    rows, grad, _ = row_totals(rows, as_wide(values))
    targets = (param, master, *state)
    weight, *old = (
        take(x, [rows], 0) if x.ndim == 2 else x for x in (param if master is None else master, *state)
    )
    weight, *new = stepped(rule, as_wide(weight), grad, rate, rate_factor, old)
    for target, value in zip(targets, (weight, weight, *new), strict=True):
        if target is not None:
            if target.ndim == 2:
                value = put(target, [rows], as_type(value, target.dtype), 0, "assign")
            write(target, as_type(value, target.dtype))
