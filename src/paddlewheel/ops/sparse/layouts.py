"""Between dense tensors, COO and CSR. Ops read any layout as coordinates, and so are written once."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import Dims, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.reduction import any_
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.shape.concat_split import concat, stack, unbind
from paddlewheel.ops.shape.views import narrow, raveled, reshape_to, transpose
from paddlewheel.ops.sparse.patterns import (
    compress_rows,
    expand_rows,
    filled,
    group,
    numbered,
    ravel,
    unravel,
)
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.sparse import SparseTensor, is_csr, sparse_rank
from paddlewheel.tensor.tensor import Tensor

_MOST_INT32 = 2**31 - 1


def require_matrices(dims: Dims, rank: int) -> None:
    """Refuse a shape, of which `rank` axes are sparse, that CSR cannot hold."""
    if len(dims) not in (2, 3) or rank != len(dims):
        raise InvalidArgument(
            f"CSR holds 2 or 3 axes, all sparse, but got shape {list(dims)} with {rank} sparse axes"
        )


def values_of(x: SparseTensor) -> Tensor:
    """A view of the values, with a `stop_gradient` of its own."""
    return reshape_to(x._values, x._values.dims)


def row_offsets(x: SparseTensor) -> Tensor:
    """The offsets of a CSR tensor's rows, counted on through a batch, where `crows` starts again at 0."""
    if x.ndim == 2:
        return x._pattern[0]
    batch, rows, _ = x.dims
    crows = reshape_to(as_index(x._pattern[0]), (batch, rows + 1))
    lengths = raveled(narrow(crows, 1, 1, rows) - narrow(crows, 1, 0, rows))
    return cumsum(concat([filled((1,), 0, lengths), lengths]), 0)


def rows_of(x: SparseTensor) -> Tensor:
    """Each entry's key over all sparse axes but the last."""
    if is_csr(x):
        return expand_rows(row_offsets(x), x._values.dims[0])
    return ravel(coordinates_of(x)[:-1], x.dims)


def coordinates_of(x: SparseTensor) -> list[Tensor]:
    """An int64 vector for each sparse axis."""
    if is_csr(x):
        return [*unravel(rows_of(x), x.dims[:-1]), as_index(x._pattern[1])]
    return list(unbind(as_index(x._pattern[0])))


def keys_of(x: SparseTensor) -> Tensor:
    return ravel(coordinates_of(x), x.dims)


def sum_by_place(values: Tensor, places: Sequence[Tensor], dims: Dims) -> Tensor:
    """The values added into zeros whose leading axes are `dims`."""
    combine = "maximum" if values.dtype is DType.BOOL else "add"
    return put(filled((*dims, *values.dims[1:]), 0, values), places, values, 0, combine)


def coo(coordinates: Sequence[Tensor], values: Tensor, dims: Dims, is_coalesced: bool) -> SparseTensor:
    return SparseTensor((stack(coordinates),), values, dims, is_coalesced)


def summed_by_key(keys: Tensor, values: Tensor, dims: Dims) -> SparseTensor:
    """The coalesced COO tensor of these entries."""
    distinct, places = group(keys)
    coordinates = unravel(distinct, dims[: len(dims) - values.ndim + 1])
    return coo(coordinates, sum_by_place(values, [places], distinct.dims), dims, True)


def with_index_dtype(x: SparseTensor, dtype: DType) -> SparseTensor:
    pattern = tuple(as_type(part, dtype) for part in x._pattern)
    return SparseTensor(pattern, x._values, x.dims, x._is_coalesced)


def fits_int32(x: SparseTensor) -> bool:
    """Whether the sizes are known, and small enough for indices of 32 bits."""
    return all(isinstance(size, int) and size <= _MOST_INT32 for size in x.dims[: sparse_rank(x)])


def laid_out_as(x: SparseTensor, model: SparseTensor) -> SparseTensor:
    """A result in COO, in the layout of the operand `model`, and with its index dtype if that will do."""
    x = to_csr(x) if is_csr(model) else x
    return with_index_dtype(x, model._pattern[0].dtype) if fits_int32(x) else x


def coalesce(x: SparseTensor) -> SparseTensor:
    """The entries in row-major order, with those at one position added up."""
    return x if x._is_coalesced is True else laid_out_as(summed_by_key(keys_of(x), x._values, x.dims), x)


def to_coo(x: SparseTensor) -> SparseTensor:
    if not is_csr(x):
        return x
    out = coo(coordinates_of(x), values_of(x), x.dims, x._is_coalesced)
    return with_index_dtype(out, x._pattern[0].dtype) if fits_int32(x) else out


def to_csr(x: SparseTensor) -> SparseTensor:
    if is_csr(x):
        return x
    require_matrices(x.dims, sparse_rank(x))
    x = coalesce(x)
    *leading, columns = coordinates_of(x)
    crows = compress_rows(ravel(leading, x.dims), product(x.dims[:-1]))
    if x.ndim == 3:
        batch, rows, _ = x.dims
        firsts = reshape_to(numbered(batch, crows) * rows, (batch, 1))
        crows = raveled(take(crows, [firsts + numbered(rows + 1, crows)], 0) - take(crows, [firsts], 0))
    return with_index_dtype(SparseTensor((crows, columns), values_of(x), x.dims, True), x._pattern[0].dtype)


def to_dense(x: SparseTensor) -> Tensor:
    return sum_by_place(x._values, coordinates_of(x), x.dims[: sparse_rank(x)])


def from_dense(x: Tensor, rank: int) -> SparseTensor:
    """In COO, the blocks under the first `rank` axes that are not all zero."""
    if not 1 <= rank <= x.ndim:
        raise InvalidArgument(f"`sparse_dim` is {rank}, but must be from 1 to {x.ndim}, the number of axes")
    is_stored = as_type(x, DType.BOOL)
    if rank < x.ndim:
        is_stored = any_(is_stored, tuple(range(rank, x.ndim)))
    indices = transpose(nonzero(is_stored), (1, 0))
    return SparseTensor((indices,), take(x, unbind(indices), 0), x.dims, True)


def values_at(x: Tensor, pattern: SparseTensor) -> Tensor:
    """The elements of a dense or a sparse tensor where `pattern`, which has the same shape, has entries."""
    if not isinstance(x, SparseTensor):
        return take(x, coordinates_of(pattern), 0)
    if sparse_rank(x) != sparse_rank(pattern):
        raise InvalidArgument(
            f"one tensor has {sparse_rank(x)} sparse axes, the other {sparse_rank(pattern)}"
        )
    distinct, own, wanted = union(x, pattern)
    return take(sum_by_place(x._values, [own], distinct.dims), [wanted], 0)


def union(x: SparseTensor, y: SparseTensor) -> tuple[Tensor, Tensor, Tensor]:
    """The keys at which either has an entry, and where among those the entries of `x` and of `y` are."""
    distinct, places = group(concat([keys_of(x), keys_of(y)]))
    first, second = x._values.dims[0], y._values.dims[0]
    return distinct, narrow(places, 0, 0, first), narrow(places, 0, first, second)


def true_places(mask: Tensor) -> Tensor:
    """The row-major positions at which `mask` is true."""
    return raveled(nonzero(raveled(mask)))
