"""A padded, channels-last copy of an image with few channels, from separate planes.

for each row of the padded image in the task:
    write zeros left and right of the image, or everywhere in a row of padding
    for each vector of columns:
        load it from each channel's plane, and shuffle those to [column, channel]
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.launch import Constexpr, Launch, Materialisation
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import TASK_ELEMENTS, clear, copy
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.stencils import pixels
from paddlewheel.ops.nn.windows import Window


def interleave_kernel(
    kernel: Kernel,
    shape: Sequence[Any],
    padded: Sequence[Any],
    before: Sequence[Any],
    task_rows: Any,
    x: Operand,
    out: Operand,
) -> None:
    """`x` is `[*row, channel, column]`, and `out` is `[*row, column * channel]`."""
    (*extents, width, channels), (*rows, padded_width), lanes = shape, padded, kernel.lanes(x.dtype)
    first, zero = kernel.task * task_rows, kernel.constant(0, x.dtype, lanes)
    for _, row in pixels(kernel, rows, first, kernel.min(math.prod(rows) - first, task_rows)):
        source_row, line = [index - margin for index, margin in zip(row, before)], out.indexed(row)
        is_inside = kernel.element(True)
        for index, extent in zip(source_row, extents):
            is_inside &= kernel.is_within(index, extent)
        count = kernel.where(is_inside, width, 0)
        for start, stop in (0, before[-1]), (before[-1] + count, padded_width):
            for index, mask in kernel.vector_range(start * channels, stop * channels, lanes):
                line.store(kernel, index, zero, mask)
        for column, mask in kernel.vector_range(0, count, lanes):
            planes = [
                x.indexed([*source_row, channel]).load(kernel, column, lanes, mask)
                for channel in range(channels)
            ]
            while len(planes) > 1:  # joined in pairs; the last may repeat
                pairs = zip(planes[::2], [*planes[1::2], planes[-1]])
                planes = [kernel.shuffle(a, b, range(2 * a.lanes)) for a, b in pairs]
            picks = [lane + channel * lanes for lane in range(lanes) for channel in range(channels)]
            for part in range(channels):
                vector = kernel.shuffle(planes[0], planes[0], picks[part * lanes :][:lanes])
                valid = (
                    None
                    if mask is None
                    else kernel.prefix_mask((count - column) * channels - part * lanes, lanes)
                )
                line.store(kernel, (before[-1] + column) * channels + part * lanes, vector, valid)


def padded_copy(x: BufferView, window: Window) -> Materialisation:
    """`x` with the window's padding of zeros. Both are `[batch, *spatial, channel]`."""
    (batch, *spatial, channels), rank = x.shape, len(x.shape)
    grid = (batch, *map(sum, zip(spatial, window.before, window.after)))
    padded = inner = temporary((*grid, channels), x.dtype)
    if x.strides[-2] == x.layout.itemsize:
        task_rows = ceil_div(TASK_ELEMENTS, grid[-1] * channels)
        operands = (
            Operand.of(x.transposed(*range(rank - 2), rank - 1, rank - 2)),
            Operand.of(padded, (*padded.strides[:-2], x.layout.itemsize)),
        )
        arguments = (batch, *spatial, Constexpr(channels)), grid, (0, *window.before), task_rows, *operands
        yield Launch(interleave_kernel, ceil_div(math.prod(grid[:-1]), task_rows), arguments, [padded.buffer])
        return padded
    for axis, before in enumerate(window.before, 1):
        inner = inner.narrowed(axis, before, x.shape[axis])
    if padded.shape != x.shape:
        yield from clear(padded)
    yield from copy(x, inner)
    return padded
