"""Windows that treat each channel alone: depthwise convolution and max pooling, with their gradients.

Vectors run along the channels. For each pixel a kernel finds one pointer per tap, to the input or to a row of
filler that stands for the padding.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.core.dtypes import DType
from paddlewheel.cpu.builder import INT32, Element, Index, Pointer, Variable, dot
from paddlewheel.cpu.kernels.formula import Body, Operand, ceil_div, even_block
from paddlewheel.cpu.kernels.map_reduce import add_up
from paddlewheel.cpu.kernels.sweep import Sweep, Taps, pixels
from paddlewheel.cpu.launch import Fixed, Kernel, Launch, Placed, constant, temporary
from paddlewheel.cpu.scalars import Scalars

_UNROLLED_TAPS = 25
_TASK_ELEMENTS = 8192


class Walk(NamedTuple):
    grid: tuple[Any, ...]
    channels: Any
    task_pixels: Any
    taps: Taps
    sources: tuple[Operand, ...]
    """`[batch, *spatial, channel]`, with adjacent channels."""
    filler: Any


class Tap(NamedTuple):
    number: Element
    is_inside: Element
    places: list[Pointer]
    """One for each source."""


class Cursor:
    """Where a kernel's loops are: at one vector of channels of one pixel."""

    pixel: list[Element]
    channel: Element
    mask: Element | None

    def __init__(self, kernel: Kernel, walk: Walk) -> None:
        self.kernel, self.walk, self.dtype = kernel, walk, walk.sources[0].dtype
        self.lanes = kernel.lanes(self.dtype)
        self._is_unrolled = isinstance(walk.taps.total, int)

    def __iter__(self) -> Iterator[None]:
        """The loops over the task's pixels and their channels."""
        kernel, walk = self.kernel, self.walk
        first = kernel.task * walk.task_pixels
        entries = [self._entry(tap) for tap in range(walk.taps.total if self._is_unrolled else 0)]
        for _, self.pixel in pixels(
            kernel, walk.grid, first, kernel.least(math.prod(walk.grid) - first, walk.task_pixels)
        ):
            self._corner = walk.taps.corner(self.pixel)
            self._starts = [source.moved(self._corner).start for source in walk.sources]
            self._located = [self._locate(*entry) for entry in entries]
            for step in kernel.vectors(0, walk.channels, self.lanes):
                self.channel, self.mask = step
                yield

    def taps(self) -> Iterator[tuple[Tap, list[Element]]]:
        """Each tap with what it reads from the sources: unrolled, or for a large window as a loop."""
        looped = (self._locate(*self._entry(tap)) for tap in self.kernel.range(0, self.walk.taps.total))
        for tap in self._located if self._is_unrolled else looped:
            yield tap, [self.load(at, source.dtype) for at, source in zip(tap.places, self.walk.sources)]

    def load(self, row: Pointer, dtype: DType) -> Element:
        return self.kernel.load(row + self.channel * dtype.itemsize, dtype, self.lanes, self.mask)

    def total(self, initial: float, dtype: DType | None = None) -> Variable:
        return self.kernel.variable(self.kernel.constant(initial, dtype or self.dtype, self.lanes))

    def finish(self, epilogue: Body, result: Variable) -> None:
        epilogue.moved(self.pixel).run(self.kernel, self.channel, self.lanes, self.mask, result.value)

    def _entry(self, tap: Index) -> tuple[Element, list[Element], list[Index]]:
        number, shifts = self.walk.taps.entry(tap)
        return number, shifts, [dot(shifts, source.strides[1:]) for source in self.walk.sources]

    def _locate(self, number: Element, shifts: list[Element], offsets: list[Index]) -> Tap:
        inside = self.walk.taps.is_inside(self.kernel, self._corner, shifts)
        places = [
            self.kernel.where(inside, at + offset, self.walk.filler)
            for at, offset in zip(self._starts, offsets)
        ]
        return Tap(number, inside, places)


def depthwise_kernel(kernel: Kernel, walk: Walk, epilogue: Body, weights: Pointer) -> None:
    """`weights` is `[tap, channel]`."""
    for _ in (at := Cursor(kernel, walk)):
        total = at.total(0)
        for tap, (x,) in at.taps():
            weight = at.load(weights + tap.number * (walk.channels * at.dtype.itemsize), at.dtype)
            total.value = kernel.intrinsic("fmuladd", x, weight, total.value)
        at.finish(epilogue, total)


def depthwise_filter_kernel(kernel: Kernel, walk: Walk, g: Operand, parts: Pointer) -> None:
    """Each task adds its pixels' share to its own `[tap, channel]` in `parts`."""
    at = Cursor(kernel, walk)
    size, itemsize = walk.taps.total * walk.channels, at.dtype.itemsize
    sums = parts + kernel.task * size * itemsize
    for index, mask in kernel.vectors(0, size, at.lanes):
        kernel.store(sums + index * itemsize, kernel.constant(0, at.dtype, at.lanes), mask)
    for _ in at:
        gradient = g.moved(at.pixel).load(kernel, at.channel, at.lanes, at.mask)
        for tap, (x,) in at.taps():
            row = sums + tap.number * (walk.channels * itemsize)
            total = kernel.intrinsic("fmuladd", x, gradient, at.load(row, at.dtype))
            kernel.store(row + at.channel * itemsize, total, at.mask)


def max_kernel(kernel: Kernel, walk: Walk, epilogue: Body) -> None:
    for _ in (at := Cursor(kernel, walk)):
        best = at.total(-math.inf)
        for _, (x,) in at.taps():
            best.value = Scalars(kernel, kernel.status).maximum(x, best.value)
        at.finish(epilogue, best)


def argmax_kernel(kernel: Kernel, walk: Walk, epilogue: Body) -> None:
    for _ in (at := Cursor(kernel, walk)):
        best, chosen = at.total(-math.inf), at.total(-1, INT32)
        for tap, (x,) in at.taps():
            wins = (~(x <= best.value) & (best.value == best.value)) | ((chosen.value < 0) & tap.is_inside)
            best.value = kernel.where(wins, x, best.value)
            chosen.value = kernel.where(wins, tap.number.convert("trunc", INT32), chosen.value)
        at.finish(epilogue, chosen)


def scatter_kernel(kernel: Kernel, walk: Walk, epilogue: Body) -> None:
    """Each pixel collects from the windows that chose it."""
    for _ in (at := Cursor(kernel, walk)):
        total = at.total(0)
        for tap, (x, chosen) in at.taps():
            total.value += kernel.where(chosen == tap.number.convert("trunc", INT32), x, 0)
        at.finish(epilogue, total)


def _walk(sources: Sequence[Placed], sweep: Sweep, filler: float, least_pixels: int = 1) -> tuple[Walk, int]:
    batch, *extents, channels = sources[0].shape
    total = batch * math.prod(sweep.grid)
    task_pixels = even_block(total, max(_TASK_ELEMENTS // channels, least_pixels))
    taps = sweep.for_kernel(extents)
    if taps.total <= _UNROLLED_TAPS:
        taps = taps._replace(total=Fixed(taps.total))
    row = constant(np.full(channels, filler, sources[0].dtype.numpy), sources[0].dtype)
    walk = Walk(
        (batch, *sweep.grid), channels, task_pixels, taps, tuple(map(Operand.of, sources)), row.address
    )
    return walk, ceil_div(total, task_pixels)


def slide(
    kernel: Callable[..., None],
    sources: Sequence[Placed],
    sweep: Sweep,
    filler: float,
    epilogue: Body,
    *rest: Any,
) -> Launch:
    """One sweep of a kernel. All tensors are `[batch, *spatial, channel]`."""
    walk, tasks = _walk(sources, sweep, filler)
    bound = epilogue.map(lambda tensor: Operand.of(sweep.select(tensor)))
    return Launch(kernel, tasks, (walk, bound, *rest), epilogue.written)


def depthwise_filter_gradient(x: Placed, g: Placed, sweep: Sweep, out: Placed) -> Iterator[Launch]:
    """`out` is `[*window, channel]`."""
    walk, tasks = _walk([x], sweep, 0, least_pixels=64)
    parts = temporary((tasks, *out.shape), x.dtype)
    yield Launch(depthwise_filter_kernel, tasks, (walk, Operand.of(g), parts.address), [parts.buffer])
    yield from add_up(parts, out)
