"""Tensor arrays: lists in eager mode, and a few ordinary tensors while recording."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import NoReturn

from paddlewheel.capture.structure import TensorList
from paddlewheel.ir.dims import UNKNOWN, Dims, differ, product
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.control.regions import Region
from paddlewheel.ops.control.stacks import Stack, append, growable
from paddlewheel.ops.control.tensor_arrays import entries, index_to_write, joined_places, last_write
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.gather import gather
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.math.arithmetic import maximum
from paddlewheel.ops.rules import wrap_axis
from paddlewheel.ops.shape.views import raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType, NeedsData, OutOfRange
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, item_of


def new_array(dtype: DType) -> TensorList | TensorArray:
    """An empty array for the present mode."""
    return TensorList() if context.recorder is None else TensorArray(dtype)


def as_position(index: Tensor | int) -> Tensor:
    """An integer, or a tensor that holds one, as a 0-D int64 tensor."""
    if not isinstance(index, Tensor):
        return full((), operator.index(index), DType.INT64)
    if differ(product(index.dims), 1):
        raise InvalidArgument(f"the index has shape {list(index.dims)}, but must have one element")
    return reshape_to(as_index(index), ())


class TensorArray:
    """A recorded list of tensors of one dtype and rank.

    Its tensors are written in place, so a region carries them as it does any others that it writes.
    """

    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype
        self._stack, self._log = Stack.empty(dtype), growable(DType.INT64)
        self._length = full((), 0, DType.INT64)
        self._dims: Dims | None = None
        """The sizes that all writes so far agree on. The others are unknown."""
        self._was_read = False
        self._created_in = context.recorder

    def __repr__(self) -> str:
        return f"TensorArray({self.dtype.label})"

    def length(self) -> Tensor:
        return full((1,), self._length, DType.INT64)

    def __getitem__(self, index: Tensor | int) -> Tensor:
        dims = self._element_dims()
        number = last_write(self._log, as_position(index), self._length)
        return assign(self._stack.entry(item_of(number), dims))

    def __setitem__(self, index: Tensor | int, x: Tensor) -> None:
        """Write to an index. Writing just past the end appends."""
        if context.autocast is not None and x.dtype.kind is self.dtype.kind is Kind.FLOAT:
            x = as_type(x, self.dtype)
        if x.dtype is not self.dtype:
            raise InvalidType(f"cannot write a {x.dtype.label} tensor to a {self.dtype.label} array")
        position = index_to_write(as_position(index), self._length)
        self._merge_dims(x.dims)
        with context.using(autocast=None):
            following = (
                *self._stack.pushed(x),
                append(self._log, position),
                maximum(self._length, position + 1),
            )
            for part, value in zip((*self.parts, self._length), following):
                write(part, value)

    def append(self, x: Tensor) -> None:
        self[self._length] = x

    def overwrite(self, other: TensorArray) -> None:
        """Hold what `other` holds now."""
        if other is self:
            return
        if other._dims is not None:
            self._merge_dims(other._dims)
        for part, value in zip((*self.parts, self._length), (*other.parts, other._length)):
            write(part, value)

    def joined(self, axis: int, stacks: bool) -> tuple[Tensor, Tensor]:
        """The tensors concatenated or stacked, and the size of each along `axis`."""
        dims = tuple(size if isinstance(size, int) else None for size in self._element_dims())
        stacks = stacks or not dims  # scalars join into a vector
        at = wrap_axis(axis, len(dims) + stacks)
        dims = (*dims[:at], None, *dims[at + (not stacks) :])
        indices, sizes = joined_places(self._stack.records, self._log, dims, axis, stacks)
        return reshape_to(gather(self._stack.elements, raveled(indices)), indices.dims), sizes

    @property
    def parts(self) -> tuple[Tensor, ...]:
        """The tensors that an executor fetches, and then gives to `unpack`."""
        return *self._stack, self._log

    def unpack(self, fetched: Iterator[Array]) -> list[Array]:
        """The array's elements, from the values of `parts`, which it takes from `fetched`."""
        elements, records, log = (next(fetched) for _ in self.parts)
        return [
            elements[start : start + math.prod(shape)].reshape(shape)
            for start, shape in entries(records, log)
        ]

    def _element_dims(self) -> Dims:
        if self._dims is None:
            raise OutOfRange("the array is read before anything is written to it")
        self._was_read = True
        return self._dims

    def _merge_dims(self, dims: Dims) -> None:
        """Take in a written shape. If that loses a size that a read relied on, loops are recorded again."""
        before = dims if self._dims is None else self._dims
        if len(before) != len(dims):
            raise InvalidArgument(
                f"an array's tensors have one rank, but got {list(before)} and {list(dims)}"
            )
        self._dims = tuple(a if isinstance(a, int) and a == b else UNKNOWN for a, b in zip(before, dims))
        region = context.recorder
        while (
            self._was_read
            and self._dims != before
            and region is not self._created_in
            and isinstance(region, Region)
        ):
            region.is_stale, region = True, region.parent

    def _raise_unknown_length(self) -> NoReturn:
        raise NeedsData("the length of a recorded array is not known yet; use paddle.tensor.array_length")

    __len__ = __iter__ = _raise_unknown_length
