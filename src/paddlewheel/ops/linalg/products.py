"""Products of matrices that come down to `matmul`, matrix powers, and the Kronecker product."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math.arithmetic import scale
from paddlewheel.ops.math.reduction import reduce_over, reduce_sum
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.views import broadcast_to, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite()
def bmm(x: Tensor, y: Tensor) -> Tensor:
    if not x.ndim == y.ndim == 3 or differ(x.dims[0], y.dims[0]):
        raise InvalidArgument(
            f"needs two equally long stacks of matrices, but got shapes {list(x.dims)} and {list(y.dims)}"
        )
    return matrix_product(x, y)


@composite(widens=True)
def dot(x: Tensor, y: Tensor) -> Tensor:
    if x.ndim not in (1, 2) or shapes_differ(x.dims, y.dims):
        raise InvalidArgument(
            f"needs two equal shapes of 1 or 2 axes, but got {list(x.dims)} and {list(y.dims)}"
        )
    return reduce_over(reduce_sum, x * y, (-1,), keepdim=False)


@composite(widens=True)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    require_rank(x, 2)
    require_rank(y, 2, "y")
    return _weighted_sum(input, matrix_product(x, y), beta, alpha)


@composite(widens=True)
def baddbmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    return _weighted_sum(input, bmm(x, y), beta, alpha)


def _weighted_sum(input: Tensor, matrices: Tensor, beta: float, alpha: float) -> Tensor:
    """`beta * input + alpha * matrices`. As in BLAS, a `beta` of 0 ignores even a NaN in `input`."""
    kept = input if beta else where(full((), False, DType.BOOL), input, 0)
    return _weighted(broadcast_to(kept, matrices.dims), beta) + _weighted(matrices, alpha)


def _weighted(x: Tensor, weight: float) -> Tensor:
    """`x * weight` in the dtype of `x`. For integers, `scale` would first drop the weight's fraction."""
    return as_type(x * weight, x.dtype) if weight % 1 else scale(x, weight)


@composite()
def kron(x: Tensor, y: Tensor) -> Tensor:
    rank = max(x.ndim, y.ndim)
    blocks, cells = ((1,) * (rank - len(dims)) + dims for dims in (x.dims, y.dims))
    outer_x = reshape_to(x, tuple(size for block in blocks for size in (block, 1)))
    inner_y = reshape_to(y, tuple(size for cell in cells for size in (1, cell)))
    return reshape_to(outer_x * inner_y, tuple(block * cell for block, cell in zip(blocks, cells)))


@composite(internal=True, inline=True)
def outer(x: Tensor, y: Tensor) -> Tensor:
    return reshape_to(x, (product(x.dims), 1)) * raveled(y)
