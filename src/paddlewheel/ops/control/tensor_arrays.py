"""The bookkeeping of tensor arrays.

An array is a `Stack` of all that was ever written to it, a log of the index that each went to, and a length.
"""

from __future__ import annotations

import math

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.dispatch import primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


def wrap_index(index: int, length: int, may_append: bool = False) -> int:
    """`index` counted from the front."""
    if not -length <= index < length + may_append:
        raise OutOfRange(f"index {index} is out of range for an array of length {length}")
    return index + length if index < 0 else index


@primitive(
    internal=True,
    array_kernel=lambda index, length: np.int64(wrap_index(int(index), int(length), may_append=True)),
)
def index_to_write(index: Tensor, length: Tensor) -> TensorType:
    """The checked index of a write, counted from the front. It may equal `length`, to append."""
    return TensorType((), DType.INT64)


@primitive(internal=True)
def last_write(log: Tensor, index: Tensor, length: Tensor) -> TensorType:
    """The number of the write that an index holds now."""
    return TensorType((), DType.INT64)


@last_write.kernel
def _(log: Array, index: Array, length: Array) -> Array:
    place = wrap_index(int(index), int(length))
    return np.array(place if log.size == length else np.flatnonzero(log == place)[-1], np.int64)


def entries(records: Array, log: Array) -> list[tuple[int, tuple[int, ...]]]:
    """For each tensor in the array, where it starts and its shape."""
    rows = records.reshape(log.size, -1).tolist() if log.size else []
    latest = dict(zip(log.tolist(), rows))  # indices first appear in rising order
    return [(start, tuple(shape)) for start, *shape in latest.values()]


def size_along(shape: Dims, axis: int) -> Extent:
    return shape[axis] if -len(shape) <= axis < len(shape) else 1


@primitive_of_several(internal=True)
def joined_places(
    records: Tensor, log: Tensor, dims: tuple[int | None, ...], axis: int, stacks: bool
) -> tuple[TensorType, TensorType]:
    """Where each element of the concatenated or stacked array lies, and each tensor's size along `axis`.

    `dims` is what is known of the result's shape.
    """
    shape = tuple(UNKNOWN if size is None else size for size in dims)
    return TensorType(shape, DType.INT64), TensorType((UNKNOWN,), DType.INT64)


@joined_places.kernel
def _(records: Array, log: Array, dims: object, axis: int, stacks: bool) -> tuple[Array, Array]:
    found = entries(records, log)
    parts = [
        np.arange(start, start + math.prod(shape), dtype=np.int64).reshape(shape) for start, shape in found
    ]
    try:
        places = np.stack(parts, axis) if stacks else np.concatenate(parts, axis)
    except ValueError:
        shapes = [list(shape) for shape in dict.fromkeys(shape for _, shape in found)]
        raise InvalidArgument(f"cannot join {len(found)} tensors of shapes {shapes} on axis {axis}") from None
    return places, np.array([size_along(shape, axis) for _, shape in found], np.int64)
