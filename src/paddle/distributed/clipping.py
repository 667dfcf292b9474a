"""Clipping by the norm of all gradients, when each rank has only some of them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from paddle.distributed.communication import all_reduce
from paddle.distributed.communication.group import Group
from paddle.distributed.topology import HybridCommunicateGroup
from paddle.nn.clip import ClipGradBase, ClipGradByGlobalNorm, Given, Pairs
from paddle.optimizer import Optimizer
from paddle.optimizer.groups import groups_of
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.optim.clipping import joint_squared_norm, limiter_for, scale_in_place
from paddlewheel.tensor.row_sparse import merge_duplicates
from paddlewheel.tensor.tensor import Tensor


class HybridParallelClipGrad(ClipGradBase):
    """`ClipGradByGlobalNorm` that counts each element of the model once, whichever ranks hold it.

    `split_norm_comm` and `timers` are hints.
    """

    def __init__(
        self,
        clip: ClipGradByGlobalNorm,
        hcg: HybridCommunicateGroup | None,
        split_norm_comm: bool = False,
        timers: object = None,
    ) -> None:
        self._clip, self._hcg = clip, hcg
        self._sharding_group = hcg.get_sharding_parallel_group() if hcg else None
        self._uncounted: Collection[Tensor] = ()
        """Parameters that another rank of the sharding group has too, and counts."""

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_clip"), name)

    def _dygraph_clip(self, params_grads: Given) -> Pairs:
        pairs = [(x, grad) for x, grad in params_grads if grad is not None]
        clipped = [(x, merge_duplicates(grad)) for x, grad in pairs if getattr(x, "need_clip", True)]
        whole: list[Tensor] = []
        split: list[Tensor] = []
        for x, grad in clipped:
            if getattr(x, "is_firstly_shared", True) and x not in self._uncounted:
                (split if getattr(x, "is_distributed", False) else whole).append(grad)
        totals = _squared_norm(split), _squared_norm(whole)
        self._global_norm(*totals)
        factor = limiter_for(totals[0] + totals[1], self._clip.clip_norm)
        for _, grad in clipped:
            scale_in_place(grad, factor)
        return pairs

    def _global_norm(self, split: Tensor, whole: Tensor) -> None:
        """Add up, in place, the ranks' squared norms of tensor-parallel parts and of whole tensors.

        PaddleFormers wraps this method to log the norm.
        """
        groups = [(split, self._sharding_group), (whole, self._sharding_group)]
        if self._hcg is not None:
            groups += (
                (split, self._hcg.get_pp_mp_parallel_group()),
                (whole, self._hcg.get_pipe_parallel_group()),
            )
        for total, group in groups:
            if group is not None and group.nranks > 1:
                all_reduce(total, group=group)


def _squared_norm(gradients: list[Tensor]) -> Tensor:
    """In float64, since ranks must agree on a dtype whatever gradients they have."""
    return cast(joint_squared_norm(gradients), DType.FLOAT64) if gradients else full((), 0, DType.FLOAT64)


def clip_over_ranks(
    optimizer: Optimizer,
    hcg: HybridCommunicateGroup | None,
    sharding_group: Group | None = None,
    uncounted: Collection[Tensor] = (),
) -> None:
    """Make each of an optimizer's clips by global norm take in the gradients of the other ranks."""

    def spread(clip: Any) -> Any:
        clip = HybridParallelClipGrad(clip, hcg) if isinstance(clip, ClipGradByGlobalNorm) else clip
        if isinstance(clip, HybridParallelClipGrad) and sharding_group is not None:
            clip._sharding_group, clip._uncounted = sharding_group, uncounted
        return clip

    shared = optimizer._grad_clip
    optimizer._grad_clip = spread(shared)
    for group in groups_of(optimizer._param_groups):
        group["grad_clip"] = (
            optimizer._grad_clip if group["grad_clip"] is shared else spread(group["grad_clip"])
        )
