"""Routing tokens to the experts of a mixture, and back."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type, cast
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import index_select, take_along_axis
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.scatter import scatter
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.manipulation import flatten, unsqueeze
from paddlewheel.ops.shape.sizes import full_int_array
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _rows(x: Tensor, index: Tensor, filler: int = 0) -> Tensor:
    """The rows of `x` that `index` names, or `filler` where it is -1."""
    extended = concat([full((1, *x.dims[1:]), filler, x.dtype), x], 0)
    return reshape_to(index_select(extended, flatten(index + 1, 0, -1)), (*index.dims, *x.dims[1:]))


def _routes(routemap: Tensor, experts: int) -> Tensor:
    """`routemap` as checked indices: for each token, the experts that it goes to, or -1."""
    require_rank(routemap, 2, "expert_routemap_topk")
    return checked_index(as_index(routemap, "expert_routemap_topk") + 1, experts + 1) - 1


def _slots(rowmap: Tensor, routes: Tensor) -> Tensor:
    """The buffer's row for each of a token's routes, or -1."""
    return where(routes < 0, -1, take_along_axis(as_index(rowmap), where(routes < 0, 0, routes), 1))


@composite(internal=True, inline=True)
def moe_permute(
    hidden_states: Tensor,
    scale: Tensor | None,
    expert_routemap_topk: Tensor,
    expert_prob_topk: Tensor,
    num_experts: int,
    tokens_per_expert: Dims,
    padding_alignment: Extent,
    do_gather: bool,
    return_expert_indices: bool,
    override_buffer_size: Extent | None,
) -> tuple[Tensor, ...]:
    """Tokens grouped by expert, each token's row by expert, and each row's probability, scale and expert.

    With `override_buffer_size`, the routes give each expert's count, and `tokens_per_expert` is not read.
    """
    routes = _routes(expert_routemap_topk, num_experts)
    is_routed = reduction.any_(unsqueeze(routes, (2,)) == iota(num_experts), (1,))
    if override_buffer_size is None:
        runs = [count + -count % padding_alignment for count in tokens_per_expert]
        lengths, size = full_int_array(tuple(runs), DType.INT64), sum(runs)
    else:
        counts = reduction.sum(is_routed, (0,))
        lengths, size = counts + -counts % padding_alignment, override_buffer_size
    # A token's row is the start of its expert's run plus the number of earlier tokens with that expert.
    ranks = where(is_routed, cumsum(cast(is_routed, DType.INT64), 0), 0)
    rowmap = where(is_routed, cumsum(lengths, 0) - lengths + checked_index(ranks, lengths + 1) - 1, -1)
    slots = flatten(_slots(rowmap, routes) + 1, 0, 1)  # row 0 takes the routes to no expert
    # The inverse map: for each row, the flat index of the route that fills it, or -1 for padding.
    route = narrow(scatter(full((size + 1,), -1, DType.INT64), slots, iota(slots.dims[0])), 0, 1, size)
    tokens = narrow(route // routes.dims[1], 0, 0, size if do_gather else 0)
    results = (
        _rows(hidden_states, tokens),
        cast(rowmap, DType.INT32),
        unsqueeze(_rows(flatten(expert_prob_topk, 0, 1), route), (1,)),
        full((0,), 0, DType.FLOAT32) if scale is None else _rows(scale, tokens),
    )
    if return_expert_indices:
        return *results, cast(_rows(flatten(routes, 0, 1), route, -1), DType.INT32)
    return results


@composite(internal=True, inline=True)
def moe_unpermute(
    buffer: Tensor,
    rowmap: Tensor,
    routemap: Tensor,
    probabilities: Tensor,
    num_experts: int,
    is_weighted: bool,
) -> tuple[Tensor, Tensor]:
    """The sum of each token's rows in the buffer of `moe_permute`, and the probability of each route."""
    slots = _slots(rowmap, _routes(routemap, num_experts))
    rows, shares = as_compute_dtype(_rows(buffer, slots)), _rows(flatten(probabilities, 0, -1), slots)
    weighted = rows * unsqueeze(shares, (2,)) if is_weighted else rows
    return as_type(reduction.sum(weighted, (1,)), buffer.dtype), shares
