"""Chooses the kernels of a matrix product, and how its right factor is packed for them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from operator import methodcaller

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import FLOAT32
from paddlewheel.backend.common.formula import BoundFormula, Formula
from paddlewheel.backend.common.launch import Launch, Materialisation
from paddlewheel.backend.common.product_views import stack_rank_of
from paddlewheel.backend.common.tiling import even_block
from paddlewheel.backend.cpu.kernels import matrix_vector
from paddlewheel.backend.cpu.kernels.map_reduce import dense, map_reduce
from paddlewheel.backend.cpu.kernels.microkernel import Tile, pack, paired
from paddlewheel.backend.cpu.kernels.product import NO_WINDOW, multiply
from paddlewheel.backend.cpu.target import Target
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.symbolic import varies
from paddlewheel.ops.casting import cast

_FAR_STRIDE = 256  # bytes; channels that are further apart crowd into a few sets of the cache
_WORTH_TRANSPOSING = 128  # columns
_LARGE, _SLAB, _HUGE = 1 << 20, 1 << 22, 1 << 25  # elements of a matrix
_MAX_SLABS = 32  # each takes two launches, and time to plan them
# Packing a matrix takes as long as multiplying about 30 rows by it.
_MANY_ROWS, _MANY_ROWS_IF_HUGE = 500, 100


def matrix_product(target: Target, epilogue: BoundFormula, x: BufferView, y: BufferView) -> Iterator[Launch]:
    *batch, rows, columns = epilogue.outputs[0].shape
    depth, is_large = x.shape[-1], _is_large(y.shape)
    y = y.stretched((*batch, *y.shape[-2:]))
    stack_rank = stack_rank_of(y)
    total_rows = math.prod(batch[stack_rank:]) * rows
    if matrix_vector.suits(total_rows, y):
        yield from matrix_vector.multiply(stack_rank, x, y, epilogue)
        return
    if x.dtype.is_narrow and not multiplies_pairs(target, x.dtype, depth):
        x = yield from _widened(x)
    tile = Tile.choose(target, x.dtype, columns)
    if tile.is_paired:
        x = yield from paired(x)
    elif columns >= _WORTH_TRANSPOSING and abs(x.strides[-1]) > _FAR_STRIDE:
        x = yield from dense(x)
    x = x.stretched((*batch, rows, x.shape[-1]))
    distinct = [size if stride else 1 for size, stride in zip(batch[:stack_rank], y.strides)]
    strides = (*y.strides[:stack_rank], y.strides[-1], y.strides[-2])
    weights = y.laid_out(y.layout._replace(shape=(*distinct, columns, depth), strides=strides))
    if is_large and total_rows >= (_MANY_ROWS_IF_HUGE if depth * columns > _HUGE else _MANY_ROWS):
        yield from _by_slabs(tile, x, weights, epilogue)
    else:
        yield from _pack_and_multiply(tile, stack_rank, x, weights, epilogue)


def multiplies_pairs(target: Target, dtype: DType, depth: int) -> bool:
    """Whether the processor has an instruction for such factors, which takes two steps of depth at once."""
    return dtype is DType.BFLOAT16 and target.multiplies_bfloat16 and bool(depth % 2 == 0)


def widens_while_reading(x_shape: Sequence[int], y_shape: Sequence[int]) -> bool:
    """Whether narrow factors are better left narrow, since a widened copy of `y` would only take memory."""
    return len(y_shape) == 2 and (
        _is_large(y_shape) or bool(math.prod(x_shape[:-1]) <= matrix_vector.FEW_ROWS)
    )


def _is_large(shape: Sequence[int]) -> bool:
    return len(shape) == 2 and not varies(list(shape)) and math.prod(shape) > _LARGE


def _pack_and_multiply(
    tile: Tile, stack_rank: int, x: BufferView, weights: BufferView, epilogue: BoundFormula
) -> Iterator[Launch]:
    if tile.is_paired:
        weights = yield from paired(weights)
    packed = yield from pack(weights, stack_rank, tile)
    yield multiply(tile, stack_rank, x, packed, NO_WINDOW, epilogue)


def _by_slabs(tile: Tile, x: BufferView, weights: BufferView, epilogue: BoundFormula) -> Iterator[Launch]:
    """Pack some columns at a time, just before their use, so that large weights are never held twice."""
    columns, depth = weights.shape
    step = even_block(columns, max(_SLAB // depth, columns // _MAX_SLABS), tile.width)
    for first in range(0, columns, step):
        count = min(step, columns - first)
        part = epilogue.map(methodcaller("narrowed", len(x.shape) - 1, first, count))
        for launch in _pack_and_multiply(tile, 0, x, weights.narrowed(0, first, count), part):
            launch.may_hoist = False
            yield launch


def _widened(x: BufferView) -> Materialisation:
    assert cast.scalar_form is not None
    out, formula = temporary(x.shape, FLOAT32), Formula(((cast.scalar_form, (0,), (FLOAT32,)),), (1,))
    yield from map_reduce(x.shape, range(len(x.shape)), BoundFormula(formula, (x,), (out,)))
    return out
