"""Limits on the norms of gradients."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from paddlewheel.core.dtypes import DType
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import reduction
from paddlewheel.ops.arithmetic import abs, add, sqrt, square
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.rules import as_type


@composite(inline=True)
def norm_limiter(x: Sequence[Tensor], max_norm: float) -> Tensor:
    """The factor, at most 1, that brings the joint L2 norm of the tensors down to `max_norm`."""
    widened = (as_type(part, DType.FLOAT32) if part.dtype.is_narrow else part for part in x)
    norm = sqrt(reduce(add, [reduction.sum(square(abs(part))) for part in widened]))
    return where(norm <= max_norm, 1, max_norm / norm)


@composite(widens=True)
def clip_by_norm(x: Tensor, max_norm: float) -> Tensor:
    return x * norm_limiter((x,), max_norm)
