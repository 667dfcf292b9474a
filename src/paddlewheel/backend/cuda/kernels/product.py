"""Matrix products, convolutions and both their gradients as one implicit GEMM, with a fused epilogue.

    out[stack, row, column] = sum over depth of left[stack, row, depth] * right[stack, column, depth]

Each of those indices may stand for several axes. A block computes a 64 x 64 tile (see prelude.cuh):

    for each 16 steps of depth, or 32 on tensor cores:
        load both factors' tiles into shared memory, gathering a convolution's windows
        accumulate in registers
    pass the sums through shared memory to the epilogue

A deep product with few tiles is split along its depth (split-K), and further launches add up the parts.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import FLOAT32
from paddlewheel.backend.common.formula import IDENTITY, BoundFormula, sum_loop
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.product_views import stack_rank_of
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.builder import THREADS, Element, Kernel, type_name
from paddlewheel.backend.cuda.kernels.map_reduce import TARGET_BLOCKS, map_reduce
from paddlewheel.backend.cuda.kernels.operand import INDEX_32_LIMIT, Operand, run
from paddlewheel.backend.cuda.kernels.windows import Taps
from paddlewheel.ir.dtypes import DType

_SIDE = 64  # as in the prelude's tiles
_MIN_DEPTH = 512  # of a part, where a deep product with few tiles is split


class ProductShape(NamedTuple):
    """The extents of the axes that each index of the product stands for."""

    stack: tuple[Any, ...]
    rows: tuple[Any, ...]
    columns: tuple[Any, ...]
    depth: tuple[Any, ...]


class Factor(NamedTuple):
    """`[*stack, *line, *depth]`, where a line is a row or a column; with taps, `[group, *pixel, channel]`."""

    tensor: Operand
    is_depth_major: bool
    """Neighbours in memory are neighbours in depth, not in line."""
    taps: Taps | None
    sums_pixels: bool
    """For a filter's gradient: its line is `[*tap, channel]` and its depth the pixel, not the reverse."""

    @classmethod
    def of(cls, tensor: BufferView, taps: Taps | None = None, sums_pixels: bool = False) -> Factor:
        is_adjacent = abs(tensor.strides[-1]) == tensor.layout.itemsize
        return cls(Operand.of(tensor), is_adjacent != sums_pixels, taps, sums_pixels)

    def load(
        self,
        kernel: Kernel,
        is_inside: Element,
        stack: Sequence[Element],
        line: Sequence[Element],
        depth: Sequence[Element],
    ) -> Element:
        """One element, or zero in the padding and past the edge of the product."""
        value, coordinates = kernel.variable(0, self.tensor.dtype), [*line, *depth]
        if self.taps is not None:
            (batch, *pixel), (*tap, channel) = (depth, line) if self.sums_pixels else (line, depth)
            is_image, read = self.taps.locate(kernel, pixel, tap)
            is_inside, coordinates = is_inside & is_image, [batch, *read, channel]
        with kernel.when(is_inside):
            kernel.update(value, self.tensor.load(kernel, [*stack, *coordinates]))
        return value


def _sum_dtype(dtype: DType) -> DType:
    return FLOAT32 if dtype.is_narrow else dtype


def product_kernel(
    kernel: Kernel,
    shape: ProductShape,
    span: Element,
    fits_32_bits: bool,
    factors: Sequence[Factor],
    epilogue: BoundFormula,
) -> None:
    """The epilogue is `[part, *stack, *row, *column]`. Each part sums `span` steps of the depth."""
    dtype, sides = factors[0].tensor.dtype, (shape.rows, shape.columns)
    counts = [math.prod(extents) for extents in sides]
    part, *stack, down, across = kernel.unravel(
        kernel.block, [0, *shape.stack, *(ceil_div(count, _SIDE) for count in counts)], True
    )
    corner = down * _SIDE, across * _SIDE
    if dtype.is_narrow:
        kind, steps = f"NarrowTile<{str(dtype is DType.BFLOAT16).lower()}>", 32
    else:
        kind, steps = f"Tile<{type_name(dtype)}>", 16
    kernel.write(f"__shared__ {kind}::Shared shared;")
    kernel.write(f"{kind} tile = {{}};")

    loads = []
    for side, factor in enumerate(factors):
        fast = steps if factor.is_depth_major else _SIDE
        first, along = kernel.thread // fast, kernel.thread % fast
        for load in range(_SIDE * steps // THREADS):
            slow = first + load * (THREADS // fast)
            line, step = (slow, along) if factor.is_depth_major else (along, slow)
            number = corner[side] + line
            loads.append(
                (side, line, step, number < counts[side], kernel.unravel(number, sides[side], fits_32_bits))
            )
    stop = kernel.min((part + 1) * span, math.prod(shape.depth))
    for start in kernel.range(part * span, stop, steps):
        for side, line, step, exists, coordinates in loads:
            depth = kernel.unravel(start + step, shape.depth, fits_32_bits)
            value = factors[side].load(kernel, exists & (start + step < stop), stack, coordinates, depth)
            kernel.write(f"tile.put(shared, {side}, {line}, {step}, {value});")
        kernel.synchronise()
        kernel.write("tile.accumulate(shared);")
        kernel.synchronise()

    kernel.write("tile.spill(shared);")
    kernel.synchronise()
    column = kernel.thread % _SIDE
    for row in kernel.range(kernel.thread // _SIDE, _SIDE, THREADS // _SIDE):
        numbers = corner[0] + row, corner[1] + column
        with kernel.when((numbers[0] < counts[0]) & (numbers[1] < counts[1])):
            coordinates = [
                index
                for number, extents in zip(numbers, sides)
                for index in kernel.unravel(number, extents, fits_32_bits)
            ]
            run(
                kernel,
                epilogue,
                [part, *stack, *coordinates],
                kernel.assign(f"shared.results[{row}][{column}]", _sum_dtype(dtype)),
            )


def multiply(shape: ProductShape, left: Factor, right: Factor, epilogue: BoundFormula) -> Iterator[Launch]:
    """The epilogue is `[*stack, *row, *column]`."""
    layers, rows, columns, depth = map(math.prod, shape)
    tiles, whole = layers * ceil_div(rows, _SIDE) * ceil_div(columns, _SIDE), epilogue.outputs[0].shape
    parts = max(min(TARGET_BLOCKS // tiles, depth // _MIN_DEPTH), 1)
    partial = temporary((parts, *whole), _sum_dtype(left.tensor.dtype))
    first = (
        BoundFormula(IDENTITY, (), (partial,))
        if parts > 1
        else epilogue.map(lambda x: x.stretched(partial.shape))
    )
    arguments = (
        shape,
        ceil_div(depth, parts),
        max(rows, columns, depth) < INDEX_32_LIMIT,
        (left, right),
        first.map(Operand.of),
    )
    yield Launch(product_kernel, parts * tiles, arguments, first.written)
    if parts > 1:
        total = temporary(whole, partial.dtype)
        yield from map_reduce(*sum_loop(partial, total))
        yield from map_reduce(whole, range(len(whole)), epilogue._replace(inputs=(total, *epilogue.inputs)))


def matrix_product(epilogue: BoundFormula, x: BufferView, y: BufferView) -> Iterator[Launch]:
    *batch, rows, columns = epilogue.outputs[0].shape
    x, y, rank = x.stretched((*batch, rows, x.shape[-1])), y.stretched((*batch, *y.shape[-2:])), len(batch)
    stacked = stack_rank_of(y)
    shape = ProductShape(tuple(batch[:stacked]), (*batch[stacked:], rows), (columns,), x.shape[-1:])
    return multiply(shape, Factor.of(x), Factor.of(y.transposed(*range(stacked), rank + 1, rank)), epilogue)
