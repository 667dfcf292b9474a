"""Products of vectors and matrices."""

from __future__ import annotations

from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import products
from paddlewheel.ops.matmul import matmul as matmul_op
from paddlewheel.ops.views import transpose

__all__ = ["bmm", "dot", "matmul", "t"]


@also_named(input="x", other="y")
def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`x @ y`, for vectors, matrices and stacks of matrices whose leading axes broadcast."""
    return into(out, matmul_op(x, y, transpose_x, transpose_y))


@also_named(input="x", mat2="y")
def bmm(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The products of two equally long stacks of matrices."""
    return into(out, products.bmm(x, y))


@also_named(input="x", tensor="y")
def dot(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inner product of two vectors, or of each pair of rows of two matrices."""
    return into(out, products.dot(x, y))


def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix, as a view. A vector or a number is its own."""
    if input.ndim > 2:
        raise InvalidArgument(f"takes at most 2 axes, but got shape {list(input.dims)}; use transpose", "t")
    return transpose(input, (1, 0)) if input.ndim == 2 else input
