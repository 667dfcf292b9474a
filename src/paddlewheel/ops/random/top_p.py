"""Top-p (nucleus) sampling: drawing a token from the likeliest few."""

from __future__ import annotations

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import take_along_axis
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.math.arithmetic import maximum, minimum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.random.generation import key_from, random_unit
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.search.sorting import argsort
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True, widens=True)
def nucleus_draw(
    x: Tensor, ps: Tensor, threshold: Tensor | None, seeds: Tensor | None, seed: int, truncates: bool
) -> Tensor:
    """One token for each row of probabilities `x`, from the likeliest ones whose mass reaches `ps`.

    If `truncates`, the last of those keeps only as much probability as makes the mass equal `ps`.
    """
    require_rank(x, 2)
    require_kind(x, FLOAT)
    column = (x.dims[0], 1)
    ordered, order = argsort(x, 1, True)
    ahead, limit = cumsum(ordered, 1, False, True), reshape_to(ps, column)
    eligible = (ahead < limit) & (ordered > 0)
    if threshold is not None:
        eligible = eligible & (ordered >= reshape_to(threshold, column))
    mass = reduce_sum(where(eligible, ordered, 0), (1,))
    if seeds is None:
        unit = random_unit(key_from(seed), column, x.dtype)
    else:
        unit = random_unit(
            as_type(as_index(reshape_to(seeds, column), "topp_seed"), DType.UINT64), (), x.dtype
        )
    drawn = unit * (minimum(mass, limit) if truncates else mass)
    reached = reduce_sum(as_type(eligible & (ahead <= drawn), DType.INT64), (1,))
    return take_along_axis(order, maximum(reached - 1, 0), 1)
