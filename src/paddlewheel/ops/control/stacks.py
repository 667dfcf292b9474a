"""Flat tensors that grow: the memory of loop gradients and of tensor arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, Extent, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor, item_of


class _Reserve(np.ndarray):
    """Memory with spare capacity, of which the first `used` elements are taken."""

    used = 0


@primitive(internal=True)
def append(flat: Tensor, x: Tensor) -> TensorType:
    """`flat`, then the elements of `x`. The result may extend `flat` in its own memory: never write to it."""
    require_rank(flat, 1, "flat")
    if x.dtype is not flat.dtype:
        raise InvalidType(f"cannot append {x.dtype.label} elements to {flat.dtype.label} ones")
    return TensorType((UNKNOWN,), flat.dtype)  # so that a loop is not planned anew for each length


@append.kernel
def _extended(flat: Array, x: Array) -> Array:
    """Append in place if `flat` is all that its reserve holds and there is room; else double the capacity."""
    reserve, size = flat.base, flat.size + x.size
    if not (
        isinstance(reserve, _Reserve)
        and reserve.used == flat.size
        and size <= reserve.size
        and flat.flags.c_contiguous
    ):
        reserve = _Reserve(2 * size, flat.dtype)
        reserve[: flat.size] = flat
    reserve.used = size
    out = np.ndarray(size, flat.dtype, reserve)
    out[flat.size :].reshape(x.shape)[...] = x
    return out


@append.gradient
def _(g: Tensor, out: Tensor, flat: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    return narrow(g, 0, 0, flat.dims[0]), read_appended(g, flat.dims[0], x.dims)


@primitive(internal=True)
def append_record(records: Tensor, flat: Tensor, x: Tensor) -> TensorType:
    """`append` of the size of `flat` and the shape of `x`. As one op, it is not planned anew as they grow."""
    return TensorType((UNKNOWN,), DType.INT64)


@append_record.kernel
def _(records: Array, flat: Array, x: Array) -> Array:
    return _extended(records, np.array((flat.size, *x.shape), np.int64))


def growable(dtype: DType) -> Tensor:
    """An empty tensor to append to."""
    return append(full((0,), 0, dtype), full((0,), 0, dtype))


def read_appended(flat: Tensor, start: Extent, dims: Dims) -> Tensor:
    """The tensor of shape `dims` that was appended at `start`."""
    return reshape_to(narrow(flat, 0, start, product(dims)), dims)


class Stack(NamedTuple):
    """A growing list of tensors of one dtype and rank, in two flat tensors."""

    elements: Tensor
    records: Tensor
    """For each tensor, where it starts and then its shape."""

    @classmethod
    def empty(cls, dtype: DType) -> Stack:
        return cls(growable(dtype), growable(DType.INT64))

    def pushed(self, x: Tensor) -> Stack:
        return Stack(append(self.elements, x), append_record(self.records, self.elements, x))

    def record(self, number: Extent, rank: int) -> Tensor:
        return read_appended(self.records, number * (rank + 1), (rank + 1,))

    def entry(self, number: Extent, like: Dims) -> Tensor:
        """The tensor with this number. `like` has the sizes that all share, and unknowns for the rest."""
        record = self.record(number, len(like))
        dims = tuple(
            size if isinstance(size, int) else item_of(record, axis) for axis, size in enumerate(like, 1)
        )
        return read_appended(self.elements, item_of(record), dims)
