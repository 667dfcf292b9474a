"""Winograd's convolution and its gradients, in three steps.

    evaluate:     the input transform, from [batch, height, width, channel] to [point, tile, channel]
    multiply:     for each point, a matmul with the transformed filter, to [point, tile, column]
    interpolate:  the output transform, then the epilogue

Both transforms loop over a task's tiles and then over vectors of channels, with the points unrolled. With
enough tiles, `whole_kernel` takes each task through all three steps in its thread's scratch.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, filled, temporary
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.formula import IDENTITY, BoundFormula
from paddlewheel.backend.common.launch import Launch, Materialisation
from paddlewheel.backend.common.tiling import ceil_div, even_block
from paddlewheel.backend.cpu.kernel import Kernel, per_thread_scratch
from paddlewheel.backend.cpu.kernels.filter_gradient import filter_gradient
from paddlewheel.backend.cpu.kernels.map_reduce import add_up, copy
from paddlewheel.backend.cpu.kernels.microkernel import MAX_DEPTH, Tile, pack
from paddlewheel.backend.cpu.kernels.operand import KernelFormula, Operand
from paddlewheel.backend.cpu.kernels.product import NO_WINDOW, multiply
from paddlewheel.backend.cpu.kernels.stencils import has_tail, pixels
from paddlewheel.backend.cpu.kernels.winograd_fallback import (
    GradientFallback,
    Image,
    OutputFallback,
    RangeCheck,
    RunningMaxima,
    largest_terms_kernel,
)
from paddlewheel.backend.cpu.kernels.winograd_schemes import Scheme, Transform
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer, dot
from paddlewheel.ir.dims import larger, smaller
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import roughly_exceeds
from paddlewheel.support.threads import thread_count

_WIDEST_STEP = 4
_AHEAD = 512  # bytes to prefetch; the processor does not follow as many streams as a tile has points
_TASK_ELEMENTS = 2048  # tiles times channels
_WORTH_A_THREAD, _MIN_TILES = 48, 18  # tiles per thread and per task, which share the loads of the filter
_OWN_BYTES = 384 << 10  # of a thread's evaluated tiles and their products, for its second-level cache
_CHUNK_BYTES = 4 << 20  # of evaluated tiles, which should not leave the cache before they are used


class TileSet(NamedTuple):
    """A range of the tiles of a grid `[batch, row, column]`, over an image of size `extents`.

    Tiles start `step` pixels apart, and the first starts `before` pixels outside the image.
    """

    grid: tuple[Any, ...]
    step: tuple[Any, ...]
    before: tuple[Any, ...]
    extents: tuple[Any, ...]
    channels: Any
    first: Any
    total: Any
    per_task: Any
    has_tail: bool

    @classmethod
    def on(
        cls, image: BufferView, grid: Sequence[int], step: Sequence[int], before: Sequence[int]
    ) -> TileSet:
        per_task = larger(_TASK_ELEMENTS // image.shape[-1], 1)
        geometry = tuple(grid), tuple(step), tuple(before), image.shape[1:-1], image.shape[-1]
        return cls(*geometry, 0, math.prod(grid), per_task, has_tail(image))

    @property
    def tasks(self) -> int:
        return ceil_div(self.total, self.per_task)

    def task_range(self, kernel: Kernel) -> tuple[Element, Element]:
        """The first of a task's tiles within the set, and how many it has."""
        start = kernel.task * self.per_task
        return start, kernel.min(self.total - start, self.per_task)

    def pixel(
        self, kernel: Kernel, image: Operand, zeros: Pointer, corner: Sequence[Index], *position: Index
    ) -> Pointer:
        """The channels at a position in the tile that starts at `corner`, or `zeros` in the padding."""
        row, column = (kernel.is_within(at + i, n) for at, i, n in zip(corner, position, self.extents))
        return kernel.where(row & column, image.indexed(corner).start + dot(position, image.strides), zeros)

    def loop(self, kernel: Kernel) -> Iterator[tuple[Element, Index, list[Index]]]:
        """A loop over a task's tiles. Gives each one's number in the set, batch index and top left corner."""
        start, count = self.task_range(kernel)
        for number, (batch, *position) in pixels(kernel, self.grid, self.first + start, count):
            yield start + number, batch, [i * s - b for i, s, b in zip(position, self.step, self.before)]


def evaluate_kernel(
    kernel: Kernel,
    transform: Transform,
    tiles: TileSet,
    x: Operand,
    zeros: Pointer,
    out: Operand,
    check: RangeCheck | None,
) -> None:
    """From `[batch, height, width, channel]` to `[point, tile, channel]`."""
    lanes, (height, width) = kernel.lanes(x.dtype), transform.input_shape
    for tile, batch, (top, left) in tiles.loop(kernel):
        pixel = partial(tiles.pixel, kernel, x.indexed([batch]), zeros, (top, left))
        rows = [[pixel(i, j) for j in range(width)] for i in range(height)]
        if check:
            probes = check.probes(kernel, [top + tiles.before[0], left + tiles.before[1]])
            maxima = RunningMaxima(kernel, check, [pixel(*position) for position in probes])
        for channel, mask in kernel.vector_range(0, tiles.channels, lanes, tiles.has_tail):
            offset = channel * x.dtype.itemsize
            loaded = ([kernel.load(at + offset, x.dtype, lanes, mask) for at in row] for row in rows)
            for point, value in enumerate(
                transform(maxima.observe(loaded, offset, mask) if check else loaded)
            ):
                row = out.indexed([point, tile])
                row.store(kernel, channel, value, mask)
                kernel.prefetch(row.start + (offset + _AHEAD))
            for at in (at for pointers in rows for at in pointers[-_WIDEST_STEP:]):  # of the next tile
                kernel.prefetch(at + (offset + tiles.step[1] * x.strides[2]))
        if check:
            maxima.finish(tiles.first + tile)


def interpolate_kernel(
    kernel: Kernel,
    transform: Transform,
    tiles: TileSet,
    products: Operand,
    fallback: OutputFallback | GradientFallback,
    epilogue: KernelFormula,
) -> None:
    """From `[point, tile, column]` to the epilogue's `[batch, height, width, column]`."""
    dtype, lanes, size = products.dtype, kernel.lanes(products.dtype), transform.output_shape
    vector = lanes * dtype.itemsize
    results, epilogue = kernel.stack(math.prod(size) * vector), epilogue.preloaded(kernel)
    for tile, batch, corner in tiles.loop(kernel):
        bounds = [(0, kernel.min(extent - at, most)) for extent, at, most in zip(tiles.extents, corner, size)]
        tile_fallback = fallback.for_tile(kernel, tile, batch, corner, bounds)
        for column, mask in kernel.vector_range(0, tiles.channels, lanes, tiles.has_tail):
            values = transform(
                [products.indexed([int(point), tile]).load(kernel, column, lanes, mask) for point in row]
                for row in np.arange(math.prod(transform.input_shape)).reshape(transform.input_shape)
            )
            for number, value in enumerate(values):
                kernel.store(results + number * vector, value)
            # This is apart from the loop below, which has to be tight.
            with kernel.when(tile_fallback.is_needed(values)):
                for i, j in kernel.nest(bounds):
                    at = results + (i * size[1] + j) * vector
                    kernel.store(at, tile_fallback.correct(kernel.load(at, dtype, lanes), i, j, column, mask))
            for i, j in kernel.nest(bounds):
                result = kernel.load(results + (i * size[1] + j) * vector, dtype, lanes)
                pixel = epilogue.indexed([batch, corner[0] + i, corner[1] + j])
                pixel.run(kernel, column, lanes, mask, result)


def whole_kernel(
    kernel: Kernel,
    scheme: Scheme,
    tile: Tile,
    reading: TileSet,
    writing: TileSet,
    x: Operand,
    zeros: Pointer,
    filter: Operand,
    scratch: Sequence[Operand],
    fallback: OutputFallback,
    epilogue: KernelFormula,
) -> None:
    """All three steps for a task's tiles. Both `scratch` are `[thread, point, tile, channel]`."""
    start, count = reading.task_range(kernel)
    values, products = (each.indexed([kernel.thread]) for each in scratch)

    def by_tile_number(own: Operand) -> Operand:
        """The scratch holds only this task's tiles. Shift it, so that numbers in the set index it."""
        return own._replace(start=own.start + -start * own.strides[1])

    evaluate_kernel(kernel, scheme.image, reading, x, zeros, by_tile_number(values), fallback.check)
    channels = reading.channels
    block = ceil_div(channels, ceil_div(channels, MAX_DEPTH))
    for point, panel in kernel.nest([(0, scheme.points), (0, ceil_div(writing.channels, tile.width))]):
        for first in kernel.range(0, channels, block):
            weights, depth = filter.indexed([point, panel, first]).start, kernel.min(channels - first, block)
            for top in kernel.range(0, count, tile.rows):
                rows = [
                    values.indexed([point, kernel.min(top + row, count - 1), first]).start
                    for row in range(tile.rows)
                ]
                sums = tile.zeros(kernel)
                tile.accumulate(kernel, sums, rows, values.strides[-1], weights, depth, top)
                pointers = [
                    products.indexed([point, top + row, panel * tile.width]).start for row in range(tile.rows)
                ]
                tile.flush(kernel, sums, pointers, first == 0)
    interpolate_kernel(kernel, scheme.to_output, writing, by_tile_number(products), fallback, epilogue)


def _at_points(
    points: int, tiles: int, like: BufferView, channels: int, make: Callable[..., BufferView] = temporary
) -> BufferView:
    """`[..., point, tile, channel]`. A gap keeps the points' rows from meeting in one set of the cache."""
    itemsize = like.dtype.itemsize
    rows = make((points, ceil_div(tiles * channels, 16) // 2 * 32 + 16), like.dtype)
    strides = *rows.strides[:-1], channels * itemsize, itemsize
    return rows.laid_out(Layout((*rows.shape[:-1], tiles, channels), strides, itemsize))


def _evaluated(
    transform: Transform, tiles: TileSet, x: BufferView, check: RangeCheck | None = None
) -> Materialisation:
    out = _at_points(math.prod(transform.output_shape), tiles.total, x, tiles.channels)
    zeros = filled((tiles.channels,), 0, x.dtype)
    arguments = transform, tiles, Operand.of(x), zeros.address, Operand.of(out), check
    yield Launch(evaluate_kernel, tiles.tasks, arguments, [out.buffer, *([check.buffer] if check else [])])
    return out


def _interpolation(
    transform: Transform,
    tiles: TileSet,
    products: BufferView,
    fallback: OutputFallback | GradientFallback,
    epilogue: BoundFormula,
) -> Launch:
    arguments = transform, tiles, Operand.of(products), fallback, KernelFormula.of(epilogue)
    return Launch(interpolate_kernel, tiles.tasks, arguments, epilogue.written)


def _evaluated_filter(packed: BufferView, transform: Transform) -> Materialisation:
    """From `[panel, channel, *tap, column]` to `[point, panel, channel, column]`."""
    panels, channels, *rest = packed.shape
    images = packed.laid_out(Layout.dense((panels * channels, *rest), packed.dtype.itemsize))
    tiles = TileSet.on(images, (panels * channels, 1, 1), (0, 0), (0, 0))
    return (yield from _evaluated(transform, tiles, images)).split(1, panels)


def _chunks(scheme: Scheme, first: TileSet, second: TileSet, min_tiles: int) -> list[tuple[TileSet, TileSet]]:
    """Both sets of tiles, cut into the same ranges."""
    fitting = _CHUNK_BYTES // (scheme.points * (first.channels + second.channels) * 4)
    size = even_block(first.total, larger(fitting, min_tiles), 24)
    starts = (number * size for number in range(ceil_div(first.total, size)))
    runs = ({"first": at, "total": smaller(size, first.total - at)} for at in starts)
    return [(first._replace(**run), second._replace(**run)) for run in runs]


def convolve(
    target: Target,
    scheme: Scheme,
    x: BufferView,
    weights: BufferView,
    before: Sequence[int],
    epilogue: BoundFormula,
) -> Iterator[Launch]:
    """`weights` is `[column, channel, *tap]`. The others are `[batch, height, width, channel]`."""
    out, step = epilogue.outputs[0], scheme.to_output.output_shape
    tile, grid = Tile.choose(target, x.dtype, out.shape[-1]), scheme.grid(out.shape[:-1])
    packed = yield from pack(weights, 0, tile)
    filter = yield from _evaluated_filter(packed, scheme.filter)
    reading, writing = TileSet.on(x, grid, step, before), TileSet.on(out, grid, step, (0, 0))
    check = RangeCheck.of(scheme, out.shape[:-1], x.dtype)
    fallback = OutputFallback(Image.of(x), reading.before, check, Operand.of(packed), tile.width)
    if roughly_exceeds(reading.total, _WORTH_A_THREAD * thread_count() - 1):
        yield _in_one_launch(scheme, tile, reading, writing, x, filter, fallback, epilogue)
        return
    values = yield from _evaluated(scheme.image, reading, x, check)
    products = _at_points(scheme.points, writing.total, x, writing.channels)
    yield multiply(tile, 1, values, filter, NO_WINDOW, BoundFormula(IDENTITY, (), (products,)))
    yield _interpolation(scheme.to_output, writing, products, fallback, epilogue)


def _in_one_launch(
    scheme: Scheme,
    tile: Tile,
    reading: TileSet,
    writing: TileSet,
    x: BufferView,
    filter: BufferView,
    fallback: OutputFallback,
    epilogue: BoundFormula,
) -> Launch:
    """Each thread reads all the filter, and keeps its tiles to itself. The sums are those of `multiply`."""
    sizes, threads = (reading.channels, ceil_div(writing.channels, tile.width) * tile.width), thread_count()
    fitting = larger(_OWN_BYTES // (scheme.points * sum(sizes) * x.dtype.itemsize), _MIN_TILES)
    tasks = ceil_div(reading.total, fitting * threads) * threads
    per_task = ceil_div(reading.total, tasks * tile.rows) * tile.rows
    reading, writing = (tiles._replace(per_task=per_task) for tiles in (reading, writing))
    scratch = [_at_points(scheme.points, per_task, x, size, per_thread_scratch) for size in sizes]
    zeros = filled((reading.channels,), 0, x.dtype).address
    operands = Operand.of(x), zeros, Operand.of(filter), tuple(map(Operand.of, scratch))
    arguments = scheme, tile, reading, writing, *operands, fallback, KernelFormula.of(epilogue)
    written = [*epilogue.written, fallback.check.buffer, *(each.buffer for each in scratch)]
    return Launch(whole_kernel, reading.tasks, arguments, written)


def correlate(
    target: Target, scheme: Scheme, x: BufferView, g: BufferView, before: Sequence[int], out: BufferView
) -> Iterator[Launch]:
    """The gradient of the filter `out`, from `x` and `g` as `[batch, height, width, channel]`."""
    grid, step, (columns, channels, *size) = (
        scheme.grid(g.shape[:-1]),
        scheme.to_output.output_shape,
        out.shape,
    )
    min_tiles = 4 * larger(columns, channels)  # so that a chunk outweighs its partial sum
    chunks = _chunks(scheme, TileSet.on(x, grid, step, before), TileSet.on(g, grid, step, (0, 0)), min_tiles)
    parts = temporary((len(chunks), scheme.points, columns, channels), x.dtype)
    each = [parts.narrowed(0, number, 1).transposed(1, 2, 3) for number in range(len(chunks))]
    check, terms = RangeCheck.of(scheme, g.shape[:-1], x.dtype), temporary((columns,), x.dtype)
    for (inputs, outputs), part in zip(chunks, each):
        values = yield from _evaluated(scheme.image, inputs, x, check)
        gradients = yield from _evaluated(scheme.gradient, outputs, g)
        yield from filter_gradient(target, values, gradients, NO_WINDOW, part)
    total = each[0]
    if len(chunks) > 1:
        total = temporary(total.shape, x.dtype)
        yield from add_up(parts, total)
    filter = temporary((columns, *size, channels), x.dtype)
    tiles = TileSet.on(filter, (columns, 1, 1), (0, 0), (0, 0))
    yield Launch(largest_terms_kernel, 1, (check, grid, Image.of(g), Operand.of(terms)), [terms.buffer])
    fallback = GradientFallback(Image.of(x), tuple(before), Image.of(g), g.shape[0], Operand.of(terms))
    yield _interpolation(scheme.to_filter, tiles, total, fallback, BoundFormula(IDENTITY, (), (filter,)))
    yield from copy(filter.transposed(0, 3, 1, 2), out)
