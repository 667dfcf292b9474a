"""Tensors as a plan sees them: layouts over buffers that have no memory yet."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ir.layout import Layout

ALIGNMENT = 64


class Role(enum.Enum):
    ARGUMENT = enum.auto()
    CONSTANT = enum.auto()
    TEMPORARY = enum.auto()
    HOST = enum.auto()
    """Made by an array kernel, between native steps."""
    POSITIONS = enum.auto()
    """No memory: the int64 at an offset is that offset, in elements."""


@dataclass(eq=False)
class Buffer:
    role: Role
    size: int = 0
    contents: Array | None = None
    shared: dict[object, Any] | None = None
    """For a buffer that the plans for all input sizes have in common: see `planned_once`."""


@dataclass(frozen=True)
class Address:
    buffer: Buffer
    offset: int = 0


class BufferView(NamedTuple):
    """A tensor as a plan sees it."""

    buffer: Buffer
    layout: Layout
    dtype: DType
    is_table: bool = False
    """A fused loop reads it at offsets from its own position."""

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
        return BufferView(self.buffer, layout, self.dtype, self.is_table)

    def transposed(self, *order: int) -> BufferView:
        return self.laid_out(self.layout.transposed(order))

    def stretched(self, shape: tuple[int, ...]) -> BufferView:
        return self.laid_out(self.layout.stretched(shape))

    def narrowed(self, axis: int, start: int, size: int, step: int = 1) -> BufferView:
        box = [(start, size, step) if i == axis else (0, extent, 1) for i, extent in enumerate(self.shape)]
        return self.laid_out(self.layout.sliced(*zip(*box)))

    def merged(self, axes: Sequence[tuple[int, int]]) -> BufferView:
        """Over the axes that `merge_axes` gives; over one of size 1, if there are none."""
        shape = tuple(size for size, _ in axes) or (1,)
        strides = tuple(self.strides[axis] for _, axis in axes) or (0,)
        return self.laid_out(self.layout._replace(shape=shape, strides=strides))

    def split(self, axis: int, parts: int) -> BufferView:
        """With one axis as two: `parts`, and the elements of each."""
        shape, strides, size = list(self.shape), list(self.strides), self.shape[axis] // parts
        shape[axis : axis + 1], strides[axis : axis + 1] = (
            (parts, size),
            (size * strides[axis], strides[axis]),
        )
        return self.laid_out(self.layout._replace(shape=tuple(shape), strides=tuple(strides)))


def temporary(shape: tuple[int, ...], dtype: DType, order: Sequence[int] | None = None) -> BufferView:
    layout = Layout.dense(shape, dtype.itemsize, order)
    size = max((extent * stride for extent, stride in zip(shape, layout.strides)), default=dtype.itemsize)
    return BufferView(Buffer(Role.TEMPORARY, size), layout, dtype)


def constant(array: Array, dtype: DType) -> BufferView:
    array = np.asarray(array, order="C")
    return BufferView(
        Buffer(Role.CONSTANT, contents=array), Layout(array.shape, array.strides, array.itemsize), dtype
    )


def memory_order(tensor: BufferView) -> tuple[int, ...]:
    """The axes from outermost to innermost."""
    return tuple(sorted(range(len(tensor.shape)), key=lambda axis: -abs(tensor.strides[axis])))


def zero(dtype: DType) -> BufferView:
    return constant(np.zeros((), dtype.numpy), dtype)
