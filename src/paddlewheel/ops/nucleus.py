"""Drawing a token from the likeliest few."""

from __future__ import annotations

from paddlewheel.core.dtypes import DType
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.arithmetic import maximum, minimum
from paddlewheel.ops.cumulative import cumsum
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.gather import as_index, take_along_axis
from paddlewheel.ops.random import key_from, random_unit
from paddlewheel.ops.reduction import reduce_sum
from paddlewheel.ops.rules import FLOAT, as_type, require_kind, require_rank
from paddlewheel.ops.search import argsort
from paddlewheel.ops.views import regroup


@composite(inline=True, widens=True)
def nucleus_draw(
    x: Tensor, ps: Tensor, threshold: Tensor | None, seeds: Tensor | None, seed: int, truncates: bool
) -> Tensor:
    """One column for each row of probabilities. If `truncates`, the nucleus's last one is cut to fit `ps`."""
    require_rank(x, 2)
    require_kind(x, FLOAT)
    column = (x.dims[0], 1)
    ordered, order = argsort(x, 1, True)
    ahead, limit = cumsum(ordered, 1, False, True), regroup(ps, column)
    eligible = (ahead < limit) & (ordered > 0)
    if threshold is not None:
        eligible = eligible & (ordered >= regroup(threshold, column))
    mass = reduce_sum(where(eligible, ordered, 0), (1,))
    if seeds is None:
        unit = random_unit(key_from(seed), column, x.dtype)
    else:
        unit = random_unit(as_type(as_index(regroup(seeds, column), "topp_seed"), DType.UINT64), (), x.dtype)
    drawn = unit * (minimum(mass, limit) if truncates else mass)
    reached = reduce_sum(as_type(eligible & (ahead <= drawn), DType.INT64), (1,))
    return take_along_axis(order, maximum(reached - 1, 0), 1)
