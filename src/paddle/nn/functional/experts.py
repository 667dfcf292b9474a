"""Routing tokens to the experts of a mixture, and back."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import as_axis, as_dims, as_extent, require_tensors
from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.nn import experts
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["moe_permute", "moe_unpermute"]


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
    if padding_alignment < 1 or (override_buffer_size < 0 and len(tokens_per_expert) != num_experts):
        raise InvalidArgument("needs a positive alignment, and a count of tokens for each expert", function)
    if using_ue8m0_scale and (scale is None or scale.dtype is not DType.INT32):
        raise InvalidType("with `using_ue8m0_scale`, `scale` must be int32", function)
    size = None if override_buffer_size < 0 else as_extent(override_buffer_size)
    return experts.moe_permute(
        hidden_states,
        scale,
        expert_routemap_topk,
        expert_prob_topk,
        as_axis(num_experts),
        as_dims(tokens_per_expert) if size is None else (),
        as_extent(padding_alignment),
        bool(do_gather),
        bool(return_expert_indices),
        size,
    )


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
    operands = buffer, zipped_expertwise_rowmap, expert_routemap_topk, token_prob_unzipped
    tokens, shares = experts.moe_unpermute(*operands, as_axis(num_experts), bool(using_weighted_combine))
    if differ(tokens.dims[0], total_zipped_tokens):
        raise InvalidArgument(
            f"there are routes for {tokens.dims[0]} tokens, not {total_zipped_tokens}", function
        )
    return tokens, shares
