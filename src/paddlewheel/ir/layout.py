"""Where the elements of a tensor lie in its storage."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

ALIGNMENT = 64
"""In bytes: a cache line, and the widest vector."""


class Layout(NamedTuple):
    """A shape with its strides and offset, both in bytes."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int
    offset: int = 0

    @classmethod
    def dense(cls, shape: Sequence[int], itemsize: int, order: Sequence[int] | None = None) -> Layout:
        """A layout without gaps. `order` lists the axes from outermost to innermost."""
        strides, step = [0] * len(shape), itemsize
        for axis in reversed(range(len(shape)) if order is None else order):
            strides[axis] = step
            step *= shape[axis] or 1
        return cls(tuple(shape), tuple(strides), itemsize)

    @property
    def is_row_major(self) -> bool:
        """Whether it is C-contiguous. The stride of an axis of size 1 does not matter."""
        dense = Layout.dense(self.shape, self.itemsize).strides
        return all(
            size == 1 or own == due for size, own, due in zip(self.shape, self.strides, dense, strict=True)
        )

    def transposed(self, permutation: Sequence[int]) -> Layout:
        shape, strides, itemsize, offset = self
        return Layout(
            tuple([shape[axis] for axis in permutation]),
            tuple([strides[axis] for axis in permutation]),
            itemsize,
            offset,
        )

    def sliced(self, starts: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> Layout:
        offset = self.offset + sum(start * stride for start, stride in zip(starts, self.strides))
        strides = tuple(step * stride for step, stride in zip(steps, self.strides))
        return Layout(tuple(sizes), strides, self.itemsize, offset)

    def stretched(self, shape: Sequence[int]) -> Layout:
        """Broadcast to `shape`. Axes of size 1 get stride 0."""
        strides = tuple([stride if size != 1 else 0 for size, stride in zip(self.shape, self.strides)])
        return Layout(tuple(shape), (0,) * (len(shape) - len(strides)) + strides, self.itemsize, self.offset)

    def reshaped(self, shape: Sequence[int]) -> Layout | None:
        """The same elements in the same order under a new shape, or None if that takes a copy."""
        if 0 in shape:
            return Layout.dense(shape, self.itemsize)
        if self.strides == Layout.dense(self.shape, self.itemsize).strides:
            # Contiguous data takes any shape, so placeholders for unknown sizes need not multiply out.
            return Layout.dense(shape, self.itemsize)._replace(offset=self.offset)
        runs: list[list[int]] = []  # [size, stride] of each stretch of axes that are evenly spaced
        for size, stride in zip(self.shape, self.strides):
            if runs and runs[-1][1] == size * stride:
                runs[-1] = [runs[-1][0] * size, stride]
            elif size != 1:
                runs.append([size, stride])
        strides = []
        left, stride = 1, self.itemsize
        for size in reversed(shape):
            if left == 1 and size != 1:
                if not runs:  # placeholders for unknown sizes may give another count of elements
                    return None
                left, stride = runs.pop()
            if left % size:
                return None
            strides.append(stride)
            left, stride = left // size, stride * size
        return Layout(tuple(shape), tuple(reversed(strides)), self.itemsize, self.offset)
