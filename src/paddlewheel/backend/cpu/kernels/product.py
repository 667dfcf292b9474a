"""Matrix products and direct convolutions as one register-tiled kernel, with a fused epilogue.

    out[pixel, column] = sum over taps and channels of x[pixel + tap, channel] * weights[tap, channel, column]

A task has a strip of pixels and a range of columns, in one product of the stack:

    for each panel of columns:
        for each block of taps and channels:
            for each tile of pixels:
                the micro-kernel; after the last block, the epilogue

The weights are packed as `[*stack, panel, tap, channel, tile.width]`. Pixels are not copied: each is read
through a pointer, which points at zeros where a tap falls in the padding (an indirect convolution).
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from contextlib import nullcontext
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.tiling import ceil_div, even_block, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import TASK_ELEMENTS
from paddlewheel.backend.cpu.kernels.microkernel import MAX_DEPTH, Tile
from paddlewheel.backend.cpu.kernels.operand import SHORT_AXIS, KernelFormula, Operand
from paddlewheel.backend.cpu.kernels.stencils import Stencil, Taps, pixels
from paddlewheel.backend.cpu.values import Element, Pointer, Variable, dot, unravel
from paddlewheel.ir.dims import larger, smaller
from paddlewheel.ir.symbolic import indicator, varies
from paddlewheel.support.threads import thread_count

_TASK_BYTES = 2048  # of each pixel's sums: enough to outweigh computing the pixel's address
_MIN_PIXELS = 24  # of a task; with fewer, it would wait for the weights
_HEAVY_WEIGHTS = 8  # times the size of the input and the output together
_WORTH_SHARING = 1 << 19  # multiply-adds
_SMALL_IMAGE = 64  # pixels
_TASKS_PER_THREAD = 8


NO_WINDOW = Stencil((), (), (), (), [(0,)])
"""The stencil of a matrix product: no spatial axes, and one tap."""


class ProductShape(NamedTuple):
    """The sizes of a product, and its division into tasks and blocks."""

    stack: tuple[Any, ...]
    """Independent products: the groups of a convolution, the batch of a matmul."""
    grid: tuple[Any, ...]
    """The axes of the pixels, which are a matmul's rows."""
    channels: Any
    columns: Any
    has_tail: bool
    """Whether the last panel is partly filled."""
    strips: Any
    """How many strips the pixels are cut into. Their sizes differ by at most one tile."""
    task_columns: Any
    block_taps: Any
    block_channels: Any
    panels_outside: Any
    """Whether neighbouring tasks share their columns, not their strip."""
    batch_inside: int
    """If 1, a tile holds one pixel of several small images, so that it can skip taps that are padding."""


class Product(NamedTuple):
    """The argument of `product_kernel`."""

    tile: Tile
    shape: ProductShape
    x: Operand
    """`[*stack, *grid, channel]`."""
    weights: Operand
    """`[*stack, panel, tap]`."""
    taps: Taps
    zeros: Any
    """What a tap reads in the padding, if there is any."""
    epilogue: KernelFormula


def product_kernel(kernel: Kernel, product: Product) -> None:
    tile, shape, x, weights, _, _, epilogue = product
    total = math.prod(shape.grid)
    strips, column_blocks = shape.strips, ceil_div(shape.columns, shape.task_columns)
    *layer, part = (
        unravel(kernel.task, [*shape.stack, strips * column_blocks]) if shape.stack else [kernel.task]
    )
    strip = kernel.where(shape.panels_outside != 0, part % strips, part // column_blocks)
    first, stop = (number * ceil_div(total, tile.rows) // strips * tile.rows for number in (strip, strip + 1))
    left_edge = (
        kernel.where(shape.panels_outside != 0, part // strips, part % column_blocks) * shape.task_columns
    )
    count = kernel.min(total, stop) - first
    column_range = left_edge, kernel.min(left_edge + shape.task_columns, shape.columns)
    product = product._replace(
        x=x.indexed(layer), weights=weights.indexed(layer), epilogue=epilogue.indexed(layer)
    )
    multiply_strip(kernel, product, first, count, column_range)


def multiply_strip(
    kernel: Kernel, product: Product, first: Element, count: Element, column_range: tuple[Index, Index]
) -> None:
    """Compute `count` pixels, at most `tile.max_rows`, in a range of columns."""
    tile, shape, x, weights, taps, zeros, epilogue = product
    outputs = _Epilogue(kernel, tile, shape, epilogue)
    *pixel_strides, channel_stride = x.strides
    spatial_strides = pixel_strides[len(pixel_strides) - len(taps.stride) :]

    offsets, *corners = tables = [kernel.stack(tile.max_rows * 8) for _ in range(1 + len(taps.stride))]
    for step, pixel in pixels(kernel, shape.grid, first, count, shape.batch_inside):
        corner = taps.corner(pixel)
        for table, entry in zip(tables, [dot(corner, pixel_strides), *corner[len(corner) - len(corners) :]]):
            table.set_word(step, entry)
        outputs.store_offsets(step, pixel)
    for step in kernel.range(count, ceil_div(count, tile.rows) * tile.rows):  # the last tile repeats a pixel
        for table in tables:
            table.set_word(step, table.word(count - 1))

    def add_tap(
        sums: list[list[Variable]], panel: Operand, top: Element, tap: Element, first_channel: Element
    ) -> None:
        depth = kernel.min(shape.channels - first_channel, shape.block_channels)
        number, shifts = taps.entry(tap)
        start = x.start + (dot(shifts, spatial_strides) + first_channel * channel_stride)
        rows = [start + offsets.word(top + row) for row in range(tile.rows)]
        if zeros is not None:
            inside = [
                taps.is_inside(kernel, [c.word(top + row) for c in corners], shifts)
                for row in range(tile.rows)
            ]
            rows = [kernel.where(is_inside, row, zeros) for is_inside, row in zip(inside, rows)]
            depth = kernel.where(reduce(operator.or_, inside), depth, 0)
        block = panel.start + (number * panel.strides[0] + first_channel * tile.row_bytes)
        tile.accumulate(kernel, sums, rows, channel_stride, block, depth, top)

    results = kernel.stack(tile.max_rows * tile.row_bytes)
    some_taps = kernel.where(taps.total == 0, 1, taps.total)  # without any, it must still write zeros
    is_one_block = (some_taps <= shape.block_taps) & (shape.channels <= shape.block_channels)
    pitch = kernel.where(is_one_block, 0, tile.row_bytes)
    for column in kernel.range(*column_range, tile.width):
        panel = weights.indexed([column // tile.width])
        for first_tap in kernel.range(0, some_taps, shape.block_taps):
            last_tap = kernel.min(first_tap + shape.block_taps, taps.total)
            for first_channel in kernel.range(0, shape.channels, shape.block_channels):
                is_last = (last_tap == taps.total) & (first_channel + shape.block_channels >= shape.channels)
                for top in kernel.range(0, count, tile.rows):
                    sums, rows = tile.zeros(kernel), results + top * pitch
                    for tap in kernel.range(first_tap, last_tap):
                        add_tap(sums, panel, top, tap, first_channel)
                    sum_rows = [rows + row * tile.row_bytes for row in range(tile.rows)]
                    tile.add_stored(kernel, sums, sum_rows, (first_tap | first_channel) == 0)
                    height = kernel.min(count - top, tile.rows)
                    with kernel.when(~is_last) if outputs.takes_registers else nullcontext():
                        tile.store(kernel, sums, sum_rows)
                    with kernel.when(is_last):
                        if outputs.takes_registers:
                            outputs.from_registers(sums, top, height, column)
                        else:
                            outputs.from_memory(rows, top, height, column)


class _Epilogue:
    """Runs the epilogue on each tile as it is done, so that its stores overlap the next tile's arithmetic."""

    def __init__(self, kernel: Kernel, tile: Tile, shape: ProductShape, epilogue: KernelFormula) -> None:
        self.kernel, self.tile, self.epilogue = kernel, tile, epilogue.preloaded(kernel)
        self.columns, self.has_tail = shape.columns, shape.has_tail
        self._offsets = [
            kernel.stack(tile.max_rows * 8) if x.varies_by_row else None for x in epilogue.tensors
        ]

    def store_offsets(self, step: Element, pixel: Sequence[Index]) -> None:
        """Note the pixel's byte offset in each of the epilogue's tensors."""
        for table, tensor in zip(self._offsets, self.epilogue.tensors):
            if table is not None:
                table.set_word(step, dot(pixel, tensor.strides))

    @property
    def takes_registers(self) -> bool:
        """Whether the epilogue is unrolled over the tile's accumulators, which then skip memory."""
        return (
            self.epilogue.formula.is_short
            and self.kernel.target.has_cheap_masks
            and not isinstance(self.columns, int)
        )

    def from_registers(
        self, sums: list[list[Variable]], top: Element, height: Element, column: Element
    ) -> None:
        kernel, lanes = self.kernel, self.tile.lanes
        starts = [column + lane for lane in range(0, self.tile.width, lanes)]
        masks = [self._mask(start, lanes) for start in starts]
        for row, totals in enumerate(sums):
            with kernel.when(row < height):
                line = self._line(top + row)
                for start, mask, total in zip(starts, masks, totals):
                    line.run(kernel, start, lanes, mask, total.value)

    def from_memory(self, sums: Pointer, top: Element, height: Element, column: Element) -> None:
        kernel, tile = self.kernel, self.tile

        def run(parts: Sequence[tuple[Index, int, Element | None]]) -> None:
            for row in kernel.range(0, height):
                line, first = self._line(top + row), sums + row * tile.row_bytes
                for start, lanes, mask in parts:
                    total = kernel.load(first + (start - column) * tile.dtype.itemsize, tile.dtype, lanes)
                    line.run(kernel, start, lanes, mask, total)

        # A long formula runs on several registers as one wide vector, which interleaves their steps.
        step = tile.lanes * (4 if self.epilogue.formula.is_long else 1)
        parts = [(column + lane, min(step, tile.width - lane)) for lane in range(0, tile.width, step)]
        if isinstance(self.columns, int):  # one short vector needs no mask
            run([(column, self.columns, None)])
        elif kernel.target.has_cheap_masks or not self.has_tail:
            run([(start, lanes, self._mask(start, lanes)) for start, lanes in parts])
        else:
            with kernel.when(is_whole := column + tile.width <= self.columns):
                run([(start, lanes, None) for start, lanes in parts])
            with kernel.when(~is_whole):
                for start, mask in kernel.vector_range(column, self.columns, tile.lanes):
                    run([(start, tile.lanes, mask)])

    def _mask(self, start: Index, lanes: int) -> Element | None:
        return self.kernel.prefix_mask(self.columns - start, lanes) if self.has_tail else None

    def _line(self, step: Element) -> KernelFormula:
        pairs = zip(self._offsets, self.epilogue.tensors)
        return self.epilogue.with_tensors(
            [
                x._replace(start=x.start + (table.word(step) if table else 0), strides=x.strides[-1:])
                for table, x in pairs
            ]
        )


def _task_size(tile: Tile, layers: int, total: int, columns: int, is_by_pixels: int) -> tuple[int, int]:
    """The number of strips, and a task's columns. With `is_by_pixels`, threads get equally many strips."""
    strips, panels, threads = (
        ceil_div(total, tile.max_rows),
        ceil_div(columns, tile.width),
        thread_count(),
    )
    strips = larger(strips, is_by_pixels * smaller(ceil_div(strips, threads) * threads, total // _MIN_PIXELS))
    spare = layers * strips * panels // (_TASKS_PER_THREAD * threads)
    task_panels = even_block(panels, smaller(spare, _TASK_BYTES // tile.row_bytes))
    return strips, task_panels * tile.width


def multiply(
    tile: Tile, stack_rank: int, x: BufferView, packed: BufferView, stencil: Stencil, epilogue: BoundFormula
) -> Launch:
    """`x` is `[*stack, *batch, *spatial, channel]`; the epilogue has `[*stack, *batch, *grid, column]`."""
    rank, channels, (*leading, columns) = len(stencil.grid), x.shape[-1], epilogue.outputs[0].shape
    extents = x.shape[len(x.shape) - 1 - rank : -1]
    is_padded = not stencil.stays_inside(extents)
    if rank and not is_padded and len(stencil.taps) == 1:  # a plain product, whose pixel axes may merge
        number, *shifts = stencil.taps[0]
        for axis, axis_slice in enumerate(zip(shifts, stencil.grid, stencil.stride), len(x.shape) - 1 - rank):
            x = x.narrowed(axis, *axis_slice)
        rank, extents, stencil = 0, (), NO_WINDOW._replace(taps=[(number,)])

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
    tile = tile.fitted(total)
    depth = len(stencil.taps) * channels
    # Threads had better divide the pixels, as the ops before and after do, unless the weights are far larger.
    panels_outside = indicator(_HEAVY_WEIGHTS * total * (channels + columns), columns * depth)
    is_by_pixels = (
        (layers == 1) * (1 - panels_outside) * indicator(_WORTH_SHARING - 1, total * columns * depth)
    )
    strips, task_columns = _task_size(tile, layers, total, columns, is_by_pixels)
    shape = ProductShape(
        stack=tuple(size for size, _ in stack),
        grid=tuple(size for size, _ in grid),
        channels=channels,
        columns=Constexpr(columns)
        if not varies(columns) and columns <= min(SHORT_AXIS, tile.lanes)
        else columns,
        has_tail=varies(columns) or columns % tile.width != 0,
        strips=strips,
        task_columns=task_columns,
        block_taps=even_block(max(len(stencil.taps), 1), MAX_DEPTH // channels),
        block_channels=even_block(channels, MAX_DEPTH),
        panels_outside=panels_outside,
        batch_inside=Constexpr(
            is_padded
            and indicator(math.prod(stencil.grid), _SMALL_IMAGE + 1) * indicator(tile.rows - 1, grid[0][0])
        ),
    )
    zeros = constant(np.zeros(MAX_DEPTH, x.dtype.numpy), x.dtype).address if is_padded else None
    assert not is_padded or x.strides[-1] in (0, x.layout.itemsize) or channels == 1
    finish = KernelFormula.of(epilogue.with_tensors(bound))
    product = Product(tile, shape, source, weights, stencil.for_kernel(extents), zeros, finish)
    tasks = layers * strips * ceil_div(columns, task_columns)
    # The elementwise ops around a result this small have one task, so its data stays on one core.
    results = layers * total * columns
    is_light = indicator(results * depth, _WORTH_SHARING) * indicator(results, TASK_ELEMENTS + 1)
    return Launch(product_kernel, tasks, (product,), epilogue.written, is_light=is_light)
