"""What all losses share: the check of their labels, promotion, and the final reduction."""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.casting import as_type, common_dtype
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.reduction import mean, sum
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

Pair = tuple[Tensor, Tensor]

REDUCTIONS = ("mean", "sum", "none")


def reduce_loss(loss: Tensor, reduction: str, weights: Tensor | None = None) -> Tensor:
    """Apply a loss's `reduction`. With `weights`, a mean divides by their total, or by 1 if that is 0."""
    require_choice(reduction, REDUCTIONS, "reduction")
    if reduction != "mean":
        return sum(loss) if reduction == "sum" else loss
    if weights is None:
        return mean(loss)
    total = sum(weights)
    return sum(loss) / where(total == 0, 1, total)


def like_input(label: Tensor, input: Tensor, name: str = "label") -> Tensor:
    """`label`, which must have the shape of `input`, in its dtype."""
    if shapes_differ(label.dims, input.dims):
        raise InvalidArgument(f"`{name}` has shape {list(label.dims)}, but the input has {list(input.dims)}")
    return as_type(label, input.dtype)


def in_common_float(*args: Any) -> tuple[Any, ...]:
    """A `promote` rule: float operands in their common dtype, so a loss is as wide as the widest of them."""
    floats = [x for x in args if isinstance(x, Tensor) and x.dtype.is_inexact]
    if all(x.dtype is floats[0].dtype for x in floats):
        return args
    dtype = common_dtype(floats)
    return tuple(as_type(x, dtype) if isinstance(x, Tensor) and x.dtype.is_inexact else x for x in args)
