"""Windows that treat each channel alone: depthwise convolution and max pooling, with their gradients.

Vectors run along the channels, for a block of neighbouring pixels, which share their loads.
A kernel finds a pointer for each place that the block reads: to the input, or to filler as the padding.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant, temporary
from paddlewheel.backend.common.builder import INT32, Index
from paddlewheel.backend.common.formula import Body
from paddlewheel.backend.common.launch import Fixed, Launch
from paddlewheel.backend.common.tiling import ceil_div, even_block
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import add_up
from paddlewheel.backend.cpu.kernels.operand import Loop, Operand
from paddlewheel.backend.cpu.kernels.stencils import Sweep, Taps, has_tail, pixels
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, Pointer, Variable, dot
from paddlewheel.ir.dtypes import DType

_UNROLLED_TAPS = 49
_BLOCK = 4  # pixels in a row
_WORTH_TWO_ROWS = 9  # taps; such a window waits for the second-level cache, and two rows share their loads
_TASK_ELEMENTS = 16_384


@dataclass(frozen=True)
class Pattern:
    """A window that the kernel is specialised on."""

    taps: tuple[tuple[int, ...], ...]
    """As in a sweep, but counted from the first tap, so that the phases of a gradient share a kernel."""
    stride: tuple[int, ...]


class Walk(NamedTuple):
    blocks: tuple[Any, ...]
    """How many there are along each axis."""
    grid: tuple[Any, ...]
    """The last one or two axes of the pixels."""
    block: tuple[int, ...]
    """Its size on those axes."""
    channels: Any
    has_tail: bool
    task_blocks: Any
    taps: Taps
    pattern: Pattern | None
    sources: tuple[Operand, ...]
    """`[batch, *spatial, channel]`, with adjacent channels."""
    filler: Any


class Read(NamedTuple):
    """What a tap finds for one pixel."""

    is_inside: Element
    values: list[Any]
    """One for each source."""


class Cursor:
    """Where a kernel's loops are: at one vector of channels of one block of pixels."""

    channel: Element
    mask: Element | None
    _first_tap: Index

    def __init__(self, kernel: Kernel, walk: Walk) -> None:
        self.kernel, self.walk, self.dtype = kernel, walk, walk.sources[0].dtype
        self.lanes = kernel.lanes(self.dtype)
        self._pixels = list(itertools.product(*map(range, walk.block)))

    def __iter__(self) -> Iterator[None]:
        """The loops over the task's blocks and their channels."""
        kernel, walk = self.kernel, self.walk
        first = kernel.task * walk.task_blocks
        count = kernel.least(math.prod(walk.blocks) - first, walk.task_blocks)
        for _, number in pixels(kernel, walk.blocks, first, count):
            self._outer = number[: -len(walk.block)]
            self._first = [index * size for index, size in zip(number[len(self._outer) :], walk.block)]
            self._counts = [
                kernel.least(a - b, size) for a, b, size in zip(walk.grid, self._first, walk.block)
            ]
            self._corner = walk.taps.corner([*self._outer, *self._first])
            if walk.pattern is not None:
                shifted = (
                    shifts for _, *tap in walk.pattern.taps for shifts in self._spread(tap, walk.pattern)
                )
                self._first_tap, offsets = walk.taps.entry(0) if walk.pattern.taps else (0, ())
                locate = self._locator(offsets)
                self._places = {shifts: locate(shifts) for shifts in shifted}
            for step in kernel.vectors(0, walk.channels, self.lanes, walk.has_tail):
                self.channel, self.mask = step
                yield

    def taps(self) -> Iterator[tuple[Element, list[Read]]]:
        """Each tap's number, and a read for each pixel: unrolled, or for a large window as a loop."""
        kernel, taps, pattern = self.kernel, self.walk.taps, self.walk.pattern
        if pattern is None:
            for tap in kernel.range(0, taps.total):
                number, shifts = taps.entry(tap)
                places = (self._locator(at)((0,) * len(at)) for at in self._spread(shifts, taps))
                yield number, list(map(self._read, places))
            return
        read = cache(lambda shifts: self._read(self._places[shifts]))
        for position, *offsets in pattern.taps:
            yield kernel.element(self._first_tap + position), list(map(read, self._spread(offsets, pattern)))

    def load(self, row: Pointer, dtype: DType) -> Element:
        return self.kernel.load(row + self.channel * dtype.itemsize, dtype, self.lanes, self.mask)

    def load_block(self, tensor: Operand) -> list[tuple[Element, Element]]:
        """The block's own pixels of a tensor, each with a mask that is false past the end of the row."""
        kernel, block = self.kernel, []
        for pixel in self._pixels:
            start, exists = tensor.moved(self._place(pixel)).start, self._exists(pixel)
            value = self.load(kernel.where(exists, start, self.walk.filler), tensor.dtype)
            block.append((value, kernel.splat(exists, self.lanes)))
        return block

    def totals(self, initial: float, dtype: DType | None = None) -> list[Variable]:
        vector = self.kernel.constant(initial, dtype or self.dtype, self.lanes)
        return [self.kernel.variable(vector) for _ in self._pixels]

    def finish(self, epilogue: Loop, results: Sequence[Variable]) -> None:
        """Through memory, so that the epilogue is written once, unless that is short."""
        kernel, size = self.kernel, self.kernel.target.vector_bytes
        values, kept = [result.value for result in results], kernel.stack(len(results) * size)
        epilogue = epilogue.preloaded(kernel)

        def run(pixel: Sequence[Index], value: Element) -> None:
            epilogue.moved(self._place(pixel)).run(kernel, self.channel, self.lanes, self.mask, value)

        if epilogue.formula.is_short:
            for pixel, value in zip(self._pixels, values):
                with kernel.when(self._exists(pixel)):
                    run(pixel, value)
            return
        for number, value in enumerate(values):
            kernel.store(kept + number * size, value)
        for steps in kernel.nest([(0, count) for count in self._counts]):
            at = kept + dot(steps[::-1], (size, size * self.walk.block[-1]))
            run(steps, kernel.load(at, values[0].dtype, self.lanes))

    def _exists(self, pixel: Sequence[int]) -> Element:
        return reduce(operator.and_, map(operator.lt, pixel, self._counts))

    def _place(self, pixel: Sequence[Index]) -> list[Index]:
        return [*self._outer, *map(operator.add, self._first, pixel)]

    def _spread(self, shifts: Sequence[Index], window: Pattern | Taps) -> list[tuple[Index, ...]]:
        """A tap's shifts for each pixel of the block."""
        inner = slice(-len(self.walk.block), None)
        moves = (map(operator.mul, pixel, window.stride[inner]) for pixel in self._pixels)
        return [(*shifts[: inner.start], *map(operator.add, shifts[inner], move)) for move in moves]

    def _locator(self, offsets: Sequence[Index]) -> Callable[[tuple[Index, ...]], Read]:
        """Finds places by their shifts from the block's corner plus `offsets`, and shares what it can."""
        kernel, walk, (batch, *corner) = self.kernel, self.walk, self._corner
        origin = [index + offset for index, offset in zip(corner, offsets)]

        @cache
        def locate(shifts: tuple[Index, ...]) -> Read:
            if not shifts:
                return Read(kernel.element(True), [x.moved([batch, *origin]).start for x in walk.sources])
            axis, (is_inside, starts) = len(shifts) - 1, locate(shifts[:-1])
            is_inside &= kernel.is_within(origin[axis] + shifts[-1], walk.taps.extents[axis])
            moved = [start + shifts[-1] * x.strides[axis + 1] for start, x in zip(starts, walk.sources)]
            if axis == len(origin) - 1:
                moved = [kernel.where(is_inside, start, walk.filler) for start in moved]
            return Read(is_inside, moved)

        return locate

    def _read(self, place: Read) -> Read:
        return Read(
            place.is_inside, [self.load(at, x.dtype) for at, x in zip(place.values, self.walk.sources)]
        )


def depthwise_kernel(kernel: Kernel, walk: Walk, epilogue: Loop, weights: Pointer) -> None:
    """`weights` is `[tap, channel]`."""
    for _ in (at := Cursor(kernel, walk)):
        totals = at.totals(0)
        is_small = len(totals) < 8
        others = at.totals(0) if is_small else totals  # taps take turns, which hides the latency
        for number, reads in at.taps():
            weight = at.load(weights + number * (walk.channels * at.dtype.itemsize), at.dtype)
            for total, (_, (x,)) in zip(totals, reads):
                total.value = kernel.intrinsic("fmuladd", x, weight, total.value)
            totals, others = others, totals
        for total, other in zip(totals, others) if is_small else ():
            total.value += other.value
        at.finish(epilogue, totals)


def depthwise_filter_kernel(kernel: Kernel, walk: Walk, g: Operand, parts: Pointer) -> None:
    """Each task adds its pixels' share to its own `[tap, channel]` in `parts`."""
    at = Cursor(kernel, walk)
    size, itemsize = walk.taps.total * walk.channels, at.dtype.itemsize
    sums = parts + kernel.task * size * itemsize
    for index, mask in kernel.vectors(0, size, at.lanes):
        kernel.store(sums + index * itemsize, kernel.constant(0, at.dtype, at.lanes), mask)
    for _ in at:
        gradients = at.load_block(g)
        for number, reads in at.taps():
            row = sums + number * (walk.channels * itemsize)
            total = at.load(row, at.dtype)
            for (gradient, exists), (_, (x,)) in zip(gradients, reads):
                total = kernel.intrinsic("fmuladd", kernel.where(exists, x, 0), gradient, total)
            kernel.store(row + at.channel * itemsize, total, at.mask)


def max_kernel(kernel: Kernel, walk: Walk, epilogue: Loop) -> None:
    for _ in (at := Cursor(kernel, walk)):
        maxima = at.totals(-math.inf)
        for _, reads in at.taps():
            for best, (_, (x,)) in zip(maxima, reads):
                best.value = Scalars(kernel, kernel.status).maximum(x, best.value)
        at.finish(epilogue, maxima)


def argmax_kernel(kernel: Kernel, walk: Walk, epilogue: Loop) -> None:
    for _ in (at := Cursor(kernel, walk)):
        maxima, choices = at.totals(-math.inf), at.totals(-1, INT32)
        for number, reads in at.taps():
            for best, chosen, (is_inside, (x,)) in zip(maxima, choices, reads):
                wins = (~(x <= best.value) & (best.value == best.value)) | ((chosen.value < 0) & is_inside)
                best.value = kernel.where(wins, x, best.value)
                chosen.value = kernel.where(wins, number.convert("trunc", INT32), chosen.value)
        at.finish(epilogue, choices)


def scatter_kernel(kernel: Kernel, walk: Walk, epilogue: Loop) -> None:
    """Each pixel collects from the windows that chose it."""
    for _ in (at := Cursor(kernel, walk)):
        totals = at.totals(0)
        for number, reads in at.taps():
            for total, (_, (x, chosen)) in zip(totals, reads):
                total.value += kernel.where(chosen == number.convert("trunc", INT32), x, 0)
        at.finish(epilogue, totals)


def _walk(
    sources: Sequence[BufferView],
    sweep: Sweep,
    filler: float,
    block: tuple[int, ...] = (_BLOCK,),
    least_blocks: int = 1,
) -> tuple[Walk, int]:
    x, (batch, *extents, channels) = sources[0], sources[0].shape
    grid = sweep.grid[-len(block) :]
    blocks = (batch, *sweep.grid[: -len(block)], *map(ceil_div, grid, block))
    task_blocks = even_block(
        math.prod(blocks), max(_TASK_ELEMENTS // (channels * math.prod(block)), least_blocks)
    )
    pattern = None
    if len(sweep.taps) <= _UNROLLED_TAPS:
        taps = (tuple(map(operator.sub, tap, sweep.taps[0])) for tap in sweep.taps)
        pattern = Pattern(tuple(taps), sweep.stride)
    row = constant(np.full(channels, filler, x.dtype.numpy), x.dtype)
    geometry = blocks, grid, tuple(map(Fixed, block)), channels, has_tail(x), task_blocks
    walk = Walk(*geometry, sweep.for_kernel(extents), pattern, tuple(map(Operand.of, sources)), row.address)
    return walk, ceil_div(math.prod(blocks), task_blocks)


def slide(
    kernel: Callable[..., None],
    sources: Sequence[BufferView],
    sweep: Sweep,
    filler: float,
    epilogue: Body,
    *rest: Any,
) -> Launch:
    """One sweep of a kernel. All tensors are `[batch, *spatial, channel]`."""
    is_tall = (
        len(sweep.grid) > 1 and sweep.stride[-2] == 1 < sweep.grid[-2] and len(sweep.taps) >= _WORTH_TWO_ROWS
    )
    block = (2, _BLOCK) if is_tall and kernel is depthwise_kernel else (_BLOCK,)
    walk, tasks = _walk(sources, sweep, filler, block)
    bound = Loop.of(epilogue.map(sweep.select))
    return Launch(kernel, tasks, (walk, bound, *rest), epilogue.written)


def depthwise_filter_gradient(
    x: BufferView, g: BufferView, sweep: Sweep, out: BufferView
) -> Iterator[Launch]:
    """`out` is `[*window, channel]`."""
    walk, tasks = _walk([x], sweep, 0, least_blocks=16)
    parts = temporary((tasks, *out.shape), x.dtype)
    yield Launch(depthwise_filter_kernel, tasks, (walk, Operand.of(g), parts.address), [parts.buffer])
    yield from add_up(parts, out)
