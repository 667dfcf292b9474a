"""Making sparse tensors from their parts."""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike, ShapeLike, as_axis, as_dims, as_indices, in_dtype
from paddle.device import PlaceLike, moved
from paddle.tensor.conversion import to_tensor
from paddlewheel.ir.dims import Dims, below, differ, product, shapes_differ
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.indexing.segments import least_size
from paddlewheel.ops.math import reduction
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.views import detach, narrow, raveled, reshape_to
from paddlewheel.ops.sparse.layouts import require_matrices
from paddlewheel.ops.sparse.patterns import checked_coordinates, checked_crows
from paddlewheel.support.errors import InvalidArgument, InvalidType, names_its_errors
from paddlewheel.tensor.sparse import SparseTensor
from paddlewheel.tensor.tape import to_device
from paddlewheel.tensor.tensor import Tensor, device_of

__all__ = ["sparse_coo_tensor", "sparse_csr_tensor"]

_MOST_POSITIONS = 2**63 - 1


@names_its_errors
def sparse_coo_tensor(
    indices: Any,
    values: Any,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    place: PlaceLike = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A tensor that has `values[k]` at `indices[:, k]`. By default its shape is the least that holds them.

    Further axes of `values` are dense. Without `stop_gradient`, gradients flow to a tensor of values.
    """
    values = _as_values(values, dtype, place, stop_gradient)
    indices = _as_pattern(indices, "indices", 2, values)
    rank, block = as_axis(indices.dims[0]), values.dims[1:]
    if not rank or not values.ndim or differ(indices.dims[1], values.dims[0]):
        raise InvalidArgument(
            f"`indices` has shape {list(indices.dims)}, but needs a row for each sparse axis, and a column "
            f"for each entry of `values`, which has shape {list(values.dims)}"
        )
    dims = (*map(least_size, unbind(indices)), *block) if shape is None else as_dims(shape)
    if len(dims) != rank + len(block) or shapes_differ(dims[rank:], block):
        raise InvalidArgument(
            f"`shape` is {list(dims)}, but must be {rank} sparse axes, then those of an entry, {list(block)}"
        )
    _require_sizes(dims[:rank])
    return SparseTensor((checked_coordinates(indices, dims[:rank]),), values, dims, False)


@names_its_errors
def sparse_csr_tensor(
    crows: Any,
    cols: Any,
    values: Any,
    shape: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    place: PlaceLike = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A matrix whose row `i` has the `cols` and `values` from `crows[i]` to `crows[i + 1]`.

    In a batch of matrices, the parts of each follow those of the one before, and `crows` starts again at 0.
    """
    values = _as_values(values, dtype, place, stop_gradient)
    crows, cols = _as_pattern(crows, "crows", 1, values), _as_pattern(cols, "cols", 1, values)
    if shapes_differ(values.dims, cols.dims):
        raise InvalidArgument(f"`values` has shape {list(values.dims)}, but `cols` has {list(cols.dims)}")
    dims = (*_least_rows(crows), least_size(cols)) if shape is None else as_dims(shape)
    require_matrices(dims, len(dims))
    _require_sizes(dims)
    crows = checked_crows(crows, dims, cols.dims[0])
    cols = raveled(checked_coordinates(reshape_to(cols, (1, *cols.dims)), dims))
    dtype = max(crows.dtype, cols.dtype, key=lambda each: each.itemsize)
    return SparseTensor((as_type(crows, dtype), as_type(cols, dtype)), values, dims, False)


def _as_values(values: Any, dtype: DTypeLike | None, place: PlaceLike, stop_gradient: bool) -> Tensor:
    if not isinstance(values, Tensor):
        return to_tensor(values, dtype, place, stop_gradient)
    values = moved(in_dtype(detach(values) if stop_gradient else values, dtype), place)
    values.stop_gradient = stop_gradient
    return values


def _as_pattern(part: Any, name: str, rank: int, values: Tensor) -> Tensor:
    part = as_indices(part if isinstance(part, Tensor) else to_tensor(part))
    if part.dtype.label not in ("int32", "int64"):
        raise InvalidType(f"`{name}` is {part.dtype.label}, but must be int32 or int64")
    if part.ndim != rank:
        raise InvalidArgument(f"`{name}` has shape {list(part.dims)}, but must have {rank} axes")
    return to_device(part, device_of(values))


def _least_rows(crows: Tensor) -> Dims:
    """The number of rows, after that of the matrices if `crows` starts again."""
    if below(steps := crows.dims[0] - 1, 0):
        raise InvalidArgument("`crows` is empty, but must start at 0")
    before, after = narrow(crows, 0, 0, steps), narrow(crows, 0, 1, steps)
    matrices = as_axis(reduction.sum((after == 0) & (before > 0))) + 1
    return (steps,) if matrices == 1 else (matrices, crows.dims[0] // matrices - 1)


def _require_sizes(dims: Dims) -> None:
    if any(below(size, 0) for size in dims) or below(_MOST_POSITIONS, product(dims)):
        raise InvalidArgument(
            f"the sparse axes have sizes {list(dims)}, which must not be negative, nor multiply to 2**63"
        )
