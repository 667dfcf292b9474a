"""Products of vectors and matrices."""

from __future__ import annotations

from typing import Any

from paddle._arguments import AxesLike, DTypeLike, as_axes, require_tensors
from paddle._keywords import also_named
from paddle.tensor.inplace import into
from paddlewheel.core.dtypes import as_dtype
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops import norms, products
from paddlewheel.ops.matmul import matmul as matmul_op
from paddlewheel.ops.rules import as_type
from paddlewheel.ops.views import transpose

__all__ = ["bmm", "dot", "matmul", "norm", "t"]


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


@also_named(ord="p", dim="axis")
def vector_norm(
    x: Tensor,
    p: float = 2.0,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The `p`-norm of the elements on the given axes. `p=0` counts those that are not zero."""
    x = x if dtype is None else as_type(x, as_dtype(dtype))
    return into(out, norms.vector_norm(x, p, as_axes(axis), keepdim))


@also_named(input="x", A="x", ord="p", dim="axis")
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: AxesLike = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of all elements, of the vectors on one axis or of the matrices on two; Euclidean by default.

    For matrices, `p` is "fro", 1, -1, inf or -inf.
    """
    axes = as_axes(axis)
    if p is None or p == "fro" or len(axes) != 2:
        order: Any = 2 if p in (None, "fro") else p
        return vector_norm(x, order, axes, keepdim, dtype=dtype, out=out)
    x = x if dtype is None else as_type(x, as_dtype(dtype))
    return into(out, norms.induced_norm(x, p, axes, keepdim))


def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix, as a view. A vector or a number is its own."""
    require_tensors("t", input=input)
    if input.ndim > 2:
        raise InvalidArgument(f"takes at most 2 axes, but got shape {list(input.dims)}; use transpose", "t")
    return transpose(input, (1, 0)) if input.ndim == 2 else input
