"""Distances and similarities between vectors."""

from __future__ import annotations

from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, to_common_dtype
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.linalg.vector_norms import nonnegative_power, p_norm, stable_p_norm
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.math.reduction import reduce_over, reduce_sum
from paddlewheel.ops.rules import FLOAT, INEXACT, require_kind
from paddlewheel.ops.shape.manipulation import broadcast_tensors
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(widens=True)
def dist(x: Tensor, y: Tensor, p: float = 2.0) -> Tensor:
    return p_norm(x - y, p, asvector=True)


@composite(internal=True, inline=True, widens=True, promote=to_common_dtype)
def cdist(x: Tensor, y: Tensor, p: float, by_product: bool) -> Tensor:
    """The `p`-norm distance from each row of `x` to each row of `y`.

    With `by_product` and `p = 2`, its square is `|x|**2 + |y|**2 - 2 * x @ y.T`.
    """
    require_kind(x, INEXACT)
    if x.ndim < 2 or y.ndim < 2 or differ(x.dims[-1], y.dims[-1]):
        raise InvalidArgument(f"needs rows of equal length, but got shapes {list(x.dims)} and {list(y.dims)}")
    if p < 0:
        raise InvalidArgument(f"`p` is {p}, but must not be negative")
    dtype, by_product = x.dtype, by_product and p == 2 and x.dtype.kind in FLOAT
    if by_product:  # in double precision, since the terms cancel for points that are close
        x, y = as_type(x, DType.FLOAT64), as_type(y, DType.FLOAT64)
    first = reshape_to(x, (*x.dims[:-1], 1, x.dims[-1]))
    second = reshape_to(y, (*y.dims[:-2], 1, *y.dims[-2:]))
    if not by_product:
        return p_norm(first - second, p)
    squares = reduction.sum(first * first, (-1,)) + reduction.sum(second * second, (-1,))
    return as_type(nonnegative_power(squares - 2 * matmul(x, y, False, True), 0.5), dtype)


@composite(internal=True, inline=True, promote=to_common_dtype, widens=True)
def cosine_similarity(x: Tensor, y: Tensor, axis: int, eps: float) -> Tensor:
    """`sum(x * y) / max(norm(x) * norm(y), eps)` along `axis`."""
    require_kind(x, FLOAT)
    x, y = broadcast_tensors([x, y])

    def cosine(x: Tensor, axes: tuple[int, ...]) -> Tensor:
        return reduce_sum(x * y, axes) / maximum(stable_p_norm(x, 2, axes) * stable_p_norm(y, 2, axes), eps)

    return reduce_over(cosine, x, (axis,), False)
