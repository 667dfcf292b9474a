"""The products, diagonals and norm limits that Paddle counts as arithmetic rather than linear algebra."""

from __future__ import annotations

from paddle._arguments import SizeLike, as_axis, as_extent, require_tensor, require_tensors
from paddle._keywords import also_named
from paddle.tensor._elementwise import in_widest_float
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ir.dims import product
from paddlewheel.ops.linalg import products as ops
from paddlewheel.ops.linalg import vector_norms, vector_products
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.cumulative import cumprod
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape import diagonals
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "addmm",
    "addmm_",
    "baddbmm",
    "baddbmm_",
    "diagonal",
    "ger",
    "inner",
    "kron",
    "mm",
    "outer",
    "renorm",
    "renorm_",
    "trace",
    "vander",
]


def addmm(
    input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0, name: str | None = None
) -> Tensor:
    """`beta * input + alpha * (x @ y)`."""
    input, x, y = in_widest_float(input, x, y)
    return ops.addmm(input, x, y, float(beta), float(alpha))


def baddbmm(
    input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0, name: str | None = None
) -> Tensor:
    """`addmm` for two equally long stacks of matrices."""
    input, x, y = in_widest_float(input, x, y)
    return ops.baddbmm(input, x, y, float(beta), float(alpha))


def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    """`input @ mat2`."""
    return matmul(input, mat2)


@also_named(input="x", vec2="y")
def outer(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The product of each element of `x` with each of `y`, as a matrix."""
    return into(out, vector_products.outer(x, y))


ger = outer


@also_named(input="x", other="y")
def inner(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The sum of products over the last axis, for each row of `x` with each of `y`. A lone element scales."""
    require_tensors("inner", x=x, y=y)
    if 1 in (product(x.dims), product(y.dims)):
        return x * y
    left, right = (reshape_to(each, (product(each.dims[:-1]), each.dims[-1])) for each in (x, y))
    return reshape_to(matmul(left, right, False, True), x.dims[:-1] + y.dims[:-1])


@also_named(input="x", other="y")
def kron(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The Kronecker product: a copy of `y` for each element of `x`, scaled by it."""
    return ops.kron(x, y)


@also_named(input="x", dim1="axis1", dim2="axis2")
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None) -> Tensor:
    """A view of the diagonal on two axes, as the last axis. A positive `offset` is above the main one."""
    return diagonals.diagonal(x, as_axis(offset), as_axis(axis1), as_axis(axis2))


@also_named(input="x")
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None) -> Tensor:
    """The sum of `diagonal`."""
    return diagonals.trace(x, as_axis(offset), as_axis(axis1), as_axis(axis2))


def vander(x: Tensor, n: SizeLike | None = None, increasing: bool = False, name: str | None = None) -> Tensor:
    """The first `n` powers of a vector, as columns; by default as many as it has elements."""
    require_tensor("vander", x)
    require_rank(x, 1)
    (rows,) = x.dims
    repeated = broadcast_to(reshape_to(x, (rows, 1)), (rows, rows if n is None else as_extent(n)))
    powers = cumprod(repeated, 1, exclusive=True)
    return powers if increasing else flip(powers, (1,))


def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    """Scale down each slice on `axis` whose `p`-norm exceeds `max_norm`."""
    return vector_norms.renorm(x, float(p), as_axis(axis), float(max_norm))


addmm_ = in_place_form(addmm)
baddbmm_ = in_place_form(baddbmm)
renorm_ = in_place_form(renorm)
