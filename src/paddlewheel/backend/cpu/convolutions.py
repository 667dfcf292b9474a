"""Chooses the algorithm for a convolution and its two gradients: Winograd, depthwise or direct."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import ParamSpec

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.formula import IDENTITY, BoundFormula
from paddlewheel.backend.common.launch import Launch, Materialisation
from paddlewheel.backend.common.product_views import (
    channels_last,
    grouped,
    grouped_filter,
    is_depthwise,
    taps_first,
)
from paddlewheel.backend.cpu.kernels import depthwise, stencils, winograd
from paddlewheel.backend.cpu.kernels.filter_gradient import filter_gradient
from paddlewheel.backend.cpu.kernels.interleaving import padded_copy
from paddlewheel.backend.cpu.kernels.map_reduce import copy, dense, map_reduce
from paddlewheel.backend.cpu.kernels.microkernel import Tile, pack, paired
from paddlewheel.backend.cpu.kernels.operand import SHORT_AXIS
from paddlewheel.backend.cpu.kernels.product import multiply
from paddlewheel.backend.cpu.kernels.stencils import Stencil
from paddlewheel.backend.cpu.kernels.winograd_schemes import Scheme, choose
from paddlewheel.backend.cpu.matrix_products import matrix_product
from paddlewheel.backend.cpu.target import Target
from paddlewheel.ir.graph import Operation
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import pinned
from paddlewheel.ops.nn.windows import Window

P = ParamSpec("P")

_FEW_CHANNELS = 8


def _flushing_subnormals(lower: Callable[P, Iterator[Launch]]) -> Callable[P, Iterator[Launch]]:
    """Saturated losses give subnormal gradients, which Intel's processors multiply many times slower."""

    @wraps(lower)
    def flushing(*args: P.args, **kwargs: P.kwargs) -> Iterator[Launch]:
        return (replace(launch, flushes_subnormals=True) for launch in lower(*args, **kwargs))

    return flushing


def adjacent_channels(x: BufferView) -> Materialisation:
    """`[batch, channel, *spatial]` as `[batch, *spatial, channel]`, with its channels adjacent."""
    x = channels_last(x)
    if x.shape[-1] == 1:
        return x.laid_out(x.layout._replace(strides=(*x.strides[:-1], x.layout.itemsize)))
    if x.strides[-1] == x.layout.itemsize:
        return x
    return (yield from dense(x))


def _direct(
    target: Target,
    epilogue: BoundFormula,
    x: BufferView,
    filter: BufferView,
    groups: int,
    phases: Sequence[Stencil],
    transposed: bool,
) -> Iterator[Launch]:
    """A convolution or its transpose by plain sums, for `x` as `[batch, *spatial, channel]`."""
    epilogue = epilogue.map(channels_last)
    if is_depthwise(filter.shape, groups):
        weights = yield from dense(taps_first(filter))
        for each in phases:
            yield depthwise.stencil_launch(
                depthwise.depthwise_kernel, [x], each, 0, epilogue, weights.address
            )
        return
    weights = grouped_filter(filter, groups, transposed)
    tile = Tile.choose(target, x.dtype, weights.shape[1])
    if tile.is_paired:
        x, weights = (yield from paired(x)), (yield from paired(weights))
    packed = yield from pack(weights, 1, tile)
    for each in phases:
        selected = epilogue.map(each.select).map(lambda tensor: grouped(tensor, groups))
        yield multiply(tile, 1, grouped(x, groups), packed, each, selected)


def _has_few_channels(x: BufferView, window: Window, groups: int) -> bool:
    is_modestly_padded = all(padding <= max(window.size) for padding in (*window.before, *window.after))
    return groups == 1 and x.shape[1] <= _FEW_CHANNELS and window.dilation[-1] == 1 and is_modestly_padded


def _rows_as_channels(
    x: BufferView, window: Window, outputs: Sequence[int]
) -> Generator[Launch, None, tuple[BufferView, Stencil]]:
    """For an image with few channels: a padded copy, and the stencil that reads it.

    In the copy, a whole row of the window is contiguous, so it counts as one tap with more channels.
    """
    padded = yield from padded_copy(channels_last(x), window)
    width, rank = window.size[-1], len(outputs)
    shape = (*padded.shape[:-2], padded.shape[-2] - width + 1, width * padded.shape[-1])
    rows = window._replace(size=(*window.size[:-1], 1), before=(0,) * rank, after=(0,) * rank)
    return padded.laid_out(padded.layout._replace(shape=shape)), stencils.forward(rows, outputs)


def _winograd_scheme(out: Sequence[int], filter: Sequence[int], window: Window, groups: int) -> Scheme | None:
    return choose(window, (out[0], *out[2:]), filter[0], filter[1]) if groups == 1 else None


def supports_bfloat16_pairs(operation: Operation) -> bool:
    """Whether a convolution or its transpose is one direct product, over an even number of channels."""
    (x, filter), (out,), (window, groups) = operation.operands, operation.results, operation.args[2:4]
    is_plain = min(x.shape[1], out.shape[1]) > _FEW_CHANNELS and x.shape[1] // groups % 2 == 0
    return is_plain and not _winograd_scheme(out.shape, filter.shape, window, groups)


def convolve(
    target: Target, epilogue: BoundFormula, x: BufferView, filter: BufferView, window: Window, groups: int
) -> Iterator[Launch]:
    outputs = epilogue.outputs[0].shape[2:]
    if scheme := _winograd_scheme(epilogue.outputs[0].shape, filter.shape, window, groups):
        x = yield from adjacent_channels(x)
        yield from winograd.convolve(target, scheme, x, filter, window.before, epilogue.map(channels_last))
        return
    if _has_few_channels(x, window, groups):
        x, forward = yield from _rows_as_channels(x, window, outputs)
    else:
        x, forward = (yield from adjacent_channels(x)), stencils.forward(window, outputs)
    yield from _direct(target, epilogue, x, filter, groups, [forward], transposed=False)


@_flushing_subnormals
def convolve_transposed(
    target: Target,
    epilogue: BoundFormula,
    g: BufferView,
    filter: BufferView,
    window: Window,
    groups: int,
    shape: Sequence[int],
) -> Iterator[Launch]:
    """The gradient of a convolution by its input, which has `shape`."""
    g = yield from adjacent_channels(g)
    if scheme := _winograd_scheme(epilogue.outputs[0].shape, filter.shape, window, groups):
        for axis, taps in enumerate(window.size, 2):
            filter = filter.narrowed(axis, taps - 1, taps, -1)
        before = [taps - 1 - padding for taps, padding in zip(window.size, window.before)]
        weights = filter.transposed(1, 0, 2, 3)
        yield from winograd.convolve(target, scheme, g, weights, before, epilogue.map(channels_last))
        return
    is_tiling = (
        window.size == tuple(window.stride) and {*pinned(window.dilation)} == {1} and not any(window.before)
    )
    is_tiling &= tuple(shape[2:]) == tuple(map(operator.mul, g.shape[1:-1], window.size))
    if is_tiling and groups == 1 and shape[1] <= SHORT_AXIS:
        yield from _without_overlap(target, epilogue, g, filter)
        return
    yield from _direct(
        target, epilogue, g, filter, groups, list(stencils.backward(window, shape[2:])), transposed=True
    )


def _without_overlap(
    target: Target, epilogue: BoundFormula, x: BufferView, filter: BufferView
) -> Iterator[Launch]:
    """A transposed convolution whose windows tile the result: a matmul with a window as its columns."""
    (batch, *grid, _), (channels, columns, *size) = x.shape, filter.shape
    weights = yield from dense(filter)
    matrix = weights.laid_out(Layout.dense((channels, columns * math.prod(size)), x.dtype.itemsize))
    tiles = temporary((batch, *grid, matrix.shape[1]), x.dtype)
    yield from matrix_product(target, BoundFormula(IDENTITY, (), (tiles,)), x, matrix)
    rank = len(size)
    tiles = tiles.laid_out(Layout.dense((batch, *grid, columns, *size), x.dtype.itemsize))
    tiles = tiles.transposed(0, rank + 1, *(a for axis in range(rank) for a in (axis + 1, axis + rank + 2)))
    for axis in reversed(range(rank)):
        epilogue = epilogue.map(partial(BufferView.split, axis=axis + 2, parts=grid[axis]))
    body = epilogue._replace(inputs=(tiles, *epilogue.inputs))
    yield from map_reduce(tiles.shape, range(len(tiles.shape)), body)


@_flushing_subnormals
def correlate(
    target: Target, out: BufferView, x: BufferView, g: BufferView, window: Window, groups: int
) -> Iterator[Launch]:
    """The gradient of a convolution by its filter."""
    if _has_few_channels(x, window, groups):
        x, rows = yield from _rows_as_channels(x, window, g.shape[2:])
        g, (columns, channels, *size) = (yield from adjacent_channels(g)), out.shape
        found = temporary((columns, size[-1], channels, *size[:-1]), out.dtype)
        yield from filter_gradient(target, grouped(x, 1), grouped(g, 1), rows, found)
        yield from copy(found.transposed(0, *range(2, len(out.shape)), 1), out)
        return
    forward = stencils.forward(window, g.shape[2:])
    scheme = _winograd_scheme(g.shape, out.shape, window, groups)
    x, g = (yield from adjacent_channels(x)), (yield from adjacent_channels(g))
    if scheme:
        yield from winograd.correlate(target, scheme, x, g, window.before, out)
    elif is_depthwise(out.shape, groups):
        yield from depthwise.depthwise_filter_gradient(x, g, forward, taps_first(out))
    else:
        yield from filter_gradient(target, grouped(x, groups), grouped(g, groups), forward, out)
