"""A shallow product and the depthwise convolution after it, band by band, for an image past the cache.

A task computes the rows of the product that its band reads into the thread's own memory. Neighbouring bands
both compute the rows between them.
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
from paddlewheel.backend.cpu.kernel import Kernel, for_each_thread
from paddlewheel.backend.cpu.kernels.depthwise import Walk, depthwise_kernel
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.product import Product, multiply_strip, product_kernel
from paddlewheel.backend.cpu.values import Pointer
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.layout import Layout
from paddlewheel.support.threads import thread_count

_BAND_BYTES = 384 << 10  # for the second-level cache
_MOST_REPEATED = 6  # multiply-adds for each element, which cost less than its trip through memory


def bands_kernel(
    kernel: Kernel, ranges: Pointer, scratch: Operand, product: Product, window: tuple[Any, ...]
) -> None:
    """`ranges` has each task's first pixel of the product, and its end."""
    start, stop = (ranges.word(kernel.task * 2 + end) for end in (0, 1))
    image = scratch.moved([kernel.thread, -start]).start
    for first in kernel.range(start, stop, product.tile.most_rows):
        count = kernel.least(stop - first, product.tile.most_rows)
        multiply_strip(kernel, _to(product, image), first, count, (0, product.shape.columns))
    walk, *rest = window
    depthwise_kernel(kernel, _from(walk, image), *rest)


def _to(product: Product, start: Pointer | None) -> Product:
    outputs = (product.epilogue.outputs[0]._replace(start=start),)
    return product._replace(epilogue=product.epilogue._replace(outputs=outputs))


def _from(walk: Walk, start: Pointer | None) -> Walk:
    return walk._replace(sources=(walk.sources[0]._replace(start=start),))


def _is_dense(operand: Operand, shape: Sequence[int], buffer: Buffer) -> bool:
    """Whether it is all of `buffer`, in row-major order."""
    itemsize = operand.dtype.itemsize
    is_whole = operand.start == Address(buffer) and buffer.size == itemsize * math.prod(shape)
    return is_whole and Layout(tuple(shape), operand.strides, itemsize).is_row_major


def _joined(product: Launch, window: Any) -> Launch | None:
    _, shape, _, _, taps, _, epilogue = product.arguments[0]
    walk, (image,) = window.arguments[0], product.writes
    extents = (walk.blocks[0], *walk.taps.extents, walk.channels)
    if (
        shape.stack
        or shape.batch_inside
        or not (walk.pattern and walk.pattern.taps)
        or len(extents) != 4
        or walk.channels != shape.columns
    ):
        return None
    if not (
        _is_dense(epilogue.outputs[0], (*shape.grid, shape.columns), image)
        and _is_dense(walk.sources[0], extents, image)
    ):
        return None
    (batch, height, width, channels), (_, block_rows, across) = extents, walk.blocks
    shifts, stride = walk.taps.table.buffer.contents[:, 1], walk.taps.stride[0]
    step = stride * math.prod(walk.block[:-1])  # in rows of the product, as are these:
    low, high = int(shifts.min()), int(shifts.max()) + 1 + step - stride
    overlap, threads = max(high - low - step, 0), thread_count()
    fitting = (_BAND_BYTES * batch * height // image.size - overlap) // step
    if fitting < 1 or taps.total * shape.channels * overlap > _MOST_REPEATED * fitting * step:
        return None
    total = batch * block_rows
    per_task = ceil_div(total, ceil_div(total, fitting * threads) * threads)
    firsts = np.arange(0, total, per_task)
    ends = (firsts, low), (np.minimum(firsts + per_task, total) - 1, high)
    rows = [
        row // block_rows * height + np.clip(row % block_rows * step + shift, 0, height)
        for row, shift in ends
    ]
    scratch = for_each_thread((int((rows[1] - rows[0]).max()) * width, channels), walk.sources[0].dtype)
    arguments = (
        constant(np.stack(rows, 1).astype(np.int64) * width, DType.INT64).address,
        Operand.of(scratch),
        _to(product.arguments[0], None),
        (_from(walk, None)._replace(task_blocks=per_task * across), *window.arguments[1:]),
    )
    provenance = product.provenance._replace(
        ops=product.provenance.ops + window.provenance.ops, result=window.provenance.result
    )
    return Launch(
        bands_kernel, len(firsts), arguments, [*window.writes, scratch.buffer], provenance=provenance
    )


def _feeder(window: Step, earlier: Sequence[Step], private: Collection[Buffer]) -> Launch | None:
    """The product that makes a depthwise convolution's large image and nothing else, if it can run later."""
    if not isinstance(window, Launch) or window.kernel is not depthwise_kernel or window.can_fail:
        return None
    image = window.arguments[0].sources[0].start.buffer
    if image not in private or image.size <= 2 * _BAND_BYTES * thread_count():
        return None
    written = set(window.writes)
    for step in reversed(earlier):
        if not isinstance(step, Launch):
            break
        if step.writes == [image] and step.kernel is product_kernel:
            return step if written.isdisjoint(step.buffers) and not step.can_fail else None
        written.update(step.writes)
    return None


def in_bands(steps: Sequence[Step], outside: Collection[Buffer]) -> list[Step]:
    """`outside` are the buffers that others read."""
    uses = Counter([*outside, *(buffer for step in steps for buffer in step.buffers)])
    private = {buffer for buffer, count in uses.items() if count == 2 and buffer.role is Role.TEMPORARY}
    joined: list[Step] = []
    for step in steps:
        if (product := _feeder(step, joined, private)) and (both := _joined(product, step)):
            joined.remove(product)
            step = both
        joined.append(step)
    return joined
