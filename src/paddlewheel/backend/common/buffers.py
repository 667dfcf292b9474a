"""Tensors as a plan sees them: layouts over buffers that have no memory yet."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import SymArray, computed_array


class Role(enum.Enum):
    """Where a buffer's memory comes from."""

    ARGUMENT = enum.auto()
    CONSTANT = enum.auto()
    TEMPORARY = enum.auto()
    HOST = enum.auto()
    """The result of a host step: an array kernel allocates it."""
    IOTA = enum.auto()
    """No memory: the int64 at element `i` is `i`, and kernels compute it from the offset."""


@dataclass(eq=False)
class Buffer:
    """A block of `size` bytes that gets its memory when a schedule runs. Buffers compare by identity."""

    role: Role
    size: int = 0
    contents: Array | None = None
    """The data of a constant."""


@dataclass(frozen=True)
class Address:
    """A byte offset into a buffer. As a launch's argument, it reaches the kernel as a pointer."""

    buffer: Buffer
    offset: int = 0


class BufferView(NamedTuple):
    """A tensor as a plan sees it: a shape, byte strides and an offset over a buffer."""

    buffer: Buffer
    layout: Layout
    dtype: DType
    is_table: bool = False
    """It is the table of a lookup: a fused loop adds a computed offset to each element's address."""

    @property
    def address(self) -> Address:
        return Address(self.buffer, self.layout.offset)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.shape

    @property
    def strides(self) -> tuple[int, ...]:
        return self.layout.strides

    def laid_out(self, layout: Layout) -> BufferView:
        """The same buffer and dtype under another layout."""
        return BufferView(self.buffer, layout, self.dtype, self.is_table)

    def transposed(self, *order: int) -> BufferView:
        """With the axes in `order`. An axis that is left out is read at index 0."""
        return self.laid_out(self.layout.transposed(order))

    def stretched(self, shape: tuple[int, ...]) -> BufferView:
        """Broadcast to `shape`."""
        return self.laid_out(self.layout.stretched(shape))

    def narrowed(self, axis: int, start: int, size: int, step: int = 1) -> BufferView:
        """A slice of one axis: `size` elements from `start`, `step` apart."""
        slices = [(start, size, step) if i == axis else (0, extent, 1) for i, extent in enumerate(self.shape)]
        return self.laid_out(self.layout.sliced(*zip(*slices)))

    def merged(self, axes: Sequence[tuple[int, int]]) -> BufferView:
        """With the axes that `merge_axes` gives, or with one axis of size 1 if it gives none."""
        shape = tuple(size for size, _ in axes) or (1,)
        strides = tuple(self.strides[axis] for _, axis in axes) or (0,)
        return self.laid_out(self.layout._replace(shape=shape, strides=strides))

    def split(self, axis: int, parts: int) -> BufferView:
        """With one axis reshaped to two, of sizes `parts` and `size // parts`."""
        shape, strides, size = list(self.shape), list(self.strides), self.shape[axis] // parts
        shape[axis : axis + 1], strides[axis : axis + 1] = (
            (parts, size),
            (size * strides[axis], strides[axis]),
        )
        return self.laid_out(self.layout._replace(shape=tuple(shape), strides=tuple(strides)))


def temporary(shape: tuple[int, ...], dtype: DType, order: Sequence[int] | None = None) -> BufferView:
    """A dense tensor in a new buffer. `order` lists its axes from outermost to innermost in memory."""
    layout = Layout.dense(shape, dtype.itemsize, order)
    return BufferView(Buffer(Role.TEMPORARY, math.prod(shape) * dtype.itemsize), layout, dtype)


def bytes_of(buffer: Buffer) -> BufferView:
    """All of a temporary, whatever it holds."""
    return BufferView(buffer, Layout((buffer.size,), (1,), 1), DType.UINT8)


def constant(array: Array, dtype: DType) -> BufferView:
    contents = array if isinstance(array, SymArray) else np.asarray(array, order="C")
    return BufferView(
        Buffer(Role.CONSTANT, contents=contents), Layout.dense(array.shape, dtype.itemsize), dtype
    )


def filled(shape: tuple[int, ...], value: float, dtype: DType) -> BufferView:
    return constant(computed_array(shape, np.full, shape, value, dtype.numpy), dtype)


def integer(value: int) -> BufferView:
    return constant(computed_array((), np.array, value, DType.INT64.numpy), DType.INT64)


def memory_order(tensor: BufferView) -> tuple[int, ...]:
    """The axes from outermost to innermost."""
    return tuple(sorted(range(len(tensor.shape)), key=lambda axis: -abs(tensor.strides[axis])))


def zero(dtype: DType) -> BufferView:
    return constant(np.zeros((), dtype.numpy), dtype)
