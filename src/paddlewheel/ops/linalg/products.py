"""Products of matrices that come down to `matmul`, matrix powers, and the Kronecker product."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matmul, matrix_product
from paddlewheel.ops.linalg.matrices import identity_like, square_dims
from paddlewheel.ops.linalg.solvers import inverse
from paddlewheel.ops.math.arithmetic import scale
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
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


@composite()
def mv(x: Tensor, vec: Tensor) -> Tensor:
    require_rank(x, 2)
    require_rank(vec, 1, "vec")
    return matmul(x, vec)


def _chain_order(sizes: Sequence[int]) -> dict[tuple[int, int], tuple[int, int]]:
    """Matrix-chain ordering: for each run of factors `[start, stop)`, its least cost and best split."""
    best = {(start, start + 1): (0, 0) for start in range(len(sizes) - 1)}
    for length in range(2, len(sizes)):
        for start, stop in enumerate(range(length, len(sizes))):
            best[start, stop] = min(
                (best[start, cut][0] + best[cut, stop][0] + sizes[start] * sizes[cut] * sizes[stop], cut)
                for cut in range(start + 1, stop)
            )
    return best


@composite()
def multi_dot(x: Sequence[Tensor]) -> Tensor:
    if len(x) < 2 or any(y.ndim != 2 for y in x[1:-1]) or {x[0].ndim, x[-1].ndim} - {1, 2}:
        raise InvalidArgument(
            "needs two or more matrices, of which the first and the last may be vectors, "
            f"but got shapes {[list(y.dims) for y in x]}"
        )
    sizes = [(1, *x[0].dims)[-2], *(y.dims[0] for y in x[1:]), (*x[-1].dims, 1)[1]]
    best = _chain_order([size if isinstance(size, int) else 1 for size in sizes])

    def multiplied(start: int, stop: int) -> Tensor:
        cut = best[start, stop][1]
        return matmul(multiplied(start, cut), multiplied(cut, stop)) if cut else x[start]

    return multiplied(0, len(x))


@composite(widens=True)
def matrix_power(x: Tensor, n: int) -> Tensor:
    """By repeated squaring, of the inverse if `n` is negative."""
    square_dims(x)
    if n == 0:  # still a function of `x`, with a gradient of zeros
        return where(full((), True, DType.BOOL), identity_like(x), x)
    base = out = inverse(x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        out = out @ out @ base if bit == "1" else out @ out
    return out
