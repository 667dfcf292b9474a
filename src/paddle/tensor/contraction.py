"""Einstein summation."""

from __future__ import annotations

from paddlewheel.ops.linalg.einsum import contract
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Multiply the operands, and sum over the labels that the result lacks: `"bij,bjk->bik"` is `bmm`.

    Labels are letters, and as in Paddle their case is ignored. `...` stands for the other axes, and axes of
    size 1 broadcast. Without `->`, the result has `...` and then the labels that occur once, in order.
    """
    if not isinstance(equation, str):
        raise InvalidType(f"`equation` must be a string, but got {type(equation).__name__}", "einsum")
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    return contract(operands, equation.lower())
