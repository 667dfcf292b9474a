"""Which ops have generated kernels beyond the fused loops, and the launches that each one takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import is_float
from paddlewheel.backend.common.formula import IDENTITY, BoundFormula
from paddlewheel.backend.common.interface import Lowering
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.product_views import (
    channels_last,
    grouped,
    grouped_filter,
    is_depthwise,
    taps_first,
)
from paddlewheel.backend.common.scalars import fits_registers
from paddlewheel.backend.cuda.kernels import bins, scans, scatter, suppression
from paddlewheel.backend.cuda.kernels.grid import has_one_float_dtype, row_major
from paddlewheel.backend.cuda.kernels.map_reduce import dense
from paddlewheel.backend.cuda.kernels.product import Factor, ProductShape, matrix_product, multiply
from paddlewheel.backend.cuda.kernels.windows import (
    Taps,
    depthwise_filter_gradient,
    first_maximum,
    gather_chosen,
    maximum,
    scatter_to_chosen,
    weighted_sum,
    window_launches,
)
from paddlewheel.ir.graph import Operation, find
from paddlewheel.ir.op import Op
from paddlewheel.ops.indexing import take_put
from paddlewheel.ops.linalg import matmul
from paddlewheel.ops.math import cumulative
from paddlewheel.ops.nn import convolution, windows
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.vision import roi_pooling
from paddlewheel.ops.vision.boxes import box_owners
from paddlewheel.ops.vision.suppression import decayed_scores, surviving_scores

_WORTH_CUBLAS = 1 << 26  # multiply-adds; a smaller product gains more from an epilogue and an unbroken graph


def _is_movable(operation: Operation) -> bool:
    return fits_registers(operation.operands[0].type.dtype)


def _is_not_for_cublas(product: Operation) -> bool:
    x = product.operands[0]
    is_large = math.prod(product.results[0].shape) * x.shape[-1] >= _WORTH_CUBLAS
    return _is_movable(product) and not (is_float(x.type.dtype) and is_large)


def _convolution(is_transposed: bool) -> Lowering:
    def launches(
        epilogue: BoundFormula, x: BufferView, filter: BufferView, window: Window, groups: int, *_: object
    ) -> Iterator[Launch]:
        taps, x = Taps.of(window, x.shape[2:], is_transposed), channels_last(x)
        if is_depthwise(filter.shape, groups):
            weights = yield from dense(taps_first(filter))
            yield from window_launches(weighted_sum, epilogue, taps, x, weights)
            return
        weights = yield from dense(grouped_filter(filter, groups, is_transposed))
        epilogue = epilogue.map(lambda tensor: grouped(channels_last(tensor), groups))
        shape = ProductShape(
            (groups,), epilogue.outputs[0].shape[1:-1], weights.shape[1:2], (*taps.size, weights.shape[-1])
        )
        yield from multiply(shape, Factor.of(grouped(x, groups), taps), Factor.of(weights), epilogue)

    return Lowering(launches)


def _correlate(
    out: BufferView, x: BufferView, g: BufferView, window: Window, groups: int
) -> Iterator[Launch]:
    taps, x, g = Taps.of(window, x.shape[2:]), channels_last(x), channels_last(g)
    if is_depthwise(out.shape, groups):
        return depthwise_filter_gradient(x, g, taps, taps_first(out))
    rank, x, g = len(out.shape), grouped(x, groups), grouped(g, groups)
    shape = ProductShape((groups,), (*taps.size, x.shape[-1]), g.shape[-1:], g.shape[1:-1])
    result = out.split(0, groups).transposed(0, *range(3, rank + 1), 2, 1)
    right = Factor.of(g.transposed(0, rank, *range(1, rank)))
    return multiply(shape, Factor.of(x, taps, sums_pixels=True), right, BoundFormula(IDENTITY, (), (result,)))


def _pooling(function: Callable[..., Any], is_backward: bool = False) -> Lowering:
    def launches(epilogue: BoundFormula, *args: Any) -> Iterator[Launch]:
        tensors, (window,) = find(BufferView, args), find(Window, args)
        taps = Taps.of(window, tensors[0].shape[2:], is_backward)
        return window_launches(function, epilogue, taps, *map(channels_last, tensors))

    return Lowering(launches)


LOWERINGS: dict[Op[..., Any], Lowering] = {
    matmul.matrix_product: Lowering(matrix_product, is_channels_last=False, supports=_is_not_for_cublas),
    convolution.convolve: _convolution(is_transposed=False),
    convolution.convolve_transposed: _convolution(is_transposed=True),
    convolution.correlate: Lowering(_correlate, has_epilogue=False, is_channels_last=False),
    windows.window_max: _pooling(maximum),
    windows.window_argmax: _pooling(first_maximum),
    windows.window_scatter: _pooling(scatter_to_chosen, is_backward=True),
    windows.window_gather: _pooling(gather_chosen),
    take_put.put: Lowering(
        scatter.put, has_epilogue=False, is_channels_last=False, can_fail=True, supports=_is_movable
    ),
    cumulative.running_logsumexp: row_major(scans.running_logsumexp),
    cumulative.running_extremum: row_major(scans.running_extremum),
    cumulative.running_leader: row_major(scans.running_leader),
    surviving_scores: row_major(suppression.surviving_scores),
    decayed_scores: row_major(suppression.decayed_scores),
    box_owners: row_major(bins.box_owners, can_fail=True),
    roi_pooling.bin_weights: row_major(bins.bin_weights, has_one_float_dtype),
    roi_pooling.bin_maxima: row_major(bins.bin_maxima, can_fail=True),
    roi_pooling.sum_bins: row_major(bins.sum_bins, has_one_float_dtype, can_fail=True),
    roi_pooling.spread_bins: row_major(bins.spread_bins, has_one_float_dtype, can_fail=True),
}
