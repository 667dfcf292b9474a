"""Routing tokens to the experts of a mixture, and back."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import as_dims, require_tensors
from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, cast
from paddlewheel.ops.creation.constants import full, full_int_array, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import as_index, checked_index, index_select, take_along_axis
from paddlewheel.ops.indexing.scatter import scatter
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.normalization.standardization import computed_as
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.manipulation import flatten, unsqueeze
from paddlewheel.ops.shape.views import concat, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["moe_permute", "moe_unpermute"]


def _rows(x: Tensor, index: Tensor, filler: int = 0) -> Tensor:
    """The rows of `x` that `index` names, or `filler` where it is -1."""
    extended = concat([full((1, *x.dims[1:]), filler, x.dtype), x], 0)
    return reshape_to(index_select(extended, flatten(index + 1, 0, -1)), (*index.dims, *x.dims[1:]))


def _routes(routemap: Tensor, experts: int) -> Tensor:
    require_rank(routemap, 2, "expert_routemap_topk")
    return checked_index(as_index(routemap, "expert_routemap_topk") + 1, experts + 1) - 1


def _slots(rowmap: Tensor, routes: Tensor) -> Tensor:
    """The buffer's row for each of a token's routes, or -1."""
    return where(routes < 0, -1, take_along_axis(as_index(rowmap), where(routes < 0, 0, routes), 1))


def moe_permute(
    hidden_states: Tensor,
    scale: Tensor | None,
    expert_routemap_topk: Tensor,
    expert_prob_topk: Tensor,
    num_experts: int,
    tokens_per_expert: Sequence[int],
    padding_alignment: int,
    do_gather: bool = True,
    using_ue8m0_scale: bool = False,
    return_expert_indices: bool = False,
    override_buffer_size: int = -1,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """Copy tokens into a buffer in which each expert has a run of rows, padded to `padding_alignment`.

    Gives the buffer, each token's row by expert (or -1), and each row's probability and `scale`; with
    `return_expert_indices` also its expert. With `override_buffer_size`, the runs are as long as the routes
    need. Without `do_gather`, the buffer and the scales are empty.
    """
    function = "moe_permute"
    require_tensors(function, hidden_states=hidden_states, expert_routemap_topk=expert_routemap_topk)
    routes = _routes(expert_routemap_topk, num_experts)
    if padding_alignment < 1 or (override_buffer_size < 0 and len(tokens_per_expert) != num_experts):
        raise InvalidArgument("needs a positive alignment, and a count of tokens for each expert", function)
    if using_ue8m0_scale and (scale is None or scale.dtype is not DType.INT32):
        raise InvalidType("with `using_ue8m0_scale`, `scale` must be int32", function)
    is_routed = reduction.any_(unsqueeze(routes, (2,)) == iota(num_experts), (1,))
    if override_buffer_size < 0:
        runs = [count + -count % padding_alignment for count in as_dims(tokens_per_expert)]
        lengths, size = full_int_array(tuple(runs), DType.INT64), sum(runs)
    else:
        counts = reduction.sum(is_routed, (0,))
        lengths, size = counts + -counts % padding_alignment, override_buffer_size
    ranks = where(is_routed, cumsum(cast(is_routed, DType.INT64), 0), 0)
    rowmap = where(is_routed, cumsum(lengths, 0) - lengths + checked_index(ranks, lengths + 1) - 1, -1)
    slots = flatten(_slots(rowmap, routes) + 1, 0, 1)  # row 0 takes the routes to no expert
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


def moe_unpermute(
    hidden_states_unzipped: Tensor,
    zipped_expertwise_rowmap: Tensor,
    expert_routemap_topk: Tensor,
    token_prob_unzipped: Tensor,
    total_zipped_tokens: int,
    num_experts: int,
    using_mix_precision: bool = True,
    using_weighted_combine: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Each token as the sum of its rows in the buffer of `moe_permute`, and the probabilities by route.

    `using_weighted_combine` weights the rows by those. Sums are in at least float32, so
    `using_mix_precision` does nothing.
    """
    function, buffer = "moe_unpermute", hidden_states_unzipped
    require_tensors(function, hidden_states_unzipped=buffer, expert_routemap_topk=expert_routemap_topk)
    slots = _slots(zipped_expertwise_rowmap, _routes(expert_routemap_topk, num_experts))
    if differ(slots.dims[0], total_zipped_tokens):
        raise InvalidArgument(
            f"there are routes for {slots.dims[0]} tokens, not {total_zipped_tokens}", function
        )
    rows, shares = computed_as(_rows(buffer, slots)), _rows(flatten(token_prob_unzipped, 0, -1), slots)
    weighted = rows * unsqueeze(shares, (2,)) if using_weighted_combine else rows
    return as_type(reduction.sum(weighted, (1,)), buffer.dtype), shares
