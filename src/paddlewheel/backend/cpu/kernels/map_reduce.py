"""Fused elementwise loops, with any number of reductions over one set of axes.

Operands may have any strides. The axes are ordered, merged and cut into blocks, and a task has one block of
each. Vectors run along the last axis:

    for each index of the kept outer axes:
        for each index of the reduced outer axes:
            for each vector of the last axis:
                load, evaluate the formula, store or accumulate

If the last axis is kept while others are reduced, the innermost loop is instead over a few rows. Where a
reduced axis spans several tasks, another launch reduces their partial results.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, Role, temporary, zero
from paddlewheel.backend.common.builder import FLOAT32, Index
from paddlewheel.backend.common.formula import (
    BoundFormula,
    Reduction,
    accumulator_dtype,
    copy_loop,
    identity_of,
    passthrough,
    sum_loop,
)
from paddlewheel.backend.common.launch import Constexpr, Launch, Materialisation
from paddlewheel.backend.common.tiling import ceil_div, even_block, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.operand import SHORT_AXIS, KernelFormula, Operand
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, Pointer, unravel
from paddlewheel.ir.dims import larger, smaller

TASK_ELEMENTS = 16_384
_STRIP = 128  # elements of the last axis per task, where memory is contiguous along another axis
# Where the last axis is kept: a task's columns, its fewest rows, and the rows summed between two spills.
_COLUMNS, _MIN_ROWS, _ROWS = 1024, 64, 8
_LONG_ROW = 96  # elements; it is reduced two vectors at a time, which halves the chain of dependent steps
_LANE_MULTIPLE = 16  # of every target's lanes


class Axis(NamedTuple):
    """One loop of the nest. A task covers `block` of its `extent`."""

    extent: Any
    block: Any
    is_reduced: bool


def _bounds(kernel: Kernel, axes: Sequence[Axis]) -> tuple[list[Index], list[tuple[Index, Index]]]:
    """Which block of each axis this task has, and its bounds."""
    blocks = unravel(kernel.task, [ceil_div(axis.extent, axis.block) for axis in axes])
    starts = [block * axis.block for block, axis in zip(blocks, axes)]
    return blocks, [(start, kernel.min(start + axis.block, axis.extent)) for start, axis in zip(starts, axes)]


def map_kernel(kernel: Kernel, axes: Sequence[Axis], body: KernelFormula, transposing: Sequence[int]) -> None:
    """The inputs numbered in `transposing` are contiguous along the last axis but one.

    They are transposed through the stack, tile by tile.
    """
    if not axes:  # a scalar; a masked store would not be forwarded to the next kernel's load
        body.run(kernel, 0, 1, None)
        return
    lanes, body = kernel.lanes(FLOAT32), body.preloaded(kernel)
    _, (*outer, columns) = _bounds(kernel, axes)
    if not transposing:
        for coordinates in kernel.nest(outer):
            body.indexed(coordinates).run_line(kernel, *columns, lanes)
        return
    for coordinates in kernel.nest(outer[:-1]):
        plane = body.indexed(coordinates)
        for top in kernel.range(*outer[-1], lanes):
            height = kernel.min(outer[-1][1] - top, lanes)
            tensors = [
                operand._replace(start=operand.start + top * operand.strides[0]) for operand in plane.tensors
            ]
            for number in transposing:
                tensors[number] = _transpose_to_stack(kernel, tensors[number], height, *columns)
            strip = plane.with_tensors(tensors)
            for row in kernel.range(0, height):
                strip.indexed([row]).run_line(kernel, *columns, lanes)


def _transpose_to_stack(kernel: Kernel, source: Operand, height: Index, start: Index, stop: Index) -> Operand:
    """Copy `height` rows to the stack, with their elements adjacent."""
    lanes, itemsize = kernel.lanes(FLOAT32), source.dtype.itemsize
    pitch = _STRIP * itemsize
    tile, mask = kernel.stack(lanes * pitch), kernel.prefix_mask(height, lanes)
    for index in kernel.range(start, stop, lanes):
        pointers = (
            source.start + kernel.min(index + lane, stop - 1) * source.strides[1] for lane in range(lanes)
        )
        for row, vector in enumerate(
            kernel.transposed([kernel.load(at, source.dtype, lanes, mask) for at in pointers])
        ):
            kernel.store(tile + ((index - start) * itemsize + row * pitch), vector)
    return source._replace(start=tile + start * -itemsize, strides=(pitch, itemsize))


class _Accumulator:
    """One reduction's running vector."""

    def __init__(self, kernel: Kernel, reduction: Reduction, lanes: int) -> None:
        self.kernel, self.reduction, self.scalars = kernel, reduction, Scalars(kernel, kernel.status)
        dtype = accumulator_dtype(reduction.combine, reduction.out.dtype)
        self.vector = kernel.variable(kernel.constant(identity_of(reduction.combine, dtype), dtype, lanes))

    def combine(self, x: Element, y: Element) -> Element:
        assert self.reduction.combine.scalar_form is not None
        return self.reduction.combine.scalar_form(self.scalars, x, y)

    def include(self, value: Element, mask: Element | None) -> None:
        so_far = self.vector.value
        combined = self.combine(so_far, self.scalars.cast(value, so_far.dtype))
        self.vector.value = combined if mask is None else self.kernel.where(mask, combined, so_far)

    def store_reduced(self, position: Sequence[Index]) -> None:
        out = self.reduction.out.indexed(position)
        self.kernel.store(
            out.start, self.scalars.cast(self.kernel.reduce_lanes(self.vector.value, self.combine), out.dtype)
        )


class _ColumnAccumulators(_Accumulator):
    """Running values for all of a task's columns, spilled to the stack.

    So a few rows can be read to their ends before the next ones.
    """

    def __init__(
        self, kernel: Kernel, reduction: Reduction, lanes: int, columns: tuple[Index, Index]
    ) -> None:
        super().__init__(kernel, reduction, lanes)
        self._like = self.vector.value
        self._table = (
            kernel.stack(_COLUMNS * self._like.dtype.itemsize) + columns[0] * -self._like.dtype.itemsize
        )
        for index in kernel.range(*columns, lanes):
            self.spill(index)

    def spill(self, index: Index) -> None:
        self.kernel.store(self._table + index * self._like.dtype.itemsize, self.vector.value)

    def reload(self, index: Index) -> None:
        dtype = self._like.dtype
        self.vector.value = self.kernel.load(self._table + index * dtype.itemsize, dtype, self._like.lanes)

    def store_lanes(self, position: Sequence[Index], index: Index, mask: Element | None) -> None:
        out = self.reduction.out.indexed(position)
        out.store(self.kernel, index, self.scalars.cast(self.vector.value, out.dtype), mask)


def reduce_kernel(
    kernel: Kernel, axes: Sequence[Axis], body: KernelFormula, reductions: Sequence[Reduction], unroll: int
) -> None:
    """Kept axes loop outside and reduced ones inside, so that running totals stay in registers."""
    lanes, body = kernel.lanes(FLOAT32), body.preloaded(kernel)
    blocks, bounds = _bounds(kernel, axes)
    *outer, last = axes
    kept = [bound for bound, axis in zip(bounds, outer) if not axis.is_reduced]
    reduced = [bound for bound, axis in zip(bounds, outer) if axis.is_reduced]

    def merged(on_kept: Sequence[Index], on_reduced: Sequence[Index]) -> list[Index]:
        sources = iter(on_kept), iter(on_reduced)
        return [next(sources[axis.is_reduced]) for axis in outer]

    for position in kernel.nest(kept):
        out_index = merged(position, [block for block, axis in zip(blocks, outer) if axis.is_reduced])
        if last.is_reduced:
            totals: Sequence[Any] = [_Accumulator(kernel, each, lanes * unroll) for each in reductions]
            for inner in kernel.nest(reduced):
                line = body.indexed(merged(position, inner))
                for index, mask in kernel.vector_range(*bounds[-1], lanes * unroll, streams=True):
                    for total, value in zip(totals, line.run(kernel, index, lanes * unroll, mask)):
                        total.include(value, mask)
            for total in totals:
                total.store_reduced([*out_index, blocks[-1]])
            continue
        totals = [_ColumnAccumulators(kernel, each, lanes, bounds[-1]) for each in reductions]
        *planes, (first, stop) = reduced or [(0, 1)]
        for plane in kernel.nest(planes):
            for top in kernel.range(first, stop, _ROWS):
                for index, mask in kernel.vector_range(*bounds[-1], lanes):
                    for total in totals:
                        total.reload(index)
                    for row in kernel.range(top, kernel.min(top + _ROWS, stop)):
                        for operand in body.inputs:  # the hardware prefetcher misses this pattern
                            operand.prefetch(kernel, [*merged(position, [*plane, row + _ROWS]), index])
                        line = body.indexed(merged(position, [*plane, row]))
                        for total, value in zip(totals, line.run(kernel, index, lanes, mask)):
                            total.include(value, None)
                    for total in totals:
                        total.spill(index)
        for index, mask in kernel.vector_range(*bounds[-1], lanes):
            for total in totals:
                total.reload(index)
                total.store_lanes(out_index, index, mask)


def map_reduce(
    shape: tuple[int, ...],
    order: Sequence[int],
    body: BoundFormula,
    reduced: Collection[int] = (),
    reductions: Sequence[Reduction] = (),
) -> Iterator[Launch]:
    """Run `body` over `shape`, in loops nested as `order` has the axes."""
    if 0 in shape:
        return
    outs = [each.out for each in reductions]
    tensors = [tensor.stretched(shape).transposed(*order) for tensor in (*body.tensors, *outs)]
    kinds = [axis in reduced for axis in order]
    merged = merge_axes([shape[axis] for axis in order], [tensor.strides for tensor in tensors], kinds)
    is_short_last = len(merged) > 1 and merged[-1][0] <= SHORT_AXIS < merged[-2][0]
    if is_short_last:
        merged[-2:] = merged[-1], merged[-2]
    transposing = (
        [] if reductions or is_short_last else _choose_transposing(tensors[: len(body.inputs)], merged)
    )
    extents = tuple(size for size, _ in merged) or (1,)
    flags = [kinds[axis] for _, axis in merged] or [False]
    tensors = [tensor.merged(merged) for tensor in tensors]
    blocks = _blocks(extents, flags, bool(transposing), is_short_last, bool(reductions) and not flags[-1])
    axes = tuple(map(Axis, extents, blocks, flags))
    counts = [ceil_div(extent, block) for extent, block in zip(extents, blocks)]
    bound = KernelFormula.of(body.with_tensors(tensors[: len(body.tensors)]))
    outs = tensors[len(body.tensors) :]
    if not reductions:
        yield Launch(
            map_kernel,
            math.prod(counts),
            (axes if merged else (), bound, tuple(map(Constexpr, transposing))),
            body.written,
        )
        return

    # Where a reduced axis spans several tasks, each leaves a partial result, and those are reduced in turn.
    partial_shape = tuple(count if flag else extent for count, extent, flag in zip(counts, extents, flags))
    is_split = any(flag and count > 1 for flag, count in zip(flags, counts))
    partials = outs
    if is_split:
        partials = [
            temporary(partial_shape, accumulator_dtype(each.combine, each.out.dtype)) for each in reductions
        ]
    sinks = tuple(Reduction(each.combine, Operand.of(partial)) for each, partial in zip(reductions, partials))
    yield Launch(
        reduce_kernel,
        math.prod(counts),
        (axes, bound, sinks, Constexpr(2 if flags[-1] and extents[-1] >= _LONG_ROW else 1)),
        body.written + [p.buffer for p in partials],
    )
    if is_split:
        finals = [
            Reduction(each.combine, out.laid_out(out.layout._replace(shape=partial_shape)))
            for each, out in zip(reductions, outs)
        ]
        yield from map_reduce(
            partial_shape, range(len(extents)), passthrough(partials), np.flatnonzero(flags).tolist(), finals
        )


def _choose_transposing(inputs: Sequence[BufferView], merged: list[tuple[int, int]]) -> list[int]:
    """The inputs to transpose in registers. Moves their contiguous axis to last but one in `merged`."""
    for position, (size, axis) in enumerate(merged[:-1]):
        transposing = [
            number
            for number, x in enumerate(inputs)
            if x.strides[axis] == x.layout.itemsize
            and x.strides[merged[-1][1]] not in (0, x.layout.itemsize)
            and not (x.is_table or x.buffer.role is Role.IOTA)
        ]
        if transposing and size >= 3:
            merged.insert(len(merged) - 2, merged.pop(position))
            return transposing[:2]
    return []


def _blocks(
    extents: Sequence[int],
    flags: Sequence[bool],
    transposes: bool,
    is_short_last: bool,
    reduces_columns: bool,
) -> list[int]:
    """How much of each axis one task covers. It depends on shapes alone, and so do the sums that result."""
    width = _STRIP if transposes or is_short_last else _COLUMNS if reduces_columns else TASK_ELEMENTS
    blocks = [1] * len(extents)
    blocks[-1] = even_block(extents[-1], width, _LANE_MULTIPLE)
    budget = TASK_ELEMENTS // blocks[-1]
    if reduces_columns:  # with few rows per task, the partial results would cost too much
        budget = larger(budget, smaller(math.prod(itertools.compress(extents, flags)), _MIN_ROWS))
    for axis in sorted(range(len(extents) - 1), key=lambda axis: (not flags[axis], -axis)):
        blocks[axis] = even_block(
            extents[axis], budget, _LANE_MULTIPLE if transposes and axis == len(extents) - 2 else 1
        )
        budget //= blocks[axis]
    return blocks


def copy(source: BufferView, destination: BufferView) -> Iterator[Launch]:
    return map_reduce(*copy_loop(source, destination))


def dense(x: BufferView) -> Materialisation:
    """A row-major copy."""
    out = temporary(x.shape, x.dtype)
    yield from copy(x, out)
    return out


def row_kernel(
    kernel: Kernel, row: Pointer, strides: Sequence[Index], axes: Any, body: KernelFormula, transposing: Any
) -> None:
    """See `Backend.row_kernel`."""
    tensors = [
        each._replace(start=each.start + row.word() * step) for each, step in zip(body.tensors, strides)
    ]
    map_kernel(kernel, axes, body.with_tensors(tensors), transposing)


def clear(destination: BufferView) -> Iterator[Launch]:
    return copy(zero(destination.dtype), destination)


def add_up(parts: BufferView, total: BufferView) -> Iterator[Launch]:
    """Sum `parts` over its first axis."""
    return map_reduce(*sum_loop(parts, total))
