"""`softmax` with PyTorch's arguments."""

from __future__ import annotations

from paddle._arguments import DTypeLike, as_axis, in_dtype, require_tensor
from paddle.tensor.inplace import into
from paddlewheel.ops.nn import activation
from paddlewheel.tensor.tensor import Tensor

__all__ = ["softmax"]


def softmax(
    input: Tensor, dim: int | None = None, dtype: DTypeLike | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`: by default 0 for a tensor of 0, 1 or 3 axes, else 1."""
    require_tensor("softmax", input, "input")
    if dim is None:
        dim = 0 if input.ndim in (0, 1, 3) else 1
    return into(out, activation.softmax(in_dtype(input, dtype), as_axis(dim)))
