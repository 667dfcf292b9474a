"""Functions that Paddle fuses by hand."""

from __future__ import annotations

from paddle.nn.functional import linear
from paddlewheel.tensor.tensor import Tensor

__all__ = ["fused_linear"]


def fused_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    transpose_weight: bool = False,
    name: str | None = None,
) -> Tensor:
    """`x @ weight + bias`. With `transpose_weight`, the weight has a row for each output."""
    return linear(x, weight.t() if transpose_weight else weight, bias)
