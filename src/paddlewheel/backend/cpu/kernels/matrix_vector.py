"""Products with one row or a few, which read the matrix once and as it lies. Packing it would take longer.

    out[row, column] = sum over k of x[row, k] * matrix[k, column]

A line is a row of the matrix, or a column if that is what is contiguous. Memory is read fastest in a few long
streams. So a task has a block of whole lines, unless they are very long, and reads its quarters side by side:

    for each line of a quarter, with its peers in the other quarters:
        for each vector of the lines:
            if they are rows: scale them by elements of `x`, and add them to the sums
            if they are columns: add to their dot products with `x`

Each block of depth leaves partial sums. A second launch adds those up, and runs the epilogue. The blocks
depend on shapes alone.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import dense
from paddlewheel.backend.cpu.kernels.operand import KernelFormula, Operand
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, Pointer, unravel
from paddlewheel.ir.dims import larger, smaller

FEW_ROWS = 4
_STREAMS = 4
_PREFETCH_DISTANCE = 1024  # bytes
# The lines of a block. With fewer, partial sums would cost too much; with more, they would lose accuracy.
_MIN_LINES, _MAX_LINES = 64, 1024
# Their length. Shorter streams are slow; at greater lengths, what is reused would not stay in the cache.
_MIN_LENGTH, _MAX_LENGTH = 1024, 16_384
_WORTH_A_TASK = 1 << 15  # elements of the matrix
_ENOUGH_TASKS = 16  # to use all the bandwidth of memory
_LANE_MULTIPLE = 16  # of every target's lanes
_FINISHED_COLUMNS = 2048  # by one task


class FewRows(NamedTuple):
    """The argument of `matrix_vector_kernel`."""

    x: Operand
    """`[*stack, *grid, depth]`."""
    matrix: Operand
    """`[*stack, line]`: the start of each line."""
    partials: Operand
    """`[layer, block of depth, row, column]`, with room for whole vectors. Layers number the stack."""
    stack: tuple[Any, ...]
    grid: tuple[Any, ...]
    """The axes of the rows. If there are any, `FEW_ROWS` are computed, and those past the last repeat it."""
    extents: tuple[Any, Any]
    """The number of lines, and their length."""
    block: tuple[Any, Any]
    is_transposed: bool


class _Block:
    """One task's part of the matrix."""

    def __init__(self, kernel: Kernel, product: FewRows) -> None:
        self.kernel, self.scalars = kernel, Scalars(kernel, kernel.status)
        self.dtype, self.lanes = product.partials.dtype, kernel.lanes(product.partials.dtype)
        counts = list(map(ceil_div, product.extents, product.block))
        layer, *numbers = unravel(kernel.task, [math.prod(product.stack), *counts])
        self.lines, self.span = (
            (number * size, kernel.min(number * size + size, extent))
            for number, size, extent in zip(numbers, product.block, product.extents)
        )
        position, last = unravel(layer, product.stack), math.prod(product.grid) - 1
        rows = range(FEW_ROWS if product.grid else 1)
        self.matrix = product.matrix.indexed(position)
        self.x = [product.x.indexed([*position, *unravel(kernel.min(n, last), product.grid)]) for n in rows]
        self.sums = [product.partials.indexed([layer, numbers[product.is_transposed], n]) for n in rows]

    def _load(self, at: Pointer, lanes: int, mask: Element | None = None) -> Element:
        return self.scalars.cast(self.kernel.load(at, self.matrix.dtype, lanes, mask), self.dtype)

    def _read(self, lines: Sequence[Element]) -> Iterator[tuple[Element, Element | None, list[Element]]]:
        """A loop along the lines. Gives the index, the mask, and a vector of each line."""
        starts = [self.matrix.indexed([line]).start for line in lines]
        for index, mask in self.kernel.vector_range(*self.span, self.lanes, streams=True):
            pointers = [start + index * self.matrix.dtype.itemsize for start in starts]
            for at in pointers:
                self.kernel.prefetch(at + _PREFETCH_DISTANCE, level=1)
            yield index, mask, [self._load(at, self.lanes, mask) for at in pointers]

    def add_scaled_rows(self) -> None:
        kernel, (first, stop) = self.kernel, self.lines
        for column in kernel.range(*self.span, self.lanes):
            for sums in self.sums:
                sums.store(kernel, column, kernel.constant(0, self.dtype, self.lanes), None)
        gap = (stop - first) // _STREAMS
        for line in kernel.range(first, first + gap):
            self._add_rows([line + stream * gap for stream in range(_STREAMS)])
        for line in kernel.range(first + _STREAMS * gap, stop):
            self._add_rows([line])

    def _add_rows(self, lines: Sequence[Element]) -> None:
        kernel, lanes = self.kernel, self.lanes
        factors = [[kernel.splat(self._load(x.indexed([k]).start, 1), lanes) for k in lines] for x in self.x]
        for column, _, vectors in self._read(lines):
            for sums, scales in zip(self.sums, factors):
                total = scales[0] * vectors[0]
                for scale, vector in zip(scales[1:], vectors[1:]):
                    total = kernel.intrinsic("fmuladd", scale, vector, total)
                sums.store(kernel, column, sums.load(kernel, column, lanes, None) + total, None)

    def take_dot_products(self) -> None:
        kernel, (first, stop) = self.kernel, self.lines
        gap, zeros = ceil_div(stop - first, _STREAMS), kernel.constant(0, self.dtype, self.lanes)
        for line in kernel.range(first, first + gap):
            columns = [kernel.min(line + stream * gap, stop - 1) for stream in range(_STREAMS)]
            products = [[kernel.variable(zeros) for _ in columns] for _ in self.x]
            for k, mask, vectors in self._read(columns):
                for x, totals in zip(self.x, products):
                    factor = self._load(x.indexed([k]).start, self.lanes, mask)
                    for total, vector in zip(totals, vectors):
                        total.value = kernel.intrinsic("fmuladd", factor, vector, total.value)
            for sums, totals in zip(self.sums, products):
                for column, total in zip(columns, totals):
                    sums.store(kernel, column, kernel.reduce_lanes(total.value, operator.add), None)


def matrix_vector_kernel(kernel: Kernel, product: FewRows) -> None:
    block = _Block(kernel, product)
    if product.is_transposed:
        block.take_dot_products()
    else:
        block.add_scaled_rows()


def partial_sums_kernel(
    kernel: Kernel,
    partials: Operand,
    stack: Sequence[Index],
    grid: Sequence[Index],
    blocks: Element,
    columns: Element,
    epilogue: KernelFormula,
) -> None:
    """Adds up the `partials` of `FewRows` over their blocks, and runs the epilogue."""
    lanes, epilogue = kernel.lanes(partials.dtype), epilogue.preloaded(kernel)
    layer, part = unravel(kernel.task, [math.prod(stack), ceil_div(columns, _FINISHED_COLUMNS)])
    left = part * _FINISHED_COLUMNS
    for row in kernel.range(0, math.prod(grid)):
        line = epilogue.indexed([*unravel(layer, stack), *unravel(row, grid)])
        for column, mask in kernel.vector_range(left, kernel.min(left + _FINISHED_COLUMNS, columns), lanes):
            total = kernel.variable(kernel.constant(0, partials.dtype, lanes))
            for block in kernel.range(0, blocks):
                total.value += partials.indexed([layer, block, row]).load(kernel, column, lanes, mask)
            line.run(kernel, column, lanes, mask, total.value)


def suits(rows: int, matrix: BufferView) -> bool:
    """Whether `multiply` takes a product that has `rows` rows for each matrix."""
    return rows <= FEW_ROWS and matrix.layout.itemsize in reversed(matrix.strides[-2:])


def _block(layers: int, rows: int, lines: int, length: int) -> tuple[Any, Any]:
    """A task's number of lines, and their length. Lines are cut only if they are long, or few."""
    tasks = smaller(lines * length // _WORTH_A_TASK, ceil_div(_ENOUGH_TASKS, layers))
    groups = larger(smaller(tasks, lines // _MIN_LINES) // 2 * 2, ceil_div(lines, _MAX_LINES))
    pieces = larger(smaller(tasks // groups, length // _MIN_LENGTH), ceil_div(length, _MAX_LENGTH // rows))
    return ceil_div(lines, groups), ceil_div(length, pieces * _LANE_MULTIPLE) * _LANE_MULTIPLE


def multiply(stack_rank: int, x: BufferView, matrix: BufferView, epilogue: BoundFormula) -> Iterator[Launch]:
    """`matrix` has all the batch axes, and varies only along the first `stack_rank`."""
    (*leading, columns), depth, itemsize = epilogue.outputs[0].shape, x.shape[-1], x.layout.itemsize
    is_transposed = bool(matrix.strides[-1] != itemsize)
    if is_transposed and x.strides[-1] != itemsize:
        x = yield from dense(x)
    tensors = [x.stretched((*leading, depth)), *epilogue.tensors]
    strides = [(*matrix.strides[:-2], 0), *(tensor.strides for tensor in tensors)]
    merged = merge_axes(leading, strides, [axis < stack_rank for axis in range(len(leading))])
    source, *bound = (Operand.of(t.merged([*merged, (t.shape[-1], -1)])) for t in tensors)
    stack_axes = [axis for _, axis in merged if axis < stack_rank]
    sizes = tuple(size for size, _ in merged)
    stack, grid = sizes[: len(stack_axes)], sizes[len(stack_axes) :]

    layers, extents = math.prod(stack), (columns, depth) if is_transposed else (depth, columns)
    rows = FEW_ROWS if grid else 1
    block = _block(layers, rows, *extents)
    counts = list(map(ceil_div, extents, block))
    blocks, width = counts[is_transposed], ceil_div(columns, _LANE_MULTIPLE) * _LANE_MULTIPLE
    dtype = x.dtype.wide
    scratch = temporary((layers, blocks, rows, width), dtype)
    partials = Operand(scratch.address, (*scratch.strides[:-1], Constexpr(dtype.itemsize)), dtype)
    line_strides = tuple(matrix.strides[axis] for axis in (*stack_axes, -1 if is_transposed else -2))
    lines = Operand(matrix.address, line_strides, matrix.dtype)
    product = FewRows(source, lines, partials, stack, grid, extents, block, is_transposed)
    yield Launch(
        matrix_vector_kernel, layers * math.prod(counts), (product,), [scratch.buffer], unpacked=matrix.buffer
    )
    finish = partials, stack, grid, blocks, columns, KernelFormula.of(epilogue.with_tensors(bound))
    yield Launch(partial_sums_kernel, layers * ceil_div(columns, _FINISHED_COLUMNS), finish, epilogue.written)
