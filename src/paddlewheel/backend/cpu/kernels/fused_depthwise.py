"""A shallow product fused with the depthwise convolution after it, by overlapped tiling.

The image between the two would not fit in the cache. So each task takes a band, a range of rows of the
result:

    compute the rows of the product that the band reads into the thread's scratch, as [pixel, channel]
    run the depthwise kernel on the scratch

Neighbouring bands both compute the halo rows between them.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from paddlewheel.backend.common.buffers import Address, Buffer, Role, constant
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.steps import Step
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel, per_thread_scratch
from paddlewheel.backend.cpu.kernels.depthwise import BlockGrid, depthwise_kernel
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.product import Product, multiply_strip, product_kernel
from paddlewheel.backend.cpu.values import Pointer
from paddlewheel.ir.dims import larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import computed, computed_array, roughly_exceeds, varies
from paddlewheel.support.threads import thread_count

_BAND_BYTES = 384 << 10  # for the second-level cache
_MAX_RECOMPUTED = 6  # multiply-adds per element; so many cost less than its trip through memory


def bands_kernel(
    kernel: Kernel, ranges: Pointer, scratch: Operand, product: Product, consumer: tuple[Any, ...]
) -> None:
    """`ranges` has each task's first pixel of the product, and its end."""
    start, stop = (ranges.word(kernel.task * 2 + end) for end in (0, 1))
    image = scratch.indexed([kernel.thread, -start]).start
    for first in kernel.range(start, stop, product.tile.max_rows):
        count = kernel.min(stop - first, product.tile.max_rows)
        multiply_strip(kernel, _with_output(product, image), first, count, (0, product.shape.columns))
    grid, *rest = consumer
    depthwise_kernel(kernel, _with_input(grid, image), *rest)


def _with_output(product: Product, start: Pointer | None) -> Product:
    outputs = (product.epilogue.outputs[0]._replace(start=start),)
    return product._replace(epilogue=product.epilogue._replace(outputs=outputs))


def _with_input(grid: BlockGrid, start: Pointer | None) -> BlockGrid:
    return grid._replace(sources=(grid.sources[0]._replace(start=start),))


def _is_dense(operand: Operand, shape: Sequence[int], buffer: Buffer) -> bool:
    """Whether it is all of `buffer`, in row-major order."""
    itemsize = operand.dtype.itemsize
    is_whole = operand.start == Address(buffer) and buffer.size == itemsize * math.prod(shape)
    return is_whole and Layout(tuple(shape), operand.strides, itemsize).is_row_major


def _fused(product: Launch, consumer: Any) -> Launch | None:
    """One launch for both, or None if their layouts do not allow it or the halo costs too much."""
    _, shape, _, _, taps, _, epilogue = product.arguments[0]
    grid, (image,) = consumer.arguments[0], product.writes
    extents = (grid.blocks[0], *grid.taps.extents, grid.channels)
    if (
        shape.stack
        or shape.batch_inside
        or not (grid.unrolled and grid.unrolled.taps)
        or len(extents) != 4
        or grid.channels != shape.columns
    ):
        return None
    if not (
        _is_dense(epilogue.outputs[0], (*shape.grid, shape.columns), image)
        and _is_dense(grid.sources[0], extents, image)
    ):
        return None
    (batch, height, width, channels), (_, block_rows, across) = extents, grid.blocks
    shifts, stride = grid.taps.table.buffer.contents, grid.taps.stride[0]
    if varies(shifts):
        return None
    step = stride * math.prod(grid.block[:-1])  # like `low` and `high`, in rows of the product
    low, high = int(shifts[:, 1].min()), int(shifts[:, 1].max()) + 1 + step - stride
    overlap, threads = max(high - low - step, 0), thread_count()
    row_bytes, recomputed = (
        width * channels * grid.sources[0].dtype.itemsize,
        taps.total * shape.channels * overlap,
    )
    fewest = larger(
        ceil_div(recomputed, _MAX_RECOMPUTED * step), 1
    )  # rows of blocks that make up for the halo
    if roughly_exceeds((fewest * step + overlap) * row_bytes, _BAND_BYTES):
        return None
    fitting = (_BAND_BYTES // row_bytes - overlap) // step
    total = batch * block_rows
    per_task = ceil_div(total, ceil_div(total, larger(fitting, 1) * threads) * threads)
    tasks = ceil_div(total, per_task)
    ranges = computed_array(
        (tasks, 2), _pixel_ranges, total, per_task, block_rows, height, width, step, low, high
    )
    scratch = per_thread_scratch((computed(_longest, ranges), channels), grid.sources[0].dtype)
    arguments = (
        constant(ranges, DType.INT64).address,
        Operand.of(scratch),
        _with_output(product.arguments[0], None),
        (_with_input(grid, None)._replace(task_blocks=per_task * across), *consumer.arguments[1:]),
    )
    provenance = product.provenance._replace(
        ops=product.provenance.ops + consumer.provenance.ops, result=consumer.provenance.result
    )
    return Launch(bands_kernel, tasks, arguments, [*consumer.writes, scratch.buffer], provenance=provenance)


def _pixel_ranges(
    total: int, per_task: int, block_rows: int, height: int, width: int, step: int, low: int, high: int
) -> Array:
    """The `ranges` of `bands_kernel`, for `total` rows of blocks, of which each image has `block_rows`."""
    firsts = np.arange(0, total, per_task, dtype=np.int64)
    rows = np.stack([firsts, np.minimum(firsts + per_task, total) - 1], 1)
    return (rows // block_rows * height + (rows % block_rows * step + (low, high)).clip(0, height)) * width


def _longest(ranges: Array) -> int:
    return int((ranges[:, 1] - ranges[:, 0]).max())


def _producer(consumer: Step, earlier: Sequence[Step], private: Collection[Buffer]) -> Launch | None:
    """The product that writes only a depthwise convolution's large input, if it can be delayed to there."""
    if not isinstance(consumer, Launch) or consumer.kernel is not depthwise_kernel or consumer.can_fail:
        return None
    image = consumer.arguments[0].sources[0].start.buffer
    if image not in private or not roughly_exceeds(image.size, 2 * _BAND_BYTES * thread_count()):
        return None
    written = set(consumer.writes)
    for step in reversed(earlier):
        if not isinstance(step, Launch):
            break
        if step.writes == [image] and step.kernel is product_kernel:
            return step if written.isdisjoint(step.buffers) and not step.can_fail else None
        written.update(step.writes)
    return None


def fuse_depthwise(steps: Sequence[Step], outside: Collection[Buffer]) -> list[Step]:
    """The steps, with each suitable pair of launches fused. `outside` are the buffers that others use."""
    uses = Counter([*outside, *(buffer for step in steps for buffer in step.buffers)])
    private = {buffer for buffer, count in uses.items() if count == 2 and buffer.role is Role.TEMPORARY}
    fused: list[Step] = []
    for step in steps:
        if (product := _producer(step, fused, private)) and (both := _fused(product, step)):
            fused.remove(product)
            step = both
        fused.append(step)
    return fused
