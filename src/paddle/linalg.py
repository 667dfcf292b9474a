"""Linear algebra."""

from __future__ import annotations

from paddle.tensor.linalg import matmul, norm, vector_norm
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import matrix_exponential

__all__ = ["matmul", "matrix_exp", "norm", "vector_norm"]


def matrix_exp(x: Tensor, name: str | None = None) -> Tensor:
    """The exponential of a square matrix, of each in a stack, or of a 0-D tensor."""
    return matrix_exponential.matrix_exp(x)
