"""Windows that treat each channel alone: depthwise convolution and max pooling, with their gradients.

    for each block of neighbouring pixels in the task:
        for each vector of channels:
            for each tap, unrolled unless the window is large:
                update one accumulator per pixel
            the epilogue

Tensors are `[batch, *spatial, channel]`. The pixels of a block share their loads. A read goes through a
pointer: into the input, or in the padding to a constant row of the padding's value.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, filled, temporary
from paddlewheel.backend.common.builder import INT32, Index
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.tiling import ceil_div, even_block
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import add_up
from paddlewheel.backend.cpu.kernels.operand import KernelFormula, Operand
from paddlewheel.backend.cpu.kernels.stencils import Stencil, Taps, has_tail, pixels
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, Pointer, Variable, dot
from paddlewheel.ir.dims import larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.symbolic import pinned

_UNROLLED_TAPS = 49
_BLOCK = 4  # pixels in a row
_WORTH_TWO_ROWS = 9  # taps; such a window waits for the second-level cache, and two rows share their loads
_TASK_ELEMENTS = 16_384


@dataclass(frozen=True)
class UnrolledStencil:
    """A window that the kernel is specialised on."""

    taps: tuple[tuple[int, ...], ...]
    """As in a stencil, but relative to the first tap, so that the phases of a gradient share a kernel."""
    stride: tuple[int, ...]


class BlockGrid(NamedTuple):
    """The output pixels as blocks, and what they read: the first argument of each kernel here."""

    blocks: tuple[Any, ...]
    """The number of blocks along each axis of `[batch, *spatial]`."""
    extents: tuple[Any, ...]
    """The number of pixels along the last one or two axes, which are the ones that a block spans."""
    block: tuple[int, ...]
    """A block's size on those axes."""
    channels: Any
    has_tail: bool
    task_blocks: Any
    taps: Taps
    unrolled: UnrolledStencil | None
    sources: tuple[Operand, ...]
    """`[batch, *spatial, channel]`, with adjacent channels."""
    padding: Any
    """The address of a row of channels that hold the padding's value."""


class TapRead(NamedTuple):
    """What a tap reads for one pixel."""

    is_inside: Element
    values: list[Any]
    """For each source a pointer, or the vector that was loaded from it."""


class BlockIterator:
    """Writes the loops over blocks and channels. Inside them, it stands for the current vector of a block."""

    channel: Element
    mask: Element | None
    _first_tap: Index

    def __init__(self, kernel: Kernel, grid: BlockGrid) -> None:
        self.kernel, self.grid, self.dtype = kernel, grid, grid.sources[0].dtype
        self.lanes = kernel.lanes(self.dtype)
        self._pixels = list(itertools.product(*map(range, grid.block)))

    def __iter__(self) -> Iterator[None]:
        """The loops over the task's blocks and their channels."""
        kernel, grid = self.kernel, self.grid
        first = kernel.task * grid.task_blocks
        count = kernel.min(math.prod(grid.blocks) - first, grid.task_blocks)
        for _, number in pixels(kernel, grid.blocks, first, count):
            self._outer = number[: -len(grid.block)]
            self._first = [index * size for index, size in zip(number[len(self._outer) :], grid.block)]
            self._counts = [
                kernel.min(a - b, size) for a, b, size in zip(grid.extents, self._first, grid.block)
            ]
            self._corner = grid.taps.corner([*self._outer, *self._first])
            if grid.unrolled is not None:
                shifted = (
                    shifts
                    for _, *tap in grid.unrolled.taps
                    for shifts in self._shifts_per_pixel(tap, grid.unrolled)
                )
                self._first_tap, offsets = grid.taps.entry(0) if grid.unrolled.taps else (0, ())
                locate = self._locator(offsets)
                self._reads = {shifts: locate(shifts) for shifts in shifted}
            for step in kernel.vector_range(0, grid.channels, self.lanes, grid.has_tail):
                self.channel, self.mask = step
                yield

    def taps(self) -> Iterator[tuple[Element, list[TapRead]]]:
        """Each tap's number, and a read for each pixel: unrolled, or for a large window as a loop."""
        kernel, taps, unrolled = self.kernel, self.grid.taps, self.grid.unrolled
        if unrolled is None:
            for tap in kernel.range(0, taps.total):
                number, shifts = taps.entry(tap)
                pointers = (self._locator(at)((0,) * len(at)) for at in self._shifts_per_pixel(shifts, taps))
                yield number, list(map(self._read, pointers))
            return
        read = cache(lambda shifts: self._read(self._reads[shifts]))
        for position, *offsets in unrolled.taps:
            yield (
                kernel.element(self._first_tap + position),
                list(map(read, self._shifts_per_pixel(offsets, unrolled))),
            )

    def load(self, row: Pointer, dtype: DType) -> Element:
        return self.kernel.load(row + self.channel * dtype.itemsize, dtype, self.lanes, self.mask)

    def load_block(self, tensor: Operand) -> list[tuple[Element, Element]]:
        """The block's own pixels of a tensor, each with a mask that is false past the end of the row."""
        kernel, block = self.kernel, []
        for pixel in self._pixels:
            start, exists = tensor.indexed(self._coordinates(pixel)).start, self._exists(pixel)
            value = self.load(kernel.where(exists, start, self.grid.padding), tensor.dtype)
            block.append((value, kernel.splat(exists, self.lanes)))
        return block

    def accumulators(self, initial: float, dtype: DType | None = None) -> list[Variable]:
        """A vector variable for each pixel of the block."""
        vector = self.kernel.constant(initial, dtype or self.dtype, self.lanes)
        return [self.kernel.variable(vector) for _ in self._pixels]

    def finish(self, epilogue: KernelFormula, results: Sequence[Variable]) -> None:
        """Run the epilogue on each pixel: unrolled if it is short, else in a loop over spilled results."""
        kernel, size = self.kernel, self.kernel.target.vector_bytes
        values, spilled = [result.value for result in results], kernel.stack(len(results) * size)
        epilogue = epilogue.preloaded(kernel)

        def run(pixel: Sequence[Index], value: Element) -> None:
            epilogue.indexed(self._coordinates(pixel)).run(kernel, self.channel, self.lanes, self.mask, value)

        if epilogue.formula.is_short:
            for pixel, value in zip(self._pixels, values):
                with kernel.when(self._exists(pixel)):
                    run(pixel, value)
            return
        for number, value in enumerate(values):
            kernel.store(spilled + number * size, value)
        for steps in kernel.nest([(0, count) for count in self._counts]):
            at = spilled + dot(steps[::-1], (size, size * self.grid.block[-1]))
            run(steps, kernel.load(at, values[0].dtype, self.lanes))

    def _exists(self, pixel: Sequence[int]) -> Element:
        return reduce(operator.and_, map(operator.lt, pixel, self._counts))

    def _coordinates(self, pixel: Sequence[Index]) -> list[Index]:
        return [*self._outer, *map(operator.add, self._first, pixel)]

    def _shifts_per_pixel(
        self, shifts: Sequence[Index], window: UnrolledStencil | Taps
    ) -> list[tuple[Index, ...]]:
        """A tap's shifts for each pixel of the block."""
        inner = slice(-len(self.grid.block), None)
        moves = (map(operator.mul, pixel, window.stride[inner]) for pixel in self._pixels)
        return [(*shifts[: inner.start], *map(operator.add, shifts[inner], move)) for move in moves]

    def _locator(self, offsets: Sequence[Index]) -> Callable[[tuple[Index, ...]], TapRead]:
        """A function from shifts, relative to the block's corner plus `offsets`, to pointers.

        Shifts with a common prefix share their address arithmetic and bounds checks.
        """
        kernel, grid, (batch, *corner) = self.kernel, self.grid, self._corner
        origin = [index + offset for index, offset in zip(corner, offsets)]

        @cache
        def locate(shifts: tuple[Index, ...]) -> TapRead:
            if not shifts:
                return TapRead(
                    kernel.element(True), [x.indexed([batch, *origin]).start for x in grid.sources]
                )
            axis, (is_inside, starts) = len(shifts) - 1, locate(shifts[:-1])
            is_inside &= kernel.is_within(origin[axis] + shifts[-1], grid.taps.extents[axis])
            moved = [start + shifts[-1] * x.strides[axis + 1] for start, x in zip(starts, grid.sources)]
            if axis == len(origin) - 1:
                moved = [kernel.where(is_inside, start, grid.padding) for start in moved]
            return TapRead(is_inside, moved)

        return locate

    def _read(self, pointers: TapRead) -> TapRead:
        return TapRead(
            pointers.is_inside, [self.load(at, x.dtype) for at, x in zip(pointers.values, self.grid.sources)]
        )


def depthwise_kernel(kernel: Kernel, grid: BlockGrid, epilogue: KernelFormula, weights: Pointer) -> None:
    """`weights` is `[tap, channel]`."""
    for _ in (at := BlockIterator(kernel, grid)):
        sums = at.accumulators(0)
        is_small = len(sums) < 8
        others = at.accumulators(0) if is_small else sums  # alternating between two hides the latency
        for number, reads in at.taps():
            weight = at.load(weights + number * (grid.channels * at.dtype.itemsize), at.dtype)
            for total, (_, (x,)) in zip(sums, reads):
                total.value = kernel.intrinsic("fmuladd", x, weight, total.value)
            sums, others = others, sums
        for total, other in zip(sums, others) if is_small else ():
            total.value += other.value
        at.finish(epilogue, sums)


def depthwise_filter_kernel(kernel: Kernel, grid: BlockGrid, g: Operand, parts: Pointer) -> None:
    """Each task adds its pixels' share to its own `[tap, channel]` in `parts`."""
    at = BlockIterator(kernel, grid)
    size, itemsize = grid.taps.total * grid.channels, at.dtype.itemsize
    sums = parts + kernel.task * size * itemsize
    for index, mask in kernel.vector_range(0, size, at.lanes):
        kernel.store(sums + index * itemsize, kernel.constant(0, at.dtype, at.lanes), mask)
    for _ in at:
        gradients = at.load_block(g)
        for number, reads in at.taps():
            row = sums + number * (grid.channels * itemsize)
            total = at.load(row, at.dtype)
            for (gradient, exists), (_, (x,)) in zip(gradients, reads):
                total = kernel.intrinsic("fmuladd", kernel.where(exists, x, 0), gradient, total)
            kernel.store(row + at.channel * itemsize, total, at.mask)


def max_kernel(kernel: Kernel, grid: BlockGrid, epilogue: KernelFormula) -> None:
    for _ in (at := BlockIterator(kernel, grid)):
        maxima = at.accumulators(-math.inf)
        for _, reads in at.taps():
            for best, (_, (x,)) in zip(maxima, reads):
                best.value = Scalars(kernel, kernel.status).maximum(x, best.value)
        at.finish(epilogue, maxima)


def argmax_kernel(kernel: Kernel, grid: BlockGrid, epilogue: KernelFormula) -> None:
    for _ in (at := BlockIterator(kernel, grid)):
        maxima, choices = at.accumulators(-math.inf), at.accumulators(-1, INT32)
        for number, reads in at.taps():
            for best, chosen, (is_inside, (x,)) in zip(maxima, choices, reads):
                wins = (~(x <= best.value) & (best.value == best.value)) | ((chosen.value < 0) & is_inside)
                best.value = kernel.where(wins, x, best.value)
                chosen.value = kernel.where(wins, number.convert("trunc", INT32), chosen.value)
        at.finish(epilogue, choices)


def scatter_kernel(kernel: Kernel, grid: BlockGrid, epilogue: KernelFormula) -> None:
    """The gradient of max pooling: each pixel sums the gradients of the windows that chose it."""
    for _ in (at := BlockIterator(kernel, grid)):
        sums = at.accumulators(0)
        for number, reads in at.taps():
            for total, (_, (x, chosen)) in zip(sums, reads):
                total.value += kernel.where(chosen == number.convert("trunc", INT32), x, 0)
        at.finish(epilogue, sums)


def _block_grid(
    sources: Sequence[BufferView],
    stencil: Stencil,
    padding: float,
    block: tuple[int, ...] = (_BLOCK,),
    min_blocks: int = 1,
) -> tuple[BlockGrid, int]:
    """The kernel's first argument, and the number of tasks."""
    x, (batch, *extents, channels) = sources[0], sources[0].shape
    inner = stencil.grid[-len(block) :]
    blocks = (batch, *stencil.grid[: -len(block)], *map(ceil_div, inner, block))
    task_blocks = even_block(
        math.prod(blocks), larger(_TASK_ELEMENTS // (channels * math.prod(block)), min_blocks)
    )
    unrolled = None
    if len(stencil.taps) <= _UNROLLED_TAPS:
        taps = (tuple(map(operator.sub, tap, stencil.taps[0])) for tap in stencil.taps)
        unrolled = UnrolledStencil(pinned(tuple(taps)), stencil.stride)
    row = filled((channels,), padding, x.dtype)
    geometry = blocks, inner, tuple(map(Constexpr, block)), channels, has_tail(x), task_blocks
    grid = BlockGrid(
        *geometry, stencil.for_kernel(extents), unrolled, tuple(map(Operand.of, sources)), row.address
    )
    return grid, ceil_div(math.prod(blocks), task_blocks)


def stencil_launch(
    kernel: Callable[..., None],
    sources: Sequence[BufferView],
    stencil: Stencil,
    padding: float,
    epilogue: BoundFormula,
    *rest: Any,
) -> Launch:
    """Launch one of the kernels here over a stencil. All tensors are `[batch, *spatial, channel]`."""
    is_tall = (
        len(stencil.grid) > 1
        and stencil.stride[-2] == 1 < stencil.grid[-2]
        and len(stencil.taps) >= _WORTH_TWO_ROWS
    )
    block = (2, _BLOCK) if is_tall and kernel is depthwise_kernel else (_BLOCK,)
    grid, tasks = _block_grid(sources, stencil, padding, block)
    bound = KernelFormula.of(epilogue.map(stencil.select))
    return Launch(kernel, tasks, (grid, bound, *rest), epilogue.written)


def depthwise_filter_gradient(
    x: BufferView, g: BufferView, stencil: Stencil, out: BufferView
) -> Iterator[Launch]:
    """`out` is `[*window, channel]`."""
    grid, tasks = _block_grid([x], stencil, 0, min_blocks=16)
    parts = temporary((tasks, *out.shape), x.dtype)
    yield Launch(depthwise_filter_kernel, tasks, (grid, Operand.of(g), parts.address), [parts.buffer])
    yield from add_up(parts, out)
