"""Routing tokens to experts that each take at most `capacity` of them, as ERNIE's mixtures do."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import DTypeLike
from paddle.tensor.creation import arange, full
from paddle.tensor.manipulation import concat
from paddle.tensor.search import where
from paddlewheel.ops.casting import as_compute_dtype
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "build_src_rank_and_local_expert_id",
    "cal_aux_loss",
    "expand_modality_expert_id",
    "int_bincount",
    "moe_combine",
    "moe_gate_dispatch",
    "moe_gate_dispatch_partial_nosoftmaxtopk",
]


@on_operands_device
def moe_gate_dispatch_partial_nosoftmaxtopk(
    x: Tensor,
    combine_weights: Tensor,
    expert_id: Tensor,
    k: int,
    capacity: int,
    num_experts: int,
    use_pad: bool,
    expert_start_index: int,
    expert_end_index: int,
    reverse_token_drop: bool,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Group the tokens `x` by the `k` experts that each has chosen, for a range of the experts.

    An expert takes first choices before second ones, and earlier tokens first unless `reverse_token_drop`.
    With `use_pad` it has `capacity` rows. Gives the rows; the weights, with 0 for choices that were not
    taken; each choice's row, as `[k, tokens]`; each row's token, or -1; and for each expert how many tokens
    chose it, and how many it took.
    """
    tokens, first, last = x.shape[0], expert_start_index, expert_end_index
    if x.ndim != 2 or not expert_id.shape == combine_weights.shape == [tokens, k]:
        shapes = x.shape, combine_weights.shape, expert_id.shape
        raise InvalidArgument(f"needs tokens as rows, with {k} weights and experts each, but got {shapes}")
    if not 0 <= first < last <= num_experts or capacity < 1:
        raise InvalidArgument(f"needs a positive capacity and a range of the {num_experts} experts")
    experts, choices = arange(num_experts), expert_id.astype("int64").T
    chosen = (choices.flip(1) if reverse_token_drop else choices).reshape([-1, 1]) == experts
    queue = (chosen.cumsum(0) * chosen).sum(1).reshape([k, -1]) - 1
    queue, asked = queue.flip(1) if reverse_token_drop else queue, chosen.sum(0)
    taken = asked.clip(max=capacity) * ((experts >= first) & (experts < last))
    starts = (experts - first) * capacity if use_pad else taken.cumsum(0) - taken
    is_taken = queue < taken[choices]
    rows = where(is_taken, starts[choices] + queue, -1)

    size = (last - first) * capacity if use_pad else taken.sum().item()
    # One more row at the front takes the choices that were not taken, or stands for no token.
    owners = full([size + 1], -1, "int64").scatter(rows.flatten() + 1, arange(tokens).tile([k]))[1:]
    sources = owners if size else full([1], -1, "int64")
    grouped = concat([x.new_zeros([1, x.shape[1]]), x])[sources + 1]
    weights = where(is_taken.T, combine_weights, 0)
    return grouped, weights, rows.clip(min=0).astype("int32"), owners.astype("int32"), asked, taken


def moe_gate_dispatch(
    x: Tensor,
    gate_logits: Tensor,
    corr_bias: Tensor | None,
    k: int,
    capacity: int,
    use_pad: bool,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Group the tokens by their `k` likeliest experts. `corr_bias` counts for the choice, not the weight.

    Gives the rows, the weights and each choice's row as `moe_gate_dispatch_partial_nosoftmaxtopk` does, then
    the running total of the choices by expert, and the choices.
    """
    experts = gate_logits.shape[-1]
    choices = (gate_logits if corr_bias is None else gate_logits + corr_bias).topk(k)[1]
    grouped, weights, rows, _, asked, _ = moe_gate_dispatch_partial_nosoftmaxtopk(
        x, gate_logits.take_along_axis(choices, 1), choices, k, capacity, experts, use_pad, 0, experts, False
    )
    return grouped, weights, rows, asked.cumsum(0), choices.astype("int32")


def moe_combine(x: Tensor, combine_weights: Tensor, scatter_index: Tensor, name: str | None = None) -> Tensor:
    """For each token, the weighted sum of the rows of `x` that its row of `scatter_index` names."""
    rows = as_compute_dtype(x[scatter_index.reshape(combine_weights.shape)])
    return (rows * combine_weights.unsqueeze(-1)).sum(1).astype(x.dtype)


def cal_aux_loss(
    gate_prob: Tensor,
    dispatch_mask: Tensor,
    tokens_mask: Tensor | None,
    dispatch_tokens_mask: Tensor | None,
    num_experts: int,
    use_group: bool,
    moe_k: int,
    clip_min: float,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The loss that balances experts' loads, the number of tokens, and each expert's choices per token.

    `dispatch_mask` counts the choices of each expert. The masks mark the tokens that count: `tokens_mask`
    those of `gate_prob`, and `dispatch_tokens_mask` those of all ranks.
    """
    dtype, counted = gate_prob.dtype, tokens_mask if dispatch_tokens_mask is None else dispatch_tokens_mask
    tokens = gate_prob.numel() / num_experts if counted is None else counted.astype(dtype).sum()
    tokens = tokens.astype(dtype).clip(min=clip_min)
    load = dispatch_mask.reshape([-1, gate_prob.shape[-1]]).sum(0).astype(dtype).detach() / tokens
    loss = (gate_prob.sum(0) / tokens * load).sum() * num_experts / (moe_k if use_group else 1)
    if tokens_mask is not None and counted is not None and counted.shape[0] != gate_prob.shape[0]:
        # The value is that of this rank's tokens alone, and the gradient its share of all ranks'.
        loss = loss + (tokens / tokens_mask.astype(dtype).sum().clip(min=clip_min) - 1) * loss.detach()
    return loss.astype(dtype), tokens, load


@on_operands_device
def expand_modality_expert_id(
    expert_id: Tensor,
    num_expert_per_modality: int,
    group_size: int,
    modality_offset: int,
    is_group_expert: bool,
    name: str | None = None,
) -> Tensor:
    """Number experts across groups, of which each choice has its own, and across two modalities.

    Each rank has `num_expert_per_modality` experts for text, then as many for images; 0 means one modality.
    """
    if is_group_expert:
        expert_id = expert_id + arange(expert_id.shape[-1], dtype=expert_id.dtype) * group_size
    if not (count := num_expert_per_modality):
        return expert_id
    return expert_id + (expert_id // count + modality_offset) * count


@on_operands_device
def build_src_rank_and_local_expert_id(
    expert_num_global_tensor: Tensor,
    expert_num_global: Sequence[int],
    num_local_experts: int,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """For each row of tokens grouped by expert: the expert's rank, and its number on that rank."""
    experts = arange(len(expert_num_global), dtype="int32").repeat_interleave(expert_num_global_tensor)
    return experts // num_local_experts, experts % num_local_experts


def int_bincount(
    x: Tensor, low: int, high: int, dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """How often each integer from `low` up to but not including `high` occurs."""
    bins = (x.flatten().astype("int64") - low).clip(-1, high - low) + 1  # the outer two take all others
    return bins.bincount(minlength=high - low + 2)[1:-1].astype(dtype or x.dtype)
