"""The gradient of a convolution by its filter: a product whose depth is the pixels.

    out[column, channel, tap] = sum over pixels of x[pixel + tap, channel] * g[pixel, column]

A task has a part of the pixels, one group, a block of channels and a panel of columns:

    for each chunk of pixels:
        copy its rows of g to the stack
        for each tap, and each tile of channels:
            sum outer products over the pixels at which the tap is not padding

The sums gather in the thread's scratch as `[channel, tap, column]`, and are transposed into `out` at the end.
If the pixels are in several parts, another launch adds those up.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import INT64
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.tiling import ceil_div, even_block
from paddlewheel.backend.cpu.kernel import Kernel, per_thread_scratch
from paddlewheel.backend.cpu.kernels.map_reduce import add_up
from paddlewheel.backend.cpu.kernels.microkernel import Tile
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.stencils import Stencil, Taps, pixels
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Pointer, dot, unravel
from paddlewheel.ir.dims import larger, smaller

_CHUNK_PIXELS = 96  # their gradients stay in the first-level cache while all taps and channels pass by
_TASK_ROWS = 512  # channels times taps, whose running sums stay in the second-level cache
_TARGET_TASKS = 32


class GradientShape(NamedTuple):
    """The sizes of the product, and the share of one task."""

    grid: tuple[Any, ...]
    groups: Any
    channels: Any
    columns: Any
    task_channels: Any
    task_pixels: Any
    scratch_pitch: Any


def filter_gradient_kernel(
    kernel: Kernel,
    tile: Tile,
    shape: GradientShape,
    x: Operand,
    g: Operand,
    taps: Taps,
    scratch: Pointer,
    out: Operand,
) -> None:
    """`x` and `g` are `[group, *pixel, channel]`; `out` is `[part, group, column, channel * tap]`."""
    total, itemsize = math.prod(shape.grid), tile.dtype.itemsize
    blocks = [ceil_div(shape.channels, shape.task_channels), ceil_div(shape.columns, tile.width)]
    part, group, block, panel = unravel(kernel.task, [0, shape.groups, *blocks])
    first_channel, left_edge = block * shape.task_channels, panel * tile.width
    channels = kernel.min(shape.channels - first_channel, shape.task_channels)
    columns = kernel.min(shape.columns - left_edge, tile.width)
    x, g = x.indexed([group]), g.indexed([group])
    sums_at = scratch + kernel.thread * shape.scratch_pitch  # [channel, tap, column]
    spatial_strides = x.strides[-1 - len(taps.stride) : -1]

    gradients = kernel.stack(_CHUNK_PIXELS * tile.row_bytes)
    offsets, x_list, g_list, *corners = (kernel.stack(_CHUNK_PIXELS * 8) for _ in range(3 + len(taps.stride)))
    start = part * shape.task_pixels
    stop = kernel.min(start + shape.task_pixels, total)
    for first in kernel.range(start, stop, _CHUNK_PIXELS):
        count = kernel.min(stop - first, _CHUNK_PIXELS)
        for step, pixel in pixels(kernel, shape.grid, first, count):
            corner = taps.corner(pixel)
            for table, entry in zip([*corners, offsets], [*corner[1:], dot(corner, x.strides)]):
                table.set_word(step, entry)
            for number, at in enumerate(tile.pointers(gradients + step * tile.row_bytes)):
                mask = kernel.prefix_mask(columns - number * tile.lanes, tile.lanes)
                loaded = g.indexed(pixel).load(kernel, left_edge + number * tile.lanes, tile.lanes, mask)
                kernel.store(at, kernel.splat(loaded, tile.lanes))
            for line in range(0, tile.row_bytes, 64):  # of the next chunk
                kernel.prefetch(g.indexed([*pixel, left_edge]).start + (_CHUNK_PIXELS * g.strides[-2] + line))
        for tap in kernel.range(0, taps.total):
            _, shifts = taps.entry(tap)
            listed = kernel.variable(0)  # the pixels for which this tap is not padding
            for step in kernel.range(0, count):
                x_list.set_word(listed.value, offsets.word(step))
                g_list.set_word(listed.value, step * tile.row_bytes)
                listed.value += taps.is_inside(
                    kernel, [table.word(step) for table in corners], shifts
                ).convert("zext", INT64)
            for row in kernel.range(0, channels, tile.rows):
                # The last tile steps back to stay inside the channels. What it repeats is not read again.
                top = kernel.min(row, shape.channels - first_channel - tile.rows)
                origin = x.start + (dot(shifts, spatial_strides) + (first_channel + top) * x.strides[-1])
                sums = tile.zeros(kernel)
                for entry in kernel.range(0, listed.value):
                    at = origin + x_list.word(entry)
                    kernel.prefetch(at + 64)
                    left = [at + lane * x.strides[-1] for lane in range(tile.rows)]
                    tile.multiply_add(kernel, sums, left, gradients + g_list.word(entry))
                spare = sums_at + shape.task_channels * taps.total * tile.row_bytes
                sum_rows = [
                    kernel.where(
                        top + lane < row, spare, sums_at + ((top + lane) * taps.total + tap) * tile.row_bytes
                    )
                    for lane in range(tile.rows)
                ]
                tile.flush(kernel, sums, sum_rows, first == start)

    out, rows = out.indexed([part, group]), channels * taps.total
    for row in kernel.range(0, rows, tile.lanes):
        mask = kernel.prefix_mask(rows - row, tile.lanes)
        for column in kernel.range(0, columns, tile.lanes):
            square = (
                sums_at + ((row + lane) * tile.row_bytes + column * itemsize) for lane in range(tile.lanes)
            )
            for lane, vector in enumerate(
                kernel.transposed([kernel.load(at, tile.dtype, tile.lanes) for at in square])
            ):
                with kernel.when(column + lane < columns):
                    out.indexed([left_edge + column + lane]).store(
                        kernel, first_channel * taps.total + row, vector, mask
                    )


def filter_gradient(
    target: Target, x: BufferView, g: BufferView, stencil: Stencil, out: BufferView
) -> Iterator[Launch]:
    """`x` and `g` are `[group, batch, *spatial, channel]`; `out` is the dense filter."""
    groups, channels, columns, taps = x.shape[0], x.shape[-1], g.shape[-1], len(stencil.taps)
    tile = Tile.choose(target, x.dtype, columns)
    tile = tile._replace(rows=Constexpr(smaller(tile.rows, channels)))
    total = math.prod(g.shape[1:-1])
    task_channels = even_block(channels, _TASK_ROWS // taps, tile.rows)
    blocks = groups * ceil_div(channels, task_channels) * ceil_div(columns, tile.width)
    task_pixels = even_block(total, larger(total // ceil_div(_TARGET_TASKS, blocks), 8 * _CHUNK_PIXELS))
    parts = ceil_div(total, task_pixels)
    scratch = per_thread_scratch((task_channels * taps + tile.lanes, tile.width), x.dtype)
    flat = (groups, columns, channels * taps)
    whole = out.laid_out(out.layout.reshaped(flat) or out.layout)
    partial = temporary((parts, *flat), x.dtype) if parts > 1 else whole.stretched((1, *flat))
    shape = GradientShape(
        g.shape[1:-1], groups, channels, columns, task_channels, task_pixels, scratch.strides[0]
    )
    destination = Operand.of(partial, (*partial.strides[:-1], x.dtype.itemsize))
    arguments = (
        tile,
        shape,
        Operand.of(x),
        Operand.of(g),
        stencil.for_kernel(x.shape[2:-1]),
        scratch.address,
        destination,
    )
    yield Launch(filter_gradient_kernel, parts * blocks, arguments, [scratch.buffer, partial.buffer])
    if parts > 1:
        yield from add_up(partial, whole)
