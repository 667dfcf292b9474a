"""Sliding windows as kernels see them: a grid of output pixels, and a table of taps."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.values import Element, unravel
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.symbolic import computed_array, varies
from paddlewheel.ops.nn.windows import Window


class Stencil(NamedTuple):
    """Which inputs each of a grid of output pixels reads. A tap is a position inside the window.

    On each axis, pixel `i` of the grid is output `first + i * spacing`, and a tap reads input `i * stride +
    shift`.
    """

    grid: tuple[int, ...]
    first: tuple[int, ...]
    spacing: tuple[int, ...]
    stride: tuple[int, ...]
    taps: list[tuple[int, ...]]
    """For each tap its row-major number in the window, then its shift on each axis."""

    def select(self, tensor: BufferView) -> BufferView:
        """The grid's pixels of an output `[batch, *spatial, ...]`."""
        if tensor.shape[1 : 1 + len(self.grid)] == self.grid:
            return tensor
        for axis, axis_slice in enumerate(zip(self.first, self.grid, self.spacing), 1):
            tensor = tensor.narrowed(axis, *axis_slice)
        return tensor

    def stays_inside(self, extents: Sequence[int]) -> bool:
        """Whether it is certain that no tap ever reads padding."""
        return not varies(self.taps) and all(
            0 <= shift < extent - (count - 1) * stride
            for _, *shifts in self.taps
            for shift, extent, count, stride in zip(shifts, extents, self.grid, self.stride)
        )

    def for_kernel(self, extents: Sequence[int]) -> Taps:
        table = constant(
            computed_array((len(self.taps), 1 + len(self.stride)), np.array, self.taps, np.int64), DType.INT64
        )
        return Taps(table.address, len(self.taps), self.stride, tuple(extents))


def _numbered(size: Sequence[int], per_axis: Sequence[Sequence[tuple[int, int]]]) -> list[tuple[int, ...]]:
    """Taps from each axis's (position, shift) pairs."""
    taps = []
    for pairs in itertools.product(*per_axis):
        number = 0
        for (position, _), extent in zip(pairs, size):
            number = number * extent + position
        taps.append((number, *(shift for _, shift in pairs)))
    return taps


def forward(window: Window, outputs: Sequence[int]) -> Stencil:
    """The stencil of a convolution or a pooling."""
    rank, window = len(outputs), window.pinned()
    per_axis = [
        [(position, position * dilation - before) for position in range(size)]
        for size, dilation, before in zip(window.size, window.dilation, window.before)
    ]
    return Stencil(tuple(outputs), (0,) * rank, (1,) * rank, window.stride, _numbered(window.size, per_axis))


def backward(window: Window, inputs: Sequence[int]) -> Iterator[Stencil]:
    """The stencils of a gradient by the input, which lead from each input to the windows that cover it.

    There is one for each phase: the inputs with one remainder by the stride share their taps.
    """
    window = window.pinned()
    for first in itertools.product(
        *(range(min(stride, extent)) for stride, extent in zip(window.stride, inputs))
    ):
        per_axis = [
            [
                (tap, reach // stride)
                for tap in range(size)
                if (reach := start + before - tap * dilation) % stride == 0
            ]
            for start, size, stride, dilation, before, _ in zip(first, *window)
        ]
        grid = tuple(
            ceil_div(extent - start, stride) for extent, start, stride in zip(inputs, first, window.stride)
        )
        yield Stencil(grid, first, window.stride, (1,) * len(inputs), _numbered(window.size, per_axis))


class Taps(NamedTuple):
    """A stencil as a kernel's argument. `table` holds its `total` taps."""

    table: Any
    total: Any
    stride: tuple[Any, ...]
    extents: tuple[Any, ...]
    """The spatial size of the input, beyond which lies padding."""

    def entry(self, tap: Index) -> tuple[Element, list[Element]]:
        """A tap's number and shifts."""
        width = 1 + len(self.stride)
        number, *shifts = (self.table.word(tap * width + column) for column in range(width))
        return number, shifts

    def corner(self, pixel: Sequence[Index]) -> list[Index]:
        """The input that a shift of zero reads, for the pixel `[batch, *spatial]`."""
        batch = len(pixel) - len(self.stride)
        return [*pixel[:batch], *(index * stride for index, stride in zip(pixel[batch:], self.stride))]

    def is_inside(self, kernel: Kernel, corner: Sequence[Index], shifts: Sequence[Index]) -> Element:
        inside = kernel.element(True)
        for index, shift, extent in zip(corner[len(corner) - len(shifts) :], shifts, self.extents):
            inside &= kernel.is_within(index + shift, extent)
        return inside


def pixels(
    kernel: Kernel, grid: Sequence[Index], first: Index, count: Index, rotation: int = 0
) -> Iterator[tuple[Element, list[Element]]]:
    """A loop over `count` pixels from number `first`. Gives the step and the pixel's coordinates.

    It goes line by line, so that a pixel's addresses cost an addition each. The order is row-major, but for
    the first `rotation` axes, which run fastest.
    """
    *outer, width = [*grid[rotation:], *grid[:rotation]]
    *digits, left = (kernel.variable(digit) for digit in unravel(first, [*outer, width]))
    done = kernel.variable(0)
    with kernel.loop() as leave_if:
        start, column, line = done.value, left.value, [digit.value for digit in digits]
        leave_if(start >= count)
        done.value = stop = kernel.min(start + width - column, count) if outer else kernel.element(count)
        for step in kernel.range(start, stop):
            pixel = [*line, column + step - start]
            yield step, pixel[-rotation:] + pixel[:-rotation]
        left.value, carry = kernel.element(0), kernel.element(True)
        for axis in reversed(range(len(outer))):  # like an odometer, without divisions
            advanced = line[axis] + carry.convert("zext", DType.INT64)
            carry = advanced == outer[axis]
            digits[axis].value = kernel.where(carry, 0, advanced) if axis else advanced


def has_tail(tensor: BufferView) -> bool:
    """Whether the channels, which are last, may leave a vector partly filled. Most networks' do not."""
    return varies(tensor.shape[-1]) or tensor.shape[-1] % 16 != 0
