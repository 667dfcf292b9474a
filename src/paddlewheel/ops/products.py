"""Products of vectors and matrices that come down to `matmul`, or to a sum of products."""

from __future__ import annotations

from paddlewheel.core.dims import differ, product, shapes_differ
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.arithmetic import scale
from paddlewheel.ops.creation import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.matmul import matrix_product
from paddlewheel.ops.reduction import over, reduce_sum
from paddlewheel.ops.rules import as_type, require_rank
from paddlewheel.ops.views import broadcast_to, raveled, regroup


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
    return over(reduce_sum, x * y, (-1,), keepdim=False)


@composite(widens=True)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    require_rank(x, 2)
    require_rank(y, 2, "y")
    return _weighted_sum(input, matrix_product(x, y), beta, alpha)


@composite(widens=True)
def baddbmm(input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0) -> Tensor:
    return _weighted_sum(input, bmm(x, y), beta, alpha)


def _weighted_sum(input: Tensor, matrices: Tensor, beta: float, alpha: float) -> Tensor:
    """As in BLAS, a `beta` of 0 ignores even a NaN in `input`."""
    kept = input if beta else where(full((), False, DType.BOOL), input, 0)
    return _weighted(broadcast_to(kept, matrices.dims), beta) + _weighted(matrices, alpha)


def _weighted(x: Tensor, weight: float) -> Tensor:
    """For integers, `scale` would drop the fraction of `weight`."""
    return as_type(x * weight, x.dtype) if weight % 1 else scale(x, weight)


@composite()
def kron(x: Tensor, y: Tensor) -> Tensor:
    rank = max(x.ndim, y.ndim)
    blocks, cells = ((1,) * (rank - len(dims)) + dims for dims in (x.dims, y.dims))
    spread_x = regroup(x, tuple(size for block in blocks for size in (block, 1)))
    spread_y = regroup(y, tuple(size for cell in cells for size in (1, cell)))
    return regroup(spread_x * spread_y, tuple(block * cell for block, cell in zip(blocks, cells)))


@composite(inline=True)
def outer(x: Tensor, y: Tensor) -> Tensor:
    return regroup(x, (product(x.dims), 1)) * raveled(y)
