"""Winograd's convolution and its gradients: tiles are evaluated, multiplied, and interpolated."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant, temporary
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.formula import IDENTITY, Body
from paddlewheel.backend.common.launch import Arranging, Launch, planned_once
from paddlewheel.backend.common.tiling import ceil_div, even_block
from paddlewheel.backend.cpu.kernel import Kernel, for_each_thread
from paddlewheel.backend.cpu.kernels.filter_gradient import filter_gradient
from paddlewheel.backend.cpu.kernels.map_reduce import add_up, copy
from paddlewheel.backend.cpu.kernels.microkernel import MOST_DEPTH, Tile, pack
from paddlewheel.backend.cpu.kernels.operand import Loop, Operand
from paddlewheel.backend.cpu.kernels.product import PLAIN, multiply
from paddlewheel.backend.cpu.kernels.stencils import has_tail, pixels
from paddlewheel.backend.cpu.kernels.winograd_fallback import (
    GradientRepair,
    Image,
    OutputRepair,
    Screen,
    Screening,
    largest_terms_kernel,
)
from paddlewheel.backend.cpu.kernels.winograd_schemes import Scheme, Transform
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer, dot
from paddlewheel.ir.layout import Layout
from paddlewheel.support.threads import thread_count

_WIDEST_STEP = 4
_AHEAD = 512  # bytes; the processor does not follow as many streams as a tile has points
_TASK_ELEMENTS = 2048  # tiles times channels
_WORTH_A_THREAD, _LEAST_TILES = 48, 18  # tiles, which share the loads of the filter
_OWN_BYTES = 384 << 10  # of a thread's evaluated tiles and their products, for its second-level cache
_CHUNK_BYTES = 4 << 20  # of evaluated tiles, which should not leave the cache before they are used


class Tiles(NamedTuple):
    """A run of the tiles of a grid `[batch, row, column]`, on an image of some `extents`."""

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
    def on(cls, image: BufferView, grid: Sequence[int], step: Sequence[int], before: Sequence[int]) -> Tiles:
        per_task = max(_TASK_ELEMENTS // image.shape[-1], 1)
        geometry = tuple(grid), tuple(step), tuple(before), image.shape[1:-1], image.shape[-1]
        return cls(*geometry, 0, math.prod(grid), per_task, has_tail(image))

    @property
    def tasks(self) -> int:
        return ceil_div(self.total, self.per_task)

    def share(self, kernel: Kernel) -> tuple[Element, Element]:
        """The first of a task's tiles in the run, and how many it has."""
        start = kernel.task * self.per_task
        return start, kernel.least(self.total - start, self.per_task)

    def pixel(
        self, kernel: Kernel, image: Operand, zeros: Pointer, corner: Sequence[Index], *place: Index
    ) -> Pointer:
        """The channels at a place in the tile that starts at `corner`, or `zeros` in the padding."""
        row, column = (kernel.is_within(at + i, n) for at, i, n in zip(corner, place, self.extents))
        return kernel.where(row & column, image.moved(corner).start + dot(place, image.strides), zeros)

    def walk(self, kernel: Kernel) -> Iterator[tuple[Element, Index, list[Index]]]:
        """A task's tiles: the number in the run, the batch index and the top left corner of each."""
        start, count = self.share(kernel)
        for number, (batch, *place) in pixels(kernel, self.grid, self.first + start, count):
            yield start + number, batch, [i * s - b for i, s, b in zip(place, self.step, self.before)]


def evaluate_kernel(
    kernel: Kernel,
    transform: Transform,
    tiles: Tiles,
    x: Operand,
    zeros: Pointer,
    out: Operand,
    screen: Screen | None,
) -> None:
    """From `[batch, height, width, channel]` to `[point, tile, channel]`."""
    lanes, (height, width) = kernel.lanes(x.dtype), transform.takes
    for tile, batch, (top, left) in tiles.walk(kernel):
        pixel = partial(tiles.pixel, kernel, x.moved([batch]), zeros, (top, left))
        rows = [[pixel(i, j) for j in range(width)] for i in range(height)]
        if screen:
            probes = screen.probes(kernel, [top + tiles.before[0], left + tiles.before[1]])
            screening = Screening(kernel, screen, [pixel(*place) for place in probes])
        for channel, mask in kernel.vectors(0, tiles.channels, lanes, tiles.has_tail):
            offset = channel * x.dtype.itemsize
            loaded = ([kernel.load(at + offset, x.dtype, lanes, mask) for at in row] for row in rows)
            for point, value in enumerate(
                transform(screening.noting(loaded, offset, mask) if screen else loaded)
            ):
                row = out.moved([point, tile])
                row.store(kernel, channel, value, mask)
                kernel.prefetch(row.start + (offset + _AHEAD))
            for at in (at for places in rows for at in places[-_WIDEST_STEP:]):  # of the next tile
                kernel.prefetch(at + (offset + tiles.step[1] * x.strides[2]))
        if screen:
            screening.finish(tiles.first + tile)


def interpolate_kernel(
    kernel: Kernel,
    transform: Transform,
    tiles: Tiles,
    products: Operand,
    repairs: OutputRepair | GradientRepair,
    epilogue: Loop,
) -> None:
    """From `[point, tile, column]` to the epilogue's `[batch, height, width, column]`."""
    dtype, lanes, gives = products.dtype, kernel.lanes(products.dtype), transform.gives
    vector = lanes * dtype.itemsize
    results, epilogue = kernel.stack(math.prod(gives) * vector), epilogue.preloaded(kernel)
    for tile, batch, corner in tiles.walk(kernel):
        box = [(0, kernel.least(extent - at, most)) for extent, at, most in zip(tiles.extents, corner, gives)]
        repair = repairs.for_tile(kernel, tile, batch, corner, box)
        for column, mask in kernel.vectors(0, tiles.channels, lanes, tiles.has_tail):
            values = transform(
                [products.moved([int(point), tile]).load(kernel, column, lanes, mask) for point in row]
                for row in np.arange(math.prod(transform.takes)).reshape(transform.takes)
            )
            for number, value in enumerate(values):
                kernel.store(results + number * vector, value)
            with kernel.when(repair.is_due(values)):  # apart from the loop below, which has to be tight
                for i, j in kernel.nest(box):
                    at = results + (i * gives[1] + j) * vector
                    kernel.store(at, repair.of(kernel.load(at, dtype, lanes), i, j, column, mask))
            for i, j in kernel.nest(box):
                result = kernel.load(results + (i * gives[1] + j) * vector, dtype, lanes)
                epilogue.moved([batch, corner[0] + i, corner[1] + j]).run(kernel, column, lanes, mask, result)


def whole_kernel(
    kernel: Kernel,
    scheme: Scheme,
    tile: Tile,
    reading: Tiles,
    writing: Tiles,
    x: Operand,
    zeros: Pointer,
    filter: Operand,
    scratch: Sequence[Operand],
    repairs: OutputRepair,
    epilogue: Loop,
) -> None:
    """All three steps for a task's tiles. Both `scratch` are `[thread, point, tile, channel]`."""
    start, count = reading.share(kernel)
    values, products = (each.moved([kernel.thread]) for each in scratch)

    def by_run(own: Operand) -> Operand:
        return own._replace(start=own.start + -start * own.strides[1])

    evaluate_kernel(kernel, scheme.image, reading, x, zeros, by_run(values), repairs.screen)
    channels = reading.channels
    block = ceil_div(channels, ceil_div(channels, MOST_DEPTH))
    for point, panel in kernel.nest([(0, scheme.points), (0, ceil_div(writing.channels, tile.width))]):
        for first in kernel.range(0, channels, block):
            weights, depth = filter.moved([point, panel, first]).start, kernel.least(channels - first, block)
            for top in kernel.range(0, count, tile.rows):
                rows = [
                    values.moved([point, kernel.least(top + row, count - 1), first]).start
                    for row in range(tile.rows)
                ]
                sums = tile.zeros(kernel)
                tile.sweep(kernel, sums, rows, values.strides[-1], weights, depth, top)
                places = [
                    products.moved([point, top + row, panel * tile.width]).start for row in range(tile.rows)
                ]
                tile.flush(kernel, sums, places, first == 0)
    interpolate_kernel(kernel, scheme.to_output, writing, by_run(products), repairs, epilogue)


def _at_points(
    points: int, tiles: int, like: BufferView, channels: int, make: Callable[..., BufferView] = temporary
) -> BufferView:
    """`[..., point, tile, channel]`. A gap keeps the points' rows from meeting in one set of the cache."""
    itemsize = like.dtype.itemsize
    rows = make((points, (ceil_div(tiles * channels, 16) | 1) * 16), like.dtype)
    strides = *rows.strides[:-1], channels * itemsize, itemsize
    return rows.laid_out(Layout((*rows.shape[:-1], tiles, channels), strides, itemsize))


def _evaluated(transform: Transform, tiles: Tiles, x: BufferView, screen: Screen | None = None) -> Arranging:
    out = _at_points(math.prod(transform.gives), tiles.total, x, tiles.channels)
    zeros = constant(np.zeros(tiles.channels, x.dtype.numpy), x.dtype)
    arguments = transform, tiles, Operand.of(x), zeros.address, Operand.of(out), screen
    yield Launch(evaluate_kernel, tiles.tasks, arguments, [out.buffer, *([screen.buffer] if screen else [])])
    return out


def _interpolation(
    transform: Transform,
    tiles: Tiles,
    products: BufferView,
    repairs: OutputRepair | GradientRepair,
    epilogue: Body,
) -> Launch:
    arguments = transform, tiles, Operand.of(products), repairs, Loop.of(epilogue)
    return Launch(interpolate_kernel, tiles.tasks, arguments, epilogue.written)


def _evaluated_filter(packed: BufferView, transform: Transform) -> Arranging:
    """From `[panel, channel, *tap, column]` to `[point, panel, channel, column]`."""
    panels, channels, *rest = packed.shape
    images = packed.laid_out(Layout.dense((panels * channels, *rest), packed.dtype.itemsize))
    tiles = Tiles.on(images, (panels * channels, 1, 1), (0, 0), (0, 0))
    return (yield from _evaluated(transform, tiles, images)).split(1, panels)


def _chunks(scheme: Scheme, first: Tiles, second: Tiles, least: int) -> list[tuple[Tiles, Tiles]]:
    """Both sets of tiles, cut into the same runs."""
    fitting = _CHUNK_BYTES // (scheme.points * (first.channels + second.channels) * 4)
    size = even_block(first.total, max(fitting, least), 24)
    runs = ({"first": at, "total": min(size, first.total - at)} for at in range(0, first.total, size))
    return [(first._replace(**run), second._replace(**run)) for run in runs]


def convolve(
    target: Target, scheme: Scheme, x: BufferView, weights: BufferView, before: Sequence[int], epilogue: Body
) -> Iterator[Launch]:
    """`weights` is `[column, channel, *tap]`. The others are `[batch, height, width, channel]`."""
    out, step = epilogue.outputs[0], scheme.to_output.gives
    tile, grid = Tile.choose(target, x.dtype, out.shape[-1]), scheme.grid(out.shape[:-1])
    packed = yield from planned_once(pack, weights, 0, tile)
    filter = yield from planned_once(_evaluated_filter, packed, scheme.filter)
    reading, writing = Tiles.on(x, grid, step, before), Tiles.on(out, grid, step, (0, 0))
    screen = Screen.of(scheme, out.shape[:-1], x.dtype)
    repairs = OutputRepair(Image.of(x), reading.before, screen, Operand.of(packed), tile.width)
    if reading.total >= _WORTH_A_THREAD * thread_count():
        yield _in_one_launch(scheme, tile, reading, writing, x, filter, repairs, epilogue)
        return
    values = yield from _evaluated(scheme.image, reading, x, screen)
    products = _at_points(scheme.points, writing.total, x, writing.channels)
    yield multiply(tile, 1, values, filter, PLAIN, Body(IDENTITY, (), (products,)))
    yield _interpolation(scheme.to_output, writing, products, repairs, epilogue)


def _in_one_launch(
    scheme: Scheme,
    tile: Tile,
    reading: Tiles,
    writing: Tiles,
    x: BufferView,
    filter: BufferView,
    repairs: OutputRepair,
    epilogue: Body,
) -> Launch:
    """Each thread reads all the filter, and keeps its tiles to itself. The sums are those of `multiply`."""
    sizes, threads = (reading.channels, ceil_div(writing.channels, tile.width) * tile.width), thread_count()
    fitting = max(_OWN_BYTES // (scheme.points * sum(sizes) * x.dtype.itemsize), _LEAST_TILES)
    tasks = ceil_div(reading.total, fitting * threads) * threads
    per_task = ceil_div(reading.total, tasks * tile.rows) * tile.rows
    reading, writing = (tiles._replace(per_task=per_task) for tiles in (reading, writing))
    scratch = [_at_points(scheme.points, per_task, x, size, for_each_thread) for size in sizes]
    zeros = constant(np.zeros(reading.channels, x.dtype.numpy), x.dtype).address
    operands = Operand.of(x), zeros, Operand.of(filter), tuple(map(Operand.of, scratch))
    arguments = scheme, tile, reading, writing, *operands, repairs, Loop.of(epilogue)
    written = [*epilogue.written, repairs.screen.buffer, *(each.buffer for each in scratch)]
    return Launch(whole_kernel, reading.tasks, arguments, written)


def correlate(
    target: Target, scheme: Scheme, x: BufferView, g: BufferView, before: Sequence[int], out: BufferView
) -> Iterator[Launch]:
    """The gradient of the filter `out`, from `x` and `g` as `[batch, height, width, channel]`."""
    grid, step, (columns, channels, *size) = scheme.grid(g.shape[:-1]), scheme.to_output.gives, out.shape
    least = 4 * max(columns, channels)  # so that a chunk outweighs its partial sum
    chunks = _chunks(scheme, Tiles.on(x, grid, step, before), Tiles.on(g, grid, step, (0, 0)), least)
    parts = temporary((len(chunks), scheme.points, columns, channels), x.dtype)
    each = [parts.narrowed(0, number, 1).transposed(1, 2, 3) for number in range(len(chunks))]
    screen, terms = Screen.of(scheme, g.shape[:-1], x.dtype), temporary((columns,), x.dtype)
    for (inputs, outputs), part in zip(chunks, each):
        values = yield from _evaluated(scheme.image, inputs, x, screen)
        gradients = yield from _evaluated(scheme.gradient, outputs, g)
        yield from filter_gradient(target, values, gradients, PLAIN, part)
    total = each[0]
    if len(chunks) > 1:
        total = temporary(total.shape, x.dtype)
        yield from add_up(parts, total)
    filter = temporary((columns, *size, channels), x.dtype)
    tiles = Tiles.on(filter, (columns, 1, 1), (0, 0), (0, 0))
    yield Launch(largest_terms_kernel, 1, (screen, grid, Image.of(g), Operand.of(terms)), [terms.buffer])
    repairs = GradientRepair(Image.of(x), tuple(before), Image.of(g), g.shape[0], Operand.of(terms))
    yield _interpolation(scheme.to_filter, tiles, total, repairs, Body(IDENTITY, (), (filter,)))
    yield from copy(filter.transposed(0, 3, 1, 2), out)
