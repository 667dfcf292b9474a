"""Pooling boxes into bins. Terms are added in the CPU's order, and only where their weights are not zero.

A bin finds its pixels from the span of its weights. The gradient is gathered, which needs no atomics: a pixel
finds its boxes in the intersection of three bit sets, of the boxes that reach its plane, row and column.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView, memory_order, temporary
from paddlewheel.backend.common.builder import BOOL, INT64
from paddlewheel.backend.common.launch import Constexpr, Launch, Materialisation
from paddlewheel.backend.common.lookup import checked_offsets
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.builder import Element, Kernel
from paddlewheel.backend.cuda.kernels.grid import grid_launch, thread_per_point
from paddlewheel.backend.cuda.kernels.map_reduce import dense, map_reduce
from paddlewheel.backend.cuda.kernels.operand import Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ops.vision.boxes import MISCOUNTED

_CHANNELS = 4  # of each thread, which share its search for terms
_WORD = 64

Point = Sequence[Element]


@thread_per_point
def owners_kernel(
    kernel: Kernel, point: Point, images: Element, total: Element, counts: Operand, out: Operand
) -> None:
    m, (box,) = Scalars(kernel), point
    end, owner = kernel.variable(0, INT64), kernel.variable(0, INT64)
    for image in kernel.range(0, images):
        count = m.cast(counts.load(kernel, [image]), INT64)
        kernel.update(owner, kernel.where(end <= box, image, owner))
        kernel.update(end, end + m.require((count >= 0) & (count <= total), count, MISCOUNTED, total))
    out.store(kernel, point, m.require(end == total, owner, MISCOUNTED, total))


def box_owners(out: BufferView, counts: BufferView, total: int) -> Iterator[Launch]:
    yield grid_launch(owners_kernel, out.shape, (counts.shape[0], out.shape[0], counts), out)


@thread_per_point
def bin_weights_kernel(
    kernel: Kernel,
    point: Point,
    sizes: Point,
    is_adaptive: bool,
    start: Operand,
    length: Operand,
    out: Operand,
) -> None:
    m, box = Scalars(kernel), point[0]
    bin, element, bins, size, samples = (m.cast(x, out.dtype) for x in (*point[1:], *sizes))
    zero = m.like(size, 0)
    span = length.load(kernel, [box]) / bins
    begin = start.load(kernel, [box]) + bin * span
    count = m.maximum(m.round(span, "up"), zero) if is_adaptive else samples
    step = span / m.maximum(count, m.like(size, 1))
    skipped, tried = zero, count
    if is_adaptive:  # a box may dwarf the map, and then few of its samples are inside
        outside = m.minimum(m.maximum(m.round((-1 - begin) / step, "down") - 1, zero), count)
        skipped = kernel.where(count > 1, outside, zero)
        tried = kernel.min(count - skipped, 2 * size + 8)
    weight = kernel.variable(0, out.dtype)
    for is_after in (False, True):
        for place in kernel.range(0, m.cast(tried, INT64)):
            at = begin + (skipped + m.cast(place, out.dtype) + 0.5) * step
            inside = m.minimum(m.maximum(at, zero), size - 1)
            before = m.round(inside, "down")
            neighbour, fraction = kernel.min(before + 1, size - 1) if is_after else before, inside - before
            with kernel.when((neighbour == element) & (at >= -1) & (at <= size)):
                kernel.update(weight, weight + 1 / count * (fraction if is_after else 1 - fraction))
    out.store(kernel, point, weight)


def bin_weights(
    out: BufferView, start: BufferView, length: BufferView, bins: int, size: int, samples: int
) -> Iterator[Launch]:
    yield grid_launch(
        bin_weights_kernel, out.shape, ((bins, size, samples), samples <= 0, start, length), out
    )


def _plane_offsets(x: BufferView, planes: BufferView) -> Materialisation:
    """The byte offset of each `x[plane]`."""
    loop, offsets = checked_offsets(x, [planes], 0)
    yield from map_reduce(*loop)
    return offsets


@thread_per_point
def bin_maxima_kernel(
    kernel: Kernel,
    point: Point,
    order: Sequence[int],
    sizes: Point,
    x: Operand,
    offsets: Operand,
    rows: Operand,
    columns: Operand,
    out: Operand,
) -> None:
    m = Scalars(kernel)
    box, channel, i, j = point = [point[order.index(axis)] for axis in range(4)]

    def bounds(table: Operand, bin: Element, size: Element) -> tuple[Element, Element]:
        start, end = (m.cast(table.load(kernel, [box, bin, side]), INT64) for side in (0, 1))
        return kernel.where(start < 0, 0, start), kernel.min(end, size)

    plane = x._replace(start=x.start + offsets.load(kernel, [box]))
    best, place = kernel.variable(0, x.dtype), kernel.variable(-1, INT64)
    for row, column in kernel.nest([bounds(rows, i, sizes[0]), bounds(columns, j, sizes[1])]):
        value = plane.load(kernel, [0, channel, row, column])
        with kernel.when((place < 0) | (~(value <= best) & (best == best))):  # the first NaN wins
            kernel.update(best, value)
            kernel.update(place, row * sizes[1] + column)
    out.store(kernel, point, place)


def bin_maxima(
    out: BufferView, x: BufferView, images: BufferView, rows: BufferView, columns: BufferView
) -> Iterator[Launch]:
    offsets = yield from _plane_offsets(x, images)
    order = tuple(map(Constexpr, memory_order(x)))  # so that neighbouring threads read neighbours
    arguments = order, x.shape[2:], x, offsets, rows, columns
    yield grid_launch(bin_maxima_kernel, [out.shape[axis] for axis in order], arguments, out)


class _Sums:
    """A thread's sums. Its channels lie far apart, so that neighbouring threads have neighbouring ones."""

    def __init__(self, kernel: Kernel, first: Element, channels: Element, out: Operand) -> None:
        self._kernel, self._out, apart = kernel, out, (channels + (_CHANNELS - 1)) // _CHANNELS
        self._channels = [first + number * apart for number in range(_CHANNELS)]
        self._exist = [channel < channels for channel in self._channels]
        self._read = [kernel.min(channel, channels - 1) for channel in self._channels]
        self._totals = [kernel.variable(0, out.dtype) for _ in self._channels]

    def add(self, weight: Element, x: Operand, pixel: Sequence[Any]) -> None:
        for total, channel in zip(self._totals, self._read):
            self._kernel.update(total, total + weight * x.load(self._kernel, [*pixel, channel]))

    def store(self, pixel: Point) -> None:
        for total, channel, exists in zip(self._totals, self._channels, self._exist):
            with self._kernel.when(exists):
                self._out.store(self._kernel, [*pixel, channel], total)


def _threads_for(out: BufferView) -> tuple[int, ...]:
    return *out.shape[:3], ceil_div(out.shape[3], _CHANNELS)


def _channels_adjacent(x: BufferView) -> Materialisation:
    return x if x.shape[3] == 1 or x.strides[3] == x.dtype.itemsize else (yield from dense(x))


@thread_per_point
def weight_spans_kernel(kernel: Kernel, point: Point, size: Element, weights: Operand, out: Operand) -> None:
    start, end = kernel.variable(size, INT64), kernel.variable(0, INT64)
    for element in kernel.range(0, size):
        counts = weights.load(kernel, [*point, element]) != 0
        kernel.update(start, kernel.where(counts, kernel.min(start, element), start))
        kernel.update(end, kernel.where(counts, element + 1, end))
    out.store(kernel, [*point, 0], start)
    out.store(kernel, [*point, 1], end)


def _spans(weights: BufferView) -> Materialisation:
    """For each bin, the start and the end of its weights other than zero."""
    spans = temporary((*weights.shape[:2], 2), INT64)
    yield grid_launch(weight_spans_kernel, weights.shape[:2], (weights.shape[2], weights), spans)
    return spans


@thread_per_point
def sum_bins_kernel(
    kernel: Kernel,
    point: Point,
    channels: Element,
    x: Operand,
    offsets: Operand,
    rows: Operand,
    columns: Operand,
    row_spans: Operand,
    column_spans: Operand,
    out: Operand,
) -> None:
    box, i, j, channel = point
    sums = _Sums(kernel, channel, channels, out)
    plane = x._replace(start=x.start + offsets.load(kernel, [box, i, j]))
    top, bottom = (row_spans.load(kernel, [box, i, side]) for side in (0, 1))
    left, right = (column_spans.load(kernel, [box, j, side]) for side in (0, 1))
    for row in kernel.range(top, bottom):
        down = rows.load(kernel, [box, i, row])
        for column in kernel.range(left, right):
            across = columns.load(kernel, [box, j, column])
            with kernel.when((down != 0) & (across != 0)):
                sums.add(down * across, plane, [0, row, column])
    sums.store([box, i, j])


def sum_bins(
    out: BufferView, x: BufferView, planes: BufferView, rows: BufferView, columns: BufferView
) -> Iterator[Launch]:
    x = yield from _channels_adjacent(x)
    offsets = yield from _plane_offsets(x, planes)
    spans = (yield from _spans(rows)), (yield from _spans(columns))
    yield grid_launch(
        sum_bins_kernel, _threads_for(out), (out.shape[3], x, offsets, rows, columns, *spans), out
    )


@thread_per_point
def reach_of_weights_kernel(
    kernel: Kernel, point: Point, bins: Element, weights: Operand, out: Operand
) -> None:
    (box, element), reaches = point, kernel.variable(False, BOOL)
    for bin in kernel.range(0, bins):
        kernel.update(reaches, reaches | (weights.load(kernel, [box, bin, element]) != 0))
    out.store(kernel, point, reaches)


@thread_per_point
def reach_of_planes_kernel(
    kernel: Kernel, point: Point, bins: Point, stride: Element, offsets: Operand, out: Operand
) -> None:
    (box, plane), reaches = point, kernel.variable(False, BOOL)
    for bin in kernel.nest([(0, count) for count in bins]):
        kernel.update(reaches, reaches | (offsets.load(kernel, [box, *bin]) == plane * stride))
    out.store(kernel, point, reaches)


@thread_per_point
def pack_bits_kernel(kernel: Kernel, point: Point, boxes: Element, flags: Operand, out: Operand) -> None:
    (word, element), bits = point, kernel.variable(0, INT64)
    first = word * _WORD
    for box in kernel.range(first, kernel.min(first + _WORD, boxes)):
        flag = Scalars(kernel).cast(flags.load(kernel, [box, element]), INT64)
        kernel.update(bits, bits | flag << (box - first))
    out.store(kernel, point, bits)


def _box_sets(template: Any, boxes: int, size: int, *arguments: Any) -> Materialisation:
    """For each of `size` elements, the boxes that reach it according to `template`: `[word, element]`."""
    flags, sets = temporary((boxes, size), BOOL), temporary((ceil_div(boxes, _WORD), size), INT64)
    yield grid_launch(template, flags.shape, arguments, flags)
    yield grid_launch(pack_bits_kernel, sets.shape, (boxes, flags), sets)
    return sets


def _set_bits(kernel: Kernel, word: Element) -> Iterator[Element]:
    """A loop over the positions of a word's ones, from the lowest."""
    left = kernel.variable(word, INT64)
    with kernel.loop() as leave_if:
        leave_if(left == 0)
        lowest, position = left & -left, kernel.constant(0)
        for digit in (1, 2, 4, 8, 16, 32):
            with_digit = sum(1 << bit for bit in range(_WORD) if bit & digit)
            position = position | kernel.where(lowest & with_digit != 0, digit, 0)
        kernel.update(left, left ^ lowest)
        yield position


@thread_per_point
def spread_bins_kernel(
    kernel: Kernel,
    point: Point,
    shape: Point,
    plane_stride: Element,
    bins: Operand,
    offsets: Operand,
    rows: Operand,
    columns: Operand,
    box_sets: Sequence[Operand],
    out: Operand,
) -> None:
    """`shape` is that of `bins`."""
    plane, row, column, channel = point
    sums = _Sums(kernel, channel, shape[3], out)
    for word in kernel.range(0, (shape[0] + (_WORD - 1)) // _WORD):
        in_plane, in_row, in_column = (sets.load(kernel, [word, at]) for sets, at in zip(box_sets, point))
        for bit in _set_bits(kernel, in_plane & in_row & in_column):
            box = word * _WORD + bit
            for i in kernel.range(0, shape[1]):
                down = rows.load(kernel, [box, i, row])
                for j in kernel.range(0, kernel.where(down != 0, shape[2], 0)):
                    across = columns.load(kernel, [box, j, column])
                    with (
                        kernel.when(across != 0),
                        kernel.when(offsets.load(kernel, [box, i, j]) == plane * plane_stride),
                    ):
                        sums.add(down * across, bins, [box, i, j])
    sums.store([plane, row, column])


def spread_bins(
    out: BufferView, bins: BufferView, planes: BufferView, rows: BufferView, columns: BufferView, shape: Any
) -> Iterator[Launch]:
    bins = yield from _channels_adjacent(bins)
    offsets = yield from _plane_offsets(out, planes)
    boxes, stride = bins.shape[0], out.strides[0]
    sets = [
        (yield from _box_sets(reach_of_planes_kernel, boxes, out.shape[0], bins.shape[1:3], stride, offsets))
    ]
    for each in (rows, columns):
        sets.append(
            (yield from _box_sets(reach_of_weights_kernel, boxes, each.shape[2], each.shape[1], each))
        )
    arguments = bins.shape, stride, bins, offsets, rows, columns, tuple(map(Operand.of, sets))
    yield grid_launch(spread_bins_kernel, _threads_for(out), arguments, out)
