"""Matrix products and convolutions as one register-blocked kernel, with a fused epilogue.

    out[pixel, column] = sum over taps and channels of x[pixel + tap, channel] * weights[tap, channel, column]

The weights are packed in panels a few vectors wide. Pixels are read in place, through one pointer each, which
points at zeros where a tap falls in the padding.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.formula import Body, ceil_div, even_block, merge_axes
from paddlewheel.backend.launch import Arranging, Fixed, Launch, planned_once
from paddlewheel.backend.places import Placed, constant, temporary
from paddlewheel.core.dtypes import DType
from paddlewheel.core.threads import thread_count
from paddlewheel.cpu.builder import Element, Pointer, Variable, dot, unravel
from paddlewheel.cpu.kernel import Kernel
from paddlewheel.cpu.kernels.formula import NARROW, Loop, Operand
from paddlewheel.cpu.kernels.map_reduce import clear, copy, dense
from paddlewheel.cpu.kernels.sweep import Sweep, Taps, pixels
from paddlewheel.cpu.target import Target

_TASK_PIXELS = 96  # their running sums stay in the first-level cache
_TASK_BYTES = 384  # of each pixel's sums: enough to outweigh finding the pixel's place
_SMALL_IMAGE = 64  # pixels
_TASKS_PER_THREAD = 8
_FAR = 256  # bytes between a pixel's channels, from which they crowd a few sets of the cache
_WORTH_TRANSPOSING = 128  # columns

# Rows and vectors, by the number of registers; and the time that each tile takes for a row of its pixels.
_TILES = {32: [(6, 4), (8, 3), (8, 2), (8, 1)], 16: [(6, 2), (4, 3), (8, 1)]}
_TILE_COSTS = {(6, 4): 4.1, (8, 3): 3.1, (8, 2): 2.1, (8, 1): 1.4, (6, 2): 2.1, (4, 3): 3.2}

PLAIN = Sweep((), (), (), (), [(0,)])
"""The sweep of a matrix product: no spatial axes, and one tap."""


class Tile(NamedTuple):
    """The block of sums that is held in registers."""

    rows: int
    vectors: int
    lanes: int
    dtype: DType

    @classmethod
    def choose(cls, target: Target, dtype: DType, columns: int) -> Tile:
        """The tile that wastes least on padding; wider ones need fewer loads for each multiplication."""
        lanes = target.vector_bytes // dtype.itemsize
        rows, vectors = min(
            _TILES[target.vector_registers], key=lambda s: ceil_div(columns, s[1] * lanes) * _TILE_COSTS[s]
        )
        return cls(Fixed(rows), Fixed(vectors), Fixed(lanes), dtype)

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    @property
    def row_bytes(self) -> int:
        return self.width * self.dtype.itemsize

    @property
    def most_depth(self) -> int:
        """So much of a panel stays in the first-level cache, while all of a task's pixels pass by."""
        return 256 if self.row_bytes <= 64 else 128

    @property
    def unroll(self) -> int:
        """Steps to a turn of the inner loop. A small tile's multiplications do not hide the counting."""
        return 4 if self.rows * self.vectors <= 12 else 1

    @property
    def fetched(self) -> int:
        """Bytes of the weights to come that each step asks for."""
        return 32 if self.unroll > 1 and self.rows > 1 else 64

    @property
    def most_panels(self) -> int:
        return _TASK_BYTES // self.row_bytes

    def zeros(self, kernel: Kernel) -> list[list[Variable]]:
        zero = kernel.constant(0, self.dtype, self.lanes)
        return [[kernel.variable(zero) for _ in range(self.vectors)] for _ in range(self.rows)]

    def places(self, row: Pointer) -> list[Pointer]:
        return [row + vector * self.lanes * self.dtype.itemsize for vector in range(self.vectors)]

    def multiply_add(
        self, kernel: Kernel, sums: list[list[Variable]], left: Sequence[Pointer], right: Pointer
    ) -> None:
        """Add the outer product of one element from each of `left` and the row at `right`."""
        vectors = [kernel.load(at, self.dtype, self.lanes) for at in self.places(right)]
        for row, at in zip(sums, left):
            factor = kernel.splat(kernel.load(at, self.dtype), self.lanes)
            for total, vector in zip(row, vectors):
                total.value = kernel.intrinsic("fmuladd", factor, vector, total.value)

    def flush(
        self, kernel: Kernel, sums: list[list[Variable]], rows: Sequence[Pointer], is_first: Element
    ) -> None:
        """Add the sums to memory. Starting each block from zero also keeps long sums accurate."""
        pairs = [pair for row, at in zip(sums, rows) for pair in zip(row, self.places(at))]
        with kernel.when(~is_first):
            for total, at in pairs:
                total.value += kernel.load(at, self.dtype, self.lanes)
        for total, at in pairs:
            kernel.store(at, total.value)


class Geometry(NamedTuple):
    stack: tuple[Any, ...]
    """Independent products: the groups of a convolution, the batch of a matmul."""
    grid: tuple[Any, ...]
    channels: Any
    columns: Any
    task_pixels: Any
    task_columns: Any
    block_taps: Any
    block_channels: Any
    panels_outside: Any
    """Whether neighbouring tasks share a panel, as they should where the weights outweigh the input."""
    batch_inside: int
    """A tile holds one pixel of several small images, so that it can skip the taps that are padding."""


def product_kernel(
    kernel: Kernel,
    tile: Tile,
    shape: Geometry,
    x: Operand,
    weights: Operand,
    taps: Taps,
    zeros: Pointer | None,
    epilogue: Loop,
) -> None:
    """`x` is `[*stack, *grid, channel]`, `weights` `[*stack, panel, tap]`; `zeros` is for padding."""
    total, itemsize = math.prod(shape.grid), tile.dtype.itemsize
    strips, bands = ceil_div(total, shape.task_pixels), ceil_div(shape.columns, shape.task_columns)
    *layer, part = unravel(kernel.task, [*shape.stack, strips * bands]) if shape.stack else [kernel.task]
    first = kernel.where(shape.panels_outside != 0, part % strips, part // bands) * shape.task_pixels
    left_edge = kernel.where(shape.panels_outside != 0, part // strips, part % bands) * shape.task_columns
    count = kernel.least(total - first, shape.task_pixels)
    width = kernel.least(shape.columns - left_edge, shape.task_columns)
    x, weights = x.moved(layer), weights.moved(layer)
    *pixel_strides, channel_stride = x.strides
    spatial_strides = pixel_strides[len(pixel_strides) - len(taps.stride) :]

    epilogue = epilogue.moved(layer)
    out = epilogue.outputs[0]
    outs, offsets, *corners = tables = [kernel.stack(_TASK_PIXELS * 8) for _ in range(2 + len(taps.stride))]
    for step, pixel in pixels(kernel, shape.grid, first, count, shape.batch_inside):
        corner = taps.corner(pixel)
        for table, entry in zip(
            tables,
            [dot(pixel, out.strides), dot(corner, pixel_strides), *corner[len(corner) - len(corners) :]],
        ):
            table.set_word(step, entry)
    for step in kernel.range(count, ceil_div(count, tile.rows) * tile.rows):  # the last tile repeats a pixel
        for table in tables:
            table.set_word(step, table.word(count - 1))

    def add_tap(
        sums: list[list[Variable]], panel: Operand, top: Element, tap: Element, first_channel: Element
    ) -> None:
        depth = kernel.least(shape.channels - first_channel, shape.block_channels)
        number, shifts = taps.entry(tap)
        start = x.start + (dot(shifts, spatial_strides) + first_channel * channel_stride)
        rows = [start + offsets.word(top + row) for row in range(tile.rows)]
        block = panel.start + (number * panel.strides[0] + first_channel * tile.row_bytes)
        # Each tile fetches a part of the blocks to come, which may be as far away as main memory.
        ahead = block + depth * (tile.row_bytes + (top // tile.rows & 7) * tile.fetched)
        if zeros is not None:
            inside = [
                taps.is_inside(kernel, [c.word(top + row) for c in corners], shifts)
                for row in range(tile.rows)
            ]
            rows = [kernel.where(is_inside, row, zeros) for is_inside, row in zip(inside, rows)]
            depth = kernel.where(reduce(operator.or_, inside), depth, 0)

        def step(channel: Element) -> None:
            left = [row + channel * channel_stride for row in rows]
            tile.multiply_add(kernel, sums, left, block + channel * tile.row_bytes)

        unrolled = depth & -tile.unroll
        for channel in kernel.range(0, unrolled, tile.unroll):
            for offset in range(tile.unroll):
                if offset * tile.fetched % 64 == 0:
                    kernel.prefetch(ahead + (channel + offset) * tile.fetched)
                step(channel + offset)
        for channel in kernel.range(unrolled, depth) if tile.unroll > 1 else ():
            step(channel)

    def fetch_outputs(top: Element, column: Element) -> None:
        """While a tile computes, so that the epilogue does not wait for memory."""
        for row, line in itertools.product(range(tile.rows), range(0, tile.row_bytes, 64)):
            kernel.prefetch(out.start + (outs.word(top + row) + column * out.strides[-1] + line))

    pitch = _TASK_BYTES + 64  # an odd number of cache lines
    results = kernel.stack(_TASK_PIXELS * pitch)
    some_taps = kernel.where(taps.total == 0, 1, taps.total)  # a sweep without any still has to leave zeros
    for column in kernel.range(0, width, tile.width):
        panel, corner = weights.moved([(left_edge + column) // tile.width]), results + column * itemsize
        for first_tap in kernel.range(0, some_taps, shape.block_taps):
            last_tap = kernel.least(first_tap + shape.block_taps, taps.total)
            for first_channel in kernel.range(0, shape.channels, shape.block_channels):
                for top in kernel.range(0, count, tile.rows):
                    fetch_outputs(top, left_edge + column)
                    sums = tile.zeros(kernel)
                    for tap in kernel.range(first_tap, last_tap):
                        add_tap(sums, panel, top, tap, first_channel)
                    places = [corner + (top + row) * pitch for row in range(tile.rows)]
                    tile.flush(kernel, sums, places, (first_tap | first_channel) == 0)

    epilogue = epilogue.preloaded(kernel)
    for step, pixel in pixels(kernel, shape.grid, first, count, shape.batch_inside):
        row = Operand(results + (step * pitch - left_edge * itemsize), (itemsize,), tile.dtype)
        line = epilogue.moved(pixel)
        if isinstance(shape.columns, int):  # one short vector needs no mask
            line.run(kernel, 0, shape.columns, None, row.load(kernel, 0, shape.columns, None))
        else:
            line.run_line(kernel, left_edge, left_edge + width, tile.lanes, row)


def pack(weights: Placed, stack_rank: int, tile: Tile) -> Arranging:
    """`[*stack, column, *depth]` as `[*stack, panel, *depth, column]`, with zeros to fill the last panel."""
    stack, (columns, *depth) = weights.shape[:stack_rank], weights.shape[stack_rank:]
    whole, rest = divmod(columns, tile.width)
    packed = temporary((*stack, whole + bool(rest), *depth, tile.width), weights.dtype)
    rank = len(packed.shape)
    view = packed.transposed(*range(stack_rank + 1), rank - 1, *range(stack_rank + 1, rank - 1))
    if whole:
        source = weights.narrowed(stack_rank, 0, whole * tile.width).split(stack_rank, whole)
        yield from copy(source, view.narrowed(stack_rank, 0, whole))
    if rest:
        last = view.narrowed(stack_rank, whole, 1)
        source = weights.narrowed(stack_rank, columns - rest, rest).split(stack_rank, 1)
        yield from copy(source, last.narrowed(stack_rank + 1, 0, rest))
        yield from clear(last.narrowed(stack_rank + 1, rest, tile.width - rest))
    return packed


def multiply(tile: Tile, stack_rank: int, x: Placed, packed: Placed, sweep: Sweep, epilogue: Body) -> Launch:
    """`x` is `[*stack, *batch, *spatial, channel]`; the epilogue has `[*stack, *batch, *grid, column]`."""
    rank, channels, (*leading, columns) = len(sweep.grid), x.shape[-1], epilogue.outputs[0].shape
    extents = x.shape[len(x.shape) - 1 - rank : -1]
    is_padded = not sweep.stays_inside(extents)
    if rank and not is_padded and len(sweep.taps) == 1:  # a plain product, whose pixel axes may merge
        number, *shifts = sweep.taps[0]
        for axis, box in enumerate(zip(shifts, sweep.grid, sweep.stride), len(x.shape) - 1 - rank):
            x = x.narrowed(axis, *box)
        rank, extents, sweep = 0, (), PLAIN._replace(taps=[(number,)])

    free = len(leading) - rank
    weight_strides = packed.layout._replace(
        shape=packed.shape[:stack_rank], strides=packed.strides[:stack_rank]
    )
    stacked = (*weight_strides.stretched(leading[:stack_rank]).strides, *(0,) * (len(leading) - stack_rank))
    tensors = [x, *epilogue.tensors]
    merged = merge_axes(
        leading[:free], [stacked, *(t.strides for t in tensors)], [a < stack_rank for a in range(free)]
    )
    stack = [(size, axis) for size, axis in merged if axis < stack_rank]
    grid = merged[len(stack) :] or [(1, stack_rank)]
    grid += [(leading[axis], axis) for axis in range(free, len(leading))]
    source, *bound = (
        Operand.of(t, [*(t.strides[axis] for _, axis in stack + grid), t.strides[-1]]) for t in tensors
    )
    strides = (*(stacked[axis] for _, axis in stack), packed.strides[stack_rank], channels * tile.row_bytes)
    weights = Operand(packed.address, strides, packed.dtype)

    total, layers = math.prod(size for size, _ in grid), math.prod(size for size, _ in stack)
    if total == 1:
        tile = tile._replace(rows=Fixed(1))
    task_pixels = even_block(total, _TASK_PIXELS, tile.rows)
    strips, panels = layers * ceil_div(total, task_pixels), ceil_div(columns, tile.width)
    spare = strips * panels // (_TASKS_PER_THREAD * thread_count())
    task_panels = even_block(panels, min(spare, tile.most_panels))
    shape = Geometry(
        stack=tuple(size for size, _ in stack),
        grid=tuple(size for size, _ in grid),
        channels=channels,
        columns=Fixed(columns) if columns <= min(NARROW, tile.lanes) else columns,
        task_pixels=task_pixels,
        task_columns=task_panels * tile.width,
        block_taps=even_block(max(len(sweep.taps), 1), tile.most_depth // channels),
        block_channels=even_block(channels, tile.most_depth),
        panels_outside=int(columns * len(sweep.taps) > total),
        batch_inside=Fixed(is_padded and math.prod(sweep.grid) <= _SMALL_IMAGE and grid[0][0] >= tile.rows),
    )
    zeros = constant(np.zeros(tile.most_depth, x.dtype.numpy), x.dtype).address if is_padded else None
    assert not is_padded or x.strides[-1] in (0, x.layout.itemsize) or channels == 1
    arguments = (
        tile,
        shape,
        source,
        weights,
        sweep.for_kernel(extents),
        zeros,
        Loop.of(epilogue.with_tensors(bound)),
    )
    return Launch(product_kernel, strips * ceil_div(panels, task_panels), arguments, epilogue.written)


def matrix_product(target: Target, epilogue: Body, x: Placed, y: Placed) -> Iterator[Launch]:
    *batch, rows, columns = epilogue.outputs[0].shape
    if abs(x.strides[-1]) > _FAR and columns >= _WORTH_TRANSPOSING:
        x = yield from dense(x)
    x, y = x.stretched((*batch, rows, x.shape[-1])), y.stretched((*batch, *y.shape[-2:]))
    # Trailing batch axes that share one right-hand matrix are just more rows.
    stack_rank = max((axis + 1 for axis in range(len(batch)) if y.strides[axis]), default=0)
    distinct = [size if stride else 1 for size, stride in zip(batch[:stack_rank], y.strides)]
    strides = (*y.strides[:stack_rank], y.strides[-1], y.strides[-2])
    tile = Tile.choose(target, x.dtype, columns)
    weights = y.laid_out(y.layout._replace(shape=(*distinct, columns, x.shape[-1]), strides=strides))
    packed = yield from planned_once(pack, weights, stack_rank, tile)
    yield multiply(tile, stack_rank, x, packed, PLAIN, epilogue)
