"""Functions of more than two tensors."""

from __future__ import annotations

from paddle._arguments import require_tensor
from paddle.sparse.binary import add, matmul, multiply
from paddlewheel.support.errors import InvalidType, names_its_errors
from paddlewheel.tensor.sparse import SparseTensor
from paddlewheel.tensor.tensor import Tensor

__all__ = ["addmm"]


@names_its_errors
def addmm(
    input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0, name: str | None = None
) -> Tensor:
    """`beta * input + alpha * x @ y` for a sparse `x`. The others are both dense or both sparse."""
    require_tensor("addmm", input, "input")
    product = matmul(x, y)
    if isinstance(input, SparseTensor) != isinstance(product, SparseTensor):
        raise InvalidType("`input` and `y` must both be dense, or both be sparse")
    if isinstance(input, SparseTensor):
        return add(multiply(input, beta), multiply(product, alpha))
    return input * beta + product * alpha
