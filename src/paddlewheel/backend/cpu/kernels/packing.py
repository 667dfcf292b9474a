"""The copy of weights into the micro-kernel's panels, with zeros past the last column.

A block is one panel of one matrix in the stack, and a part of its depth. For each block of a task:

    for each index of the outer axes of depth:
        for each index of the inner axis:
            store one row of the panel

If the source is contiguous along the inner axis and not along its columns, square tiles are transposed in
registers instead. Narrow floats are widened on the way.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import TASK_ELEMENTS
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.kernels.stencils import pixels
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, unravel
from paddlewheel.ir.dims import larger, smaller

_INNER_BLOCK = 256
_Range = tuple[Index, Index]


class Packing(NamedTuple):
    """The argument of `pack_kernel`."""

    source: Operand
    """`[*stack, *outer, inner, column]`."""
    packed: Operand
    """`[*stack, panel, *outer, inner]`: the start of each row."""
    stack: tuple[Any, ...]
    outer: tuple[Any, ...]
    inner: Any
    columns: Any
    width: Any
    outer_block: Any
    task_blocks: Any
    """How many blocks a task has. Small matrices come several at a time."""
    transposes: bool


def _block_grid(packing: Packing) -> list[Any]:
    """The number of blocks along the stack's axes, the panels, the outer axes and the inner one."""
    return [
        *packing.stack,
        ceil_div(packing.columns, packing.width),
        ceil_div(math.prod(packing.outer), packing.outer_block),
        ceil_div(packing.inner, _INNER_BLOCK),
    ]


def pack_kernel(kernel: Kernel, packing: Packing) -> None:
    grid, first = _block_grid(packing), kernel.task * packing.task_blocks
    for _, block in pixels(kernel, grid, first, kernel.min(math.prod(grid) - first, packing.task_blocks)):
        _pack_block(kernel, packing, *block)


def _pack_block(kernel: Kernel, packing: Packing, *block: Element) -> None:
    *layer, panel, outer, inner = block
    first, top, left = outer * packing.outer_block, inner * _INNER_BLOCK, panel * packing.width
    rows = top, kernel.min(top + _INNER_BLOCK, packing.inner)
    for number in kernel.range(first, kernel.min(first + packing.outer_block, math.prod(packing.outer))):
        position = unravel(number, packing.outer)
        source = packing.source.indexed([*layer, *position])
        source = source._replace(start=source.start + left * source.strides[-1])
        packed = packing.packed.indexed([*layer, panel, *position])
        if packing.transposes:
            _transpose_rows(kernel, source, packed, rows, packing.width, packing.columns - left)
        else:
            _copy_rows(kernel, source, packed, rows, packing.width, packing.columns - left)


def _copy_rows(
    kernel: Kernel, source: Operand, packed: Operand, rows: _Range, width: Element, columns: Element
) -> None:
    lanes, itemsize = kernel.lanes(packed.dtype), packed.dtype.itemsize

    def load(line: Operand, left: Element, mask: Element | None) -> Element:
        return Scalars(kernel, kernel.status).cast(line.load(kernel, left, lanes, mask), packed.dtype)

    filled = kernel.min(columns, width) & -lanes
    for row in kernel.range(*rows):
        line, out = source.indexed([row]), packed.indexed([row]).start
        for left, _ in kernel.vector_range(0, filled, lanes, has_tail=False):
            kernel.store(out + left * itemsize, kernel.splat(load(line, left, None), lanes))
        for left in kernel.range(filled, width, lanes):
            mask = kernel.prefix_mask(columns - left, lanes)
            kernel.store(out + left * itemsize, kernel.where(mask, load(line, left, mask), 0))


def _transpose_rows(
    kernel: Kernel, source: Operand, packed: Operand, rows: _Range, width: Element, columns: Element
) -> None:
    dtype, lanes, scalars = source.dtype, kernel.lanes(packed.dtype), Scalars(kernel, kernel.status)
    for left in kernel.range(0, width, lanes):
        exists = kernel.prefix_mask(columns - left, lanes)
        starts = [source.start + kernel.min(left + n, columns - 1) * source.strides[1] for n in range(lanes)]
        for top, mask in kernel.vector_range(*rows, lanes):
            tile = [kernel.load(start + top * dtype.itemsize, dtype, lanes, mask) for start in starts]
            tile = [scalars.cast(vector, packed.dtype) for vector in tile]
            corner, last = packed.indexed([top]).start + left * packed.dtype.itemsize, rows[1] - 1 - top
            # Backward, so that rows past the end land on the last one before it gets its own values.
            for row, vector in reversed(list(enumerate(kernel.transposed(tile)))):
                step = row if mask is None else kernel.min(row, last)
                kernel.store(corner + step * packed.strides[0], kernel.where(exists, vector, 0))


def copy_to_panels(weights: BufferView, packed: BufferView, stack_rank: int) -> Launch:
    """`weights` is `[*stack, column, *depth]`, and `packed` is `[*stack, panel, *depth, width]`."""
    itemsize, width, first = weights.layout.itemsize, packed.shape[-1], stack_rank + 1
    shape, reading, writing = weights.shape, weights.strides, packed.strides
    kinds = [0 if axis < stack_rank else 1 if axis == stack_rank else 2 for axis in range(len(shape))]
    merged = merge_axes(shape, [reading, writing], kinds)
    unit = 1, len(shape) - 1  # stands in for missing axes, so that all ranks share a kernel
    stack = [(size, axis) for size, axis in merged if axis < stack_rank] or [unit]
    depth = [(size, axis) for size, axis in merged if axis >= first] or [unit]
    contiguous = [number for number, (_, axis) in enumerate(depth) if reading[axis] == itemsize]
    transposes = bool(contiguous) and reading[stack_rank] != itemsize
    if transposes:
        depth.append(depth.pop(contiguous[-1]))
    depth = depth if len(depth) > 1 else [unit, *depth]
    *outer, inner = (size for size, _ in depth)
    source = [reading[axis] for _, axis in stack + depth] + [reading[stack_rank]]
    target = [writing[axis] for _, axis in [*stack, (0, stack_rank), *depth]]
    outer_block = larger(TASK_ELEMENTS // (smaller(inner, _INNER_BLOCK) * width), 1)
    packing = Packing(
        source=Operand(weights.address, tuple(source), weights.dtype)
        if transposes
        else Operand.of(weights, source),
        packed=Operand(packed.address, tuple(target), packed.dtype),
        stack=tuple(size for size, _ in stack),
        outer=tuple(outer),
        inner=inner,
        columns=shape[stack_rank],
        width=width,
        outer_block=outer_block,
        task_blocks=larger(outer_block // math.prod(outer), 1),
        transposes=transposes,
    )
    return Launch(
        pack_kernel,
        ceil_div(math.prod(_block_grid(packing)), packing.task_blocks),
        (packing,),
        [packed.buffer],
    )
