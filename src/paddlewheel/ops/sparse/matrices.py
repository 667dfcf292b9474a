"""Matrix products with sparse operands or results. A batch is one block-diagonal matrix."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, differ, product, shapes_differ
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.search.searching import searchsorted
from paddlewheel.ops.shape.concat_split import concat, unbind
from paddlewheel.ops.shape.views import move_axis, narrow, reshape_to
from paddlewheel.ops.sparse.layouts import (
    coalesce,
    coordinates_of,
    laid_out_as,
    row_offsets,
    rows_of,
    summed_by_key,
)
from paddlewheel.ops.sparse.patterns import expand_rows, filled, numbered, ravel
from paddlewheel.ops.sparse.products import coo_product, csr_product, sampled_product
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.sparse import SparseTensor, is_csr, sparse_rank, with_values
from paddlewheel.tensor.tensor import Tensor, item_of


def _product_dims(x: Tensor, y: Tensor, *others: Tensor) -> Dims:
    """The shape of `x @ y`. One matrix `y` may serve a whole batch."""
    for each in (x, y, *others):
        if each.ndim < 2 or (isinstance(each, SparseTensor) and sparse_rank(each) < each.ndim):
            raise InvalidArgument(
                f"needs matrices, and no dense axes in a sparse one, but got shape {list(each.dims)}"
            )
    if differ(x.dims[-1], y.dims[-2]) or (y.ndim > 2 and shapes_differ(x.dims[:-2], y.dims[:-2])):
        raise InvalidArgument(
            f"cannot multiply shape {list(x.dims)} by shape {list(y.dims)}: the second needs "
            f"{x.dims[-1]} rows, and either the batch axes of the first or none"
        )
    return (*x.dims[:-1], y.dims[-1])


def _stacked(x: Tensor) -> Tensor:
    """The rows of all matrices, as one matrix."""
    return x if x.ndim == 2 else reshape_to(x, (product(x.dims[:-1]), x.dims[-1]))


def _columns(x: SparseTensor, is_batched: bool) -> Tensor:
    """Each entry's column; if `is_batched`, counted on from matrix to matrix."""
    if is_csr(x) and not is_batched:
        return x._pattern[1]
    *batch, _, columns = coordinates_of(x)
    return ravel([*batch, columns], (*x.dims[:-2], x.dims[-1])) if is_batched else columns


def times_dense(x: SparseTensor, y: Tensor) -> Tensor:
    dims = _product_dims(x, y)
    if is_csr(x):
        out = csr_product(row_offsets(x), _columns(x, y.ndim > 2), x._values, _stacked(y))
    else:
        rows, columns = unbind(x._pattern[0]) if x.ndim == 2 else (rows_of(x), _columns(x, y.ndim > 2))
        out = coo_product(rows, columns, x._values, _stacked(y), product(dims[:-1]))
    return out if x.ndim == 2 else reshape_to(out, dims)


def times_sparse(x: SparseTensor, y: SparseTensor) -> SparseTensor:
    """Each entry of `x` meets those in the row of `y` that its column names; equal positions then add up."""
    dims, y = _product_dims(x, y), coalesce(y)
    rows, wanted = rows_of(y), as_index(_columns(x, y.ndim > 2))
    starts = searchsorted(rows, wanted)
    counts = searchsorted(rows, wanted, False, True) - starts
    offsets = cumsum(concat([filled((1,), 0, counts), counts]), 0)
    terms = item_of(narrow(offsets, 0, counts.dims[0], 1))
    left = expand_rows(offsets, terms)
    right = numbered(terms, left) - take(offsets, [left], 0) + take(starts, [left], 0)
    keys = take(rows_of(x), [left], 0) * dims[-1] + take(as_index(_columns(y, False)), [right], 0)
    values = take(x._values, [left], 0) * take(y._values, [right], 0)
    return laid_out_as(summed_by_key(keys, values, dims), x)


def masked_product(x: Tensor, y: Tensor, mask: SparseTensor) -> SparseTensor:
    """The elements of `x @ y` where `mask` has entries."""
    if shapes_differ(dims := _product_dims(x, y, mask), mask.dims):
        raise InvalidArgument(f"`mask` has shape {list(mask.dims)}, but the product has shape {list(dims)}")
    operands = _stacked(x), _stacked(move_axis(y, -1, -2))
    return with_values(mask, sampled_product(rows_of(mask), _columns(mask, y.ndim > 2), *operands))
