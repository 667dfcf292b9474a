"""Where the entries of a sparse tensor are: coordinates, row-major keys, and the offsets of rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, differ, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.rules import INTEGER, require_kind, require_rank
from paddlewheel.ops.search.sets import unique
from paddlewheel.ops.shape.views import narrow
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Operand, Tensor, on_device_of


def check_coordinates(coordinates: Array, size: int, axis: int) -> None:
    """For kernels: refuse a coordinate outside `[0, size)`."""
    for extreme in (int(coordinates.min()), int(coordinates.max())) if coordinates.size else ():
        if not 0 <= extreme < size:
            raise InvalidArgument(f"an entry is at index {extreme} on axis {axis}, which has size {size}")


def check_offsets(offsets: Array, entries: int) -> None:
    """For kernels: each row of `offsets` must rise from 0, and together they must count all entries."""
    if offsets[:, 0].any():
        raise InvalidArgument("`crows` must start at 0 for each matrix")
    if (falls := offsets[:, 1:] < offsets[:, :-1]).any():
        raise InvalidArgument(f"`crows` must not fall, but does so after row {np.argwhere(falls)[0, 1]}")
    if (counted := sum(offsets[:, -1].tolist())) != entries:
        raise InvalidArgument(f"`crows` counts {counted} entries, but there are {entries}")


@primitive(internal=True)
def checked_coordinates(indices: Tensor, dims: Dims) -> TensorType:
    """A copy of `indices`, which has a row for each of the last axes of `dims`, if all lie inside those."""
    require_kind(indices, INTEGER, "indices")
    require_rank(indices, 2, "indices")
    return indices.tensor_type


@checked_coordinates.kernel
def _(indices: Array, dims: Sequence[int]) -> Array:
    for axis, coordinates in enumerate(indices, len(dims) - len(indices)):
        check_coordinates(coordinates, dims[axis], axis)
    return indices.copy()


@primitive(internal=True)
def checked_crows(crows: Tensor, dims: Dims, entries: Extent) -> TensorType:
    """A copy of `crows`, if it divides the entries among the rows of a matrix, or of a batch of them."""
    require_kind(crows, INTEGER, "crows")
    require_rank(crows, 1, "crows")
    if differ(crows.dims[0], needed := product(dims[:-2]) * (dims[-2] + 1)):
        raise InvalidArgument(
            f"`crows` has {crows.dims[0]} offsets, but shape {list(dims)} needs {needed}: "
            "for each matrix, one more than it has rows"
        )
    return crows.tensor_type


@checked_crows.kernel
def _(crows: Array, dims: Sequence[int], entries: int) -> Array:
    check_offsets(crows.reshape(-1, dims[-2] + 1), entries)
    return crows.copy()


def filled(dims: Dims, value: Operand, like: Tensor) -> Tensor:
    """A constant with the dtype and the device of `like`."""
    with on_device_of(like):
        return full(dims, value, like.dtype)


def numbered(count: Extent, like: Tensor) -> Tensor:
    """0, 1, 2 and so on, on the device of `like`."""
    with on_device_of(like):
        return iota(count)


def ravel(coordinates: Sequence[Tensor], dims: Dims) -> Tensor:
    """The keys of int64 coordinates: their positions in the row-major order of `dims`."""
    keys = coordinates[0]
    for coordinate, size in zip(coordinates[1:], dims[1:]):
        keys = keys * size + coordinate
    return keys


def unravel(keys: Tensor, dims: Dims) -> list[Tensor]:
    """The inverse of `ravel`."""
    coordinates = []
    for size in reversed(dims[1:]):
        coordinates.append(keys % size)
        keys = keys // size
    return [keys, *reversed(coordinates)]


def group(keys: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct keys in order, and where each key is among them."""
    distinct, _, places, _ = unique(keys, False, True)
    return distinct, places


def _running_count(numbers: Tensor, bound: Extent) -> Tensor:
    """For each number below `bound`, how many of `numbers` are no larger."""
    return cumsum(put(full((bound,), 0, DType.INT64), [numbers], full((), 1, DType.INT64), 0, "add"), 0)


@composite(internal=True, inline=True)
def compress_rows(rows: Tensor, count: Extent) -> Tensor:
    """The offset of each of `count` rows, and the end of the last, once the entries are sorted by row."""
    return _running_count(rows + 1, count + 1)


@composite(internal=True, inline=True)
def expand_rows(offsets: Tensor, entries: Extent) -> Tensor:
    """The inverse of `compress_rows`: the row of each entry."""
    return narrow(_running_count(offsets, entries + 1), 0, 0, entries) - 1
