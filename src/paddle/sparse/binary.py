"""Functions of two tensors, of which one or the result is sparse."""

from __future__ import annotations

import operator
from numbers import Number

from paddle._arguments import require_tensor, require_tensors
from paddle.tensor.sparse_methods import as_sparse
from paddlewheel.ir.dims import broadcast, shapes_differ
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.ops.sparse import arithmetic, layouts, matrices
from paddlewheel.support.errors import InvalidArgument, names_its_errors
from paddlewheel.tensor.sparse import SparseTensor, with_values
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "add",
    "divide",
    "is_same_shape",
    "mask_as",
    "masked_matmul",
    "matmul",
    "multiply",
    "mv",
    "subtract",
]


@names_its_errors
def add(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The sum of two sparse tensors. A dense `y` over the dense axes, such as a bias, joins each entry."""
    x = as_sparse("add", x)
    require_tensor("add", y, "y")
    if isinstance(y, SparseTensor):
        return arithmetic.combine(operator.add, x, y)
    block = x._values.dims[1:]
    if y.ndim > len(block) or shapes_differ(broadcast(block, y.dims), block):
        raise InvalidArgument(
            f"a dense `y` of shape {list(y.dims)} must broadcast to the dense axes {list(block)} of `x`"
        )
    x = layouts.coalesce(x)
    return with_values(x, x._values + y)


@names_its_errors
def subtract(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The difference of two sparse tensors."""
    return arithmetic.combine(operator.sub, as_sparse("subtract", x), as_sparse("subtract", y, "y"))


@names_its_errors
def multiply(x: Tensor, y: Tensor | float, name: str | None = None) -> Tensor:
    """The elementwise product of a sparse tensor and another, or a number."""
    x = as_sparse("multiply", x)
    if isinstance(y, Number):
        return with_values(x, x._values * y)
    return arithmetic.combine(operator.mul, x, as_sparse("multiply", y, "y"))


@names_its_errors
def divide(x: Tensor, y: Tensor | float, name: str | None = None) -> Tensor:
    """The entries divided by a number. A sparse `y` gives an entry at every position, as 0 / 0 is NaN."""
    x = as_sparse("divide", x)
    if isinstance(y, Number):
        return with_values(x, x._values / y)
    return arithmetic.divide(x, as_sparse("divide", y, "y"))


@names_its_errors
def matmul(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """A sparse matrix, or a batch of them, times `y`. The product is sparse if `y` is."""
    x = as_sparse("matmul", x)
    require_tensor("matmul", y, "y")
    return matrices.times_sparse(x, y) if isinstance(y, SparseTensor) else matrices.times_dense(x, y)


@names_its_errors
def mv(x: Tensor, vec: Tensor, name: str | None = None) -> Tensor:
    """A sparse matrix times a dense vector."""
    x = as_sparse("mv", x)
    require_tensor("mv", vec, "vec")
    require_rank(vec, 1, "vec")
    return reshape_to(matrices.times_dense(x, reshape_to(vec, (*vec.dims, 1))), x.dims[:-1])


@names_its_errors
def masked_matmul(x: Tensor, y: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    """The product of dense matrices, computed only where the sparse `mask` has entries."""
    require_tensors("masked_matmul", x=x, y=y)
    return matrices.masked_product(x, y, as_sparse("masked_matmul", mask, "mask"))


@names_its_errors
def mask_as(x: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    """The elements of `x` where the sparse `mask` has entries, in its layout."""
    require_tensor("mask_as", x)
    mask = as_sparse("mask_as", mask, "mask")
    if shapes_differ(x.dims, mask.dims):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but `mask` has shape {list(mask.dims)}")
    return with_values(mask, layouts.values_at(x, mask))


def is_same_shape(x: Tensor, y: Tensor) -> bool:
    """Whether two tensors have one shape, whatever their layouts."""
    require_tensors("is_same_shape", x=x, y=y)
    return x.is_same_shape(y)
