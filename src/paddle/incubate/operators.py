"""Masked softmaxes, and marking a loss."""

from __future__ import annotations

from paddle._arguments import require_tensor
from paddlewheel.ops.nn import fused
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["identity_loss", "softmax_mask_fuse", "softmax_mask_fuse_upper_triangle"]


def softmax_mask_fuse(x: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    """`softmax(x + mask)` of the scores `[batch, heads, queries, keys]`."""
    return fused.masked_softmax(x, mask)


def softmax_mask_fuse_upper_triangle(x: Tensor) -> Tensor:
    """The softmax of the scores `[batch, heads, queries, keys]`, with zeros above the diagonal."""
    return fused.causal_softmax(x)


def identity_loss(x: Tensor, reduction: str | int = "none") -> Tensor:
    """The "sum" (or 0) of `x`, its "mean" (or 1), or with "none" (or 2) a copy."""
    require_tensor("identity_loss", x)
    match reduction.lower() if isinstance(reduction, str) else reduction:
        case "sum" | 0:
            return x.sum()
        case "mean" | 1:
            return x.mean()
        case "none" | 2:
            return x.clone()
    raise InvalidType(f"`reduction` is {reduction!r}, but must be 'sum', 'mean' or 'none'", "identity_loss")
