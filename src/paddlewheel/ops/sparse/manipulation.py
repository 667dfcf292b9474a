"""Transposing, reshaping and slicing sparse tensors, by arithmetic on their coordinates."""

from __future__ import annotations

from paddlewheel.ir.dims import (
    Dims,
    below,
    differ,
    larger,
    product,
    shapes_differ,
)
from paddlewheel.ops.indexing.slicing import clamped
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.rules import with_size, wrap_axes
from paddlewheel.ops.shape import views
from paddlewheel.ops.sparse.layouts import coo, coordinates_of, keys_of, laid_out_as, true_places, values_of
from paddlewheel.ops.sparse.patterns import unravel
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.sparse import SparseTensor, sparse_rank


def transpose(x: SparseTensor, perm: tuple[int, ...]) -> SparseTensor:
    perm, rank = wrap_axes(perm, x.ndim), sparse_rank(x)
    if len(perm) != x.ndim or max(perm[:rank]) >= rank:
        raise InvalidArgument(
            f"`perm` is {list(perm)}, but must order all {x.ndim} axes, with the {rank} sparse ones first"
        )
    coordinates, dims = coordinates_of(x), tuple(x.dims[axis] for axis in perm)
    values = views.transpose(x._values, (0, *(axis - rank + 1 for axis in perm[rank:])))
    return laid_out_as(coo([coordinates[axis] for axis in perm[:rank]], values, dims, False), x)


def reshape(x: SparseTensor, shape: Dims) -> SparseTensor:
    dims, block = views.resolved_shape(x.dims, shape), x._values.dims[1:]
    rank = len(dims) - len(block)
    if any(below(size, 0) for size in dims) or differ(product(dims), product(x.dims)):
        raise InvalidArgument(f"shape {list(x.dims)} cannot become shape {list(shape)}")
    if rank < 1 or shapes_differ(dims[rank:], block):
        raise InvalidArgument(
            f"shape {list(dims)} must have a sparse axis, then the dense ones {list(block)}"
        )
    return laid_out_as(coo(unravel(keys_of(x), dims[:rank]), values_of(x), dims, x._is_coalesced), x)


def slice_(x: SparseTensor, axes: tuple[int, ...], starts: Dims, ends: Dims) -> SparseTensor:
    if not len(axes) == len(starts) == len(ends):
        raise InvalidArgument(f"got {len(axes)} axes, but {len(starts)} starts and {len(ends)} ends")
    coordinates, values, dims, rank = coordinates_of(x), x._values, x.dims, sparse_rank(x)
    is_kept = coordinates[0] >= 0
    for axis, start, end in zip(wrap_axes(axes, x.ndim), starts, ends):
        start = clamped(start, dims[axis], 1)
        dims = with_size(dims, axis, larger(clamped(end, dims[axis], 1) - start, 0))
        if axis < rank:
            shifted = coordinates[axis] = coordinates[axis] - start
            is_kept = is_kept & (shifted >= 0) & (shifted < dims[axis])
        else:
            values = views.narrow(values, axis - rank + 1, start, dims[axis])
    kept = [true_places(is_kept)]
    coordinates = [take(each, kept, 0) for each in coordinates]
    return laid_out_as(coo(coordinates, take(values, kept, 0), dims, x._is_coalesced), x)
