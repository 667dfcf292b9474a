"""Convolution with fewer multiplications (Lavin and Gray, 2016).

Tiles of the image and the filter are taken as polynomials and evaluated at a few points. There, the
convolution is one matrix product per point, from which a tile of outputs is interpolated:

    out = A' [(G filter G') * (B' tile B)] A
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.formula import IDENTITY, Body, ceil_div, even_block
from paddlewheel.backend.launch import Arranging, Launch, planned_once
from paddlewheel.backend.places import Placed, constant, temporary
from paddlewheel.core.layout import Layout
from paddlewheel.cpu.builder import Element, Index, Pointer, dot
from paddlewheel.cpu.kernel import Kernel
from paddlewheel.cpu.kernels.filter_gradient import filter_gradient
from paddlewheel.cpu.kernels.formula import Loop, Operand
from paddlewheel.cpu.kernels.map_reduce import add_up, copy
from paddlewheel.cpu.kernels.product import PLAIN, Tile, multiply, pack
from paddlewheel.cpu.kernels.sweep import has_tail, pixels
from paddlewheel.cpu.target import Target
from paddlewheel.ops.windows import Window

# The finite points for each side of a tile. Those near 1 lose the fewest digits; these are exact in binary.
_POINTS = {1: (), 4: (0, 1, -1), 6: (0, 0.625, -0.625, 1.5, -1.5)}
_WIDEST_STEP = 4
_AHEAD = 512  # bytes; the processor does not follow as many streams as a tile has points
_TASK_ELEMENTS = 2048  # tiles times channels
_CHUNK_BYTES = 4 << 20  # of evaluated tiles, which should not leave the cache before they are used

# Costs, in multiply-adds: of one element of a transformed tile, and of one of a transformed filter.
_TILE_COST, _FILTER_COST = 28, 20


@dataclass(frozen=True, eq=False)
class Transform:
    """A small matrix for the rows of a tile and one for its columns."""

    down: np.ndarray
    across: np.ndarray

    @property
    def takes(self) -> tuple[int, int]:
        return self.down.shape[1], self.across.shape[1]

    @property
    def gives(self) -> tuple[int, int]:
        return len(self.down), len(self.across)

    def __call__(self, tile: Iterator[Sequence[Element]]) -> list[Element]:
        """From the tile's rows to the result's elements, row by row."""
        columns = list(zip(*([_combine(weights, row) for weights in self.across] for row in tile)))
        return [_combine(weights, column) for weights in self.down for column in columns]


def _combine(weights: Sequence[float], values: Sequence[Element]) -> Element:
    (weight, total), *terms = sorted(
        ((float(w), x) for w, x in zip(weights, values) if w), key=lambda term: term[0] != 1
    )
    total = total if weight == 1 else total * weight
    for weight, x in terms:
        total = total + x if weight == 1 else x.builder.intrinsic("fmuladd", x, weight, total)
    return total


def _matrices(side: int, taps: int) -> tuple[np.ndarray, ...]:
    """B', G and A for one axis, then the transposes of the last two. The last point is infinity."""
    points = np.array(_POINTS[side], float)
    others = [np.delete(points, index) for index in range(len(points))]

    def powers(count: int) -> np.ndarray:
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    image = np.zeros((side, side))
    for row, roots in zip(image, [*others, points]):
        row[: len(roots) + 1] = np.atleast_1d(np.poly(roots))[::-1]
    filter = powers(taps) / np.array([*(np.prod(p - rest) for p, rest in zip(points, others)), 1])[:, None]
    gradient = powers(side - taps + 1)
    return image, filter, gradient, filter.T, gradient.T


class Scheme(NamedTuple):
    """The transforms for one size of tile and of filter."""

    image: Transform
    filter: Transform
    gradient: Transform
    to_filter: Transform
    to_output: Transform

    @property
    def points(self) -> int:
        return math.prod(self.image.gives)

    def grid(self, outputs: Sequence[int]) -> tuple[int, ...]:
        """How many tiles cover `[batch, height, width]`."""
        return (outputs[0], *map(ceil_div, outputs[1:], self.to_output.gives))


@cache
def _scheme(side: int, size: tuple[int, ...]) -> Scheme:
    return Scheme(*map(Transform, *(_matrices(side if taps > 1 else 1, taps) for taps in size)))


def choose(window: Window, outputs: Sequence[int], channels: int, columns: int) -> Scheme | None:
    """The cheapest scheme for outputs of `[batch, height, width]`; None if the plain sum is cheaper."""
    if len(window.size) != 2 or {*window.stride, *window.dilation} != {1} or max(window.size) == 1:
        return None

    def cost(scheme: Scheme | None) -> float:
        if scheme is None:  # which skips the taps that lie in the padding of a small image
            taps = math.prod(map(min, window.size, outputs[1:]))
            return (math.prod(outputs) * taps + _FILTER_COST * math.prod(window.size)) * channels * columns
        tiles = math.prod(scheme.grid(outputs))
        moved = _TILE_COST * tiles * (max(channels, 16) + max(columns, 16))
        return scheme.points * ((tiles + _FILTER_COST) * channels * columns + moved)

    return min([None, *(_scheme(side, window.size) for side in (4, 6) if max(window.size) < side)], key=cost)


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
    def on(cls, image: Placed, grid: Sequence[int], step: Sequence[int], before: Sequence[int]) -> Tiles:
        per_task = max(_TASK_ELEMENTS // image.shape[-1], 1)
        geometry = tuple(grid), tuple(step), tuple(before), image.shape[1:-1], image.shape[-1]
        return cls(*geometry, 0, math.prod(grid), per_task, has_tail(image))

    @property
    def tasks(self) -> int:
        return ceil_div(self.total, self.per_task)

    def walk(self, kernel: Kernel) -> Iterator[tuple[Element, Index, list[Index]]]:
        """A task's tiles: the number in the run, the batch index and the top left corner of each."""
        start = kernel.task * self.per_task
        count = kernel.least(self.total - start, self.per_task)
        for number, (batch, *place) in pixels(kernel, self.grid, self.first + start, count):
            yield start + number, batch, [i * s - b for i, s, b in zip(place, self.step, self.before)]


def evaluate_kernel(
    kernel: Kernel, transform: Transform, tiles: Tiles, x: Operand, zeros: Pointer, out: Operand
) -> None:
    """From `[batch, height, width, channel]` to `[point, tile, channel]`."""
    lanes, (height, width) = kernel.lanes(x.dtype), transform.takes
    for tile, batch, (top, left) in tiles.walk(kernel):
        corner = x.moved([batch, top, left]).start
        rows = [
            [
                kernel.where(
                    kernel.is_within(top + i, tiles.extents[0])
                    & kernel.is_within(left + j, tiles.extents[1]),
                    corner + dot((i, j), x.strides[1:]),
                    zeros,
                )
                for j in range(width)
            ]
            for i in range(height)
        ]
        for channel, mask in kernel.vectors(0, tiles.channels, lanes, tiles.has_tail):
            offset = channel * x.dtype.itemsize
            values = transform([kernel.load(at + offset, x.dtype, lanes, mask) for at in row] for row in rows)
            for point, value in enumerate(values):
                row = out.moved([point, tile])
                row.store(kernel, channel, value, mask)
                kernel.prefetch(row.start + (offset + _AHEAD))
            for at in (at for places in rows for at in places[-_WIDEST_STEP:]):  # of the next tile
                kernel.prefetch(at + (offset + tiles.step[1] * x.strides[2]))


class Plain(NamedTuple):
    """The plain sum, for outputs that an infinity elsewhere in their tile has made NaN."""

    x: Operand
    before: tuple[Any, ...]
    extents: tuple[Any, ...]
    other: Operand
    """The weights as `[panel, channel, *tap, column]`, or for the filter's gradient that of the output."""
    terms: tuple[Any, ...]
    """The sum runs over `[channel, *tap]`, or for the filter's gradient over `[batch, height, width]`."""
    panel_width: Any

    def sum(self, kernel: Kernel, pixel: Sequence[Index], column: Element, mask: Element | None) -> Element:
        dtype, lanes, (leading, *place) = self.x.dtype, kernel.lanes(self.x.dtype), pixel
        total = kernel.variable(kernel.constant(0, dtype, lanes))
        for outer in kernel.range(0, self.terms[0]):
            is_open = total.value == total.value  # NaN is final, which keeps a diverged run quick
            with kernel.when(kernel.any(is_open if mask is None else is_open & mask)):
                for inner in kernel.nest([(0, count) for count in self.terms[1:]]):
                    read = [index + shift - before for index, shift, before in zip(place, inner, self.before)]
                    row, across = map(kernel.is_within, read, self.extents)
                    with kernel.when(row & across):
                        if self.panel_width is None:
                            factor = self.other.moved([outer, *inner, leading])
                            vector = self.x.moved([outer, *read]).load(kernel, column, lanes, mask)
                        else:
                            factor = self.x.moved([leading, *read, outer])
                            weights = self.other.moved([column // self.panel_width, outer, *inner])
                            vector = weights.load(kernel, column % self.panel_width, lanes, None)
                        total.value += kernel.load(factor.start, dtype) * vector
        return total.value


def interpolate_kernel(
    kernel: Kernel, transform: Transform, tiles: Tiles, products: Operand, plain: Plain, epilogue: Loop
) -> None:
    """From `[point, tile, column]` to the epilogue's `[batch, height, width, column]`."""
    dtype, lanes, gives = products.dtype, kernel.lanes(products.dtype), transform.gives
    vector = lanes * dtype.itemsize
    results, epilogue = kernel.stack(math.prod(gives) * vector), epilogue.preloaded(kernel)
    for tile, batch, corner in tiles.walk(kernel):
        box = [(0, kernel.least(extent - at, most)) for extent, at, most in zip(tiles.extents, corner, gives)]
        for column, mask in kernel.vectors(0, tiles.channels, lanes, tiles.has_tail):
            values = transform(
                [products.moved([int(point), tile]).load(kernel, column, lanes, mask) for point in row]
                for row in np.arange(math.prod(transform.takes)).reshape(transform.takes)
            )
            for number, value in enumerate(values):
                kernel.store(results + number * vector, value)
            for i, j in kernel.nest(box):
                pixel = [batch, corner[0] + i, corner[1] + j]
                result = kernel.variable(kernel.load(results + (i * gives[1] + j) * vector, dtype, lanes))
                with kernel.when(kernel.any(result.value - result.value != 0)):
                    result.value = plain.sum(kernel, pixel, column, mask)
                epilogue.moved(pixel).run(kernel, column, lanes, mask, result.value)


def _at_points(points: int, tiles: int, like: Placed, channels: int) -> Placed:
    """`[point, tile, channel]`. A gap keeps the points' rows from meeting in one set of the cache."""
    itemsize = like.dtype.itemsize
    rows = temporary((points, (ceil_div(tiles * channels, 16) | 1) * 16), like.dtype)
    strides = rows.strides[0], channels * itemsize, itemsize
    return rows.laid_out(Layout((points, tiles, channels), strides, itemsize))


def _evaluated(transform: Transform, tiles: Tiles, x: Placed) -> Arranging:
    out = _at_points(math.prod(transform.gives), tiles.total, x, tiles.channels)
    zeros = constant(np.zeros(tiles.channels, x.dtype.numpy), x.dtype)
    arguments = transform, tiles, Operand.of(x), zeros.address, Operand.of(out)
    yield Launch(evaluate_kernel, tiles.tasks, arguments, [out.buffer])
    return out


def _interpolation(
    transform: Transform, tiles: Tiles, products: Placed, plain: Plain, epilogue: Body
) -> Launch:
    arguments = transform, tiles, Operand.of(products), plain, Loop.of(epilogue)
    return Launch(interpolate_kernel, tiles.tasks, arguments, epilogue.written)


def _evaluated_filter(packed: Placed, transform: Transform) -> Arranging:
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
    target: Target, scheme: Scheme, x: Placed, weights: Placed, before: Sequence[int], epilogue: Body
) -> Iterator[Launch]:
    """`weights` is `[column, channel, *tap]`. The others are `[batch, height, width, channel]`."""
    out, step = epilogue.outputs[0], scheme.to_output.gives
    tile, grid = Tile.choose(target, x.dtype, out.shape[-1]), scheme.grid(out.shape[:-1])
    packed = yield from planned_once(pack, weights, 0, tile)
    filter = yield from planned_once(_evaluated_filter, packed, scheme.filter)
    reading, writing = Tiles.on(x, grid, step, before), Tiles.on(out, grid, step, (0, 0))
    plain = Plain(
        Operand.of(x), reading.before, reading.extents, Operand.of(packed), weights.shape[1:], tile.width
    )
    for inputs, outputs in _chunks(scheme, reading, writing, least=96):
        values = yield from _evaluated(scheme.image, inputs, x)
        products = _at_points(scheme.points, outputs.total, x, outputs.channels)
        yield multiply(tile, 1, values, filter, PLAIN, Body(IDENTITY, (), (products,)))
        yield _interpolation(scheme.to_output, outputs, products, plain, epilogue)


def correlate(
    target: Target, scheme: Scheme, x: Placed, g: Placed, before: Sequence[int], out: Placed
) -> Iterator[Launch]:
    """The gradient of the filter `out`, from `x` and `g` as `[batch, height, width, channel]`."""
    grid, step, (columns, channels, *size) = scheme.grid(g.shape[:-1]), scheme.to_output.gives, out.shape
    least = 4 * max(columns, channels)  # so that a chunk outweighs its partial sum
    chunks = _chunks(scheme, Tiles.on(x, grid, step, before), Tiles.on(g, grid, step, (0, 0)), least)
    parts = temporary((len(chunks), scheme.points, columns, channels), x.dtype)
    each = [parts.narrowed(0, number, 1).transposed(1, 2, 3) for number in range(len(chunks))]
    for (inputs, outputs), part in zip(chunks, each):
        values = yield from _evaluated(scheme.image, inputs, x)
        gradients = yield from _evaluated(scheme.gradient, outputs, g)
        yield from filter_gradient(target, values, gradients, PLAIN, part)
    total = each[0]
    if len(chunks) > 1:
        total = temporary(total.shape, x.dtype)
        yield from add_up(parts, total)
    filter = temporary((columns, *size, channels), x.dtype)
    tiles = Tiles.on(filter, (columns, 1, 1), (0, 0), (0, 0))
    plain = Plain(Operand.of(x), tuple(before), x.shape[1:-1], Operand.of(g), g.shape[:-1], None)
    yield _interpolation(scheme.to_filter, tiles, total, plain, Body(IDENTITY, (), (filter,)))
    yield from copy(filter.transposed(0, 3, 1, 2), out)
