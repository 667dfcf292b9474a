"""Functions of one sparse tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import paddle.tensor as dense
from paddle._arguments import AxesLike, DTypeLike, ShapeLike, as_axes, as_axis, as_dims
from paddle.tensor._elementwise import named
from paddle.tensor.sparse_methods import as_sparse, coalesce
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.casting import cast as cast_values
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.singular_values import lowrank_factors
from paddlewheel.ops.math import reduction
from paddlewheel.ops.rules import INEXACT, require_index_dtype, require_kind
from paddlewheel.ops.sparse import arithmetic, layouts, manipulation
from paddlewheel.ops.sparse.matrices import times_dense
from paddlewheel.ops.sparse.patterns import filled
from paddlewheel.support.errors import InvalidArgument, names_its_errors
from paddlewheel.tensor.sparse import with_values
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = [
    "abs",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "cast",
    "coalesce",
    "deg2rad",
    "expm1",
    "isnan",
    "log1p",
    "neg",
    "pca_lowrank",
    "pow",
    "rad2deg",
    "reshape",
    "sin",
    "sinh",
    "slice",
    "sqrt",
    "square",
    "sum",
    "tan",
    "tanh",
    "transpose",
]


def _on_entries(function: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    """The sparse form of an elementwise function that gives 0 for 0."""
    label = function.__name__

    def call(x: Tensor, name: str | None = None) -> Tensor:
        x = as_sparse(label, x)
        return with_values(x, function(x._values))

    return named(call, label, f"`paddle.{label}` of each entry of a sparse tensor.", __name__)


abs = _on_entries(dense.abs)
asin = _on_entries(dense.asin)
asinh = _on_entries(dense.asinh)
atan = _on_entries(dense.atan)
atanh = _on_entries(dense.atanh)
deg2rad = _on_entries(dense.deg2rad)
expm1 = _on_entries(dense.expm1)
isnan = _on_entries(dense.isnan)
log1p = _on_entries(dense.log1p)
neg = _on_entries(dense.neg)
rad2deg = _on_entries(dense.rad2deg)
sin = _on_entries(dense.sin)
sinh = _on_entries(dense.sinh)
sqrt = _on_entries(dense.sqrt)
square = _on_entries(dense.square)
tan = _on_entries(dense.tan)
tanh = _on_entries(dense.tanh)


def pow(x: Tensor, factor: float, name: str | None = None) -> Tensor:
    """Each entry to the power `factor`. The other elements stay zero."""
    x = as_sparse("pow", x)
    return with_values(x, dense.pow(x._values, float(factor)))


@names_its_errors
def cast(
    x: Tensor,
    index_dtype: DTypeLike | None = None,
    value_dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A copy with indices of `index_dtype`, which is int32 or int64, and values of `value_dtype`."""
    x = as_sparse("cast", x)
    x = with_values(x, cast_values(x._values, as_dtype(value_dtype or x.dtype)))
    if index_dtype is None:
        return x
    require_index_dtype(dtype := as_dtype(index_dtype))
    if dtype.itemsize == 4 and not layouts.fits_int32(x):
        raise InvalidArgument(f"int32 cannot hold the indices of shape {list(x.dims)}")
    return layouts.with_index_dtype(x, dtype)


@names_its_errors
def transpose(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    """The axes in the order `perm`, which must keep the sparse ones before the dense ones."""
    return manipulation.transpose(as_sparse("transpose", x), as_axes(perm))


@names_its_errors
def reshape(x: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor:
    """The elements in another shape, which ends with the same dense axes. -1 and 0 are as in `reshape`."""
    return manipulation.reshape(as_sparse("reshape", x), as_dims(shape))


@names_its_errors
def slice(x: Tensor, axes: ShapeLike, starts: ShapeLike, ends: ShapeLike, name: str | None = None) -> Tensor:
    """The part from `starts` to `ends` on `axes`, with bounds as in Python."""
    return manipulation.slice_(as_sparse("slice", x), as_axes(axes), as_dims(starts), as_dims(ends))


@names_its_errors
def sum(
    x: Tensor,
    axis: AxesLike = None,
    dtype: DTypeLike | None = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The sum over `axis`, or of all, as a sparse tensor. That has at least one axis in COO, two in CSR."""
    wanted = None if dtype is None else as_dtype(dtype)
    return arithmetic.total(as_sparse("sum", x), as_axes(axis), wanted, bool(keepdim))


@names_its_errors
def pca_lowrank(
    x: Tensor, q: int | None = None, center: bool = True, niter: int = 2, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`linalg.pca_lowrank` of a sparse matrix. The mean is taken out of each product, so `x` stays sparse."""
    matrix = layouts.to_coo(as_sparse("pca_lowrank", x))
    require_kind(matrix, INEXACT)
    if matrix.ndim != 2:
        raise InvalidArgument(f"`x` has shape {list(matrix.dims)}, but must be one matrix")
    flipped = manipulation.transpose(with_values(matrix, conjugate(matrix._values)), (1, 0))
    rows = matrix.dims[0]
    mean = times_dense(flipped, filled((rows, 1), bool(center), matrix._values)) / rows  # conjugated
    with on_device_of(mean):
        return lowrank_factors(
            lambda right: times_dense(matrix, right) - adjoint(mean) @ right,
            lambda left: times_dense(flipped, left) - mean * reduction.sum(left, (0,)),
            matrix,
            q if q is None else as_axis(q),
            as_axis(niter),
        )
