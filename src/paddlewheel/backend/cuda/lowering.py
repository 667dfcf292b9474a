"""Which ops have kernels beyond the fused loops, generated or from a library, and the launches of each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.interface import Lowering, row_major
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.product_views import (
    channels_last,
    channels_last_order,
    is_depthwise,
    taps_first,
)
from paddlewheel.backend.common.scalars import fits_registers
from paddlewheel.backend.cuda import products
from paddlewheel.backend.cuda.kernels import bins, scans, scatter, suppression
from paddlewheel.backend.cuda.kernels.grid import has_one_float_dtype, is_computable
from paddlewheel.backend.cuda.kernels.map_reduce import dense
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

_CONVOLUTIONS = (convolution.convolve, convolution.convolve_transposed, convolution.correlate)
_POOLINGS = (windows.window_max, windows.window_argmax, windows.window_scatter, windows.window_gather)


def takes_narrow(operation: Operation) -> bool:
    """Whether its kernel reads float16 or bfloat16 as such, for the dtype that its result has."""
    op, result = operation.op, operation.results[0]
    if op not in _CONVOLUTIONS:
        return op is matmul.matrix_product or op in _POOLINGS
    is_filter_gradient = op is convolution.correlate
    if is_depthwise((result if is_filter_gradient else operation.operands[1]).shape, operation.args[3]):
        return not (is_filter_gradient and result.type.dtype.is_narrow)  # a reduction cannot round
    return result.type.dtype.is_narrow  # cuDNN would compile a kernel for anything else


def _is_movable(operation: Operation) -> bool:
    return fits_registers(operation.operands[0].type.dtype)


def _batch_first(order: Sequence[int]) -> Sequence[int]:
    """cuBLAS wants a stack with one stride, of matrices in either order."""
    rank = len(order)
    return (*range(rank - 2), *(axis for axis in order if axis >= rank - 2))


def _channels_last(order: Sequence[int]) -> Sequence[int]:
    return channels_last_order(len(order))


def _convolution(by_library: Callable[..., Iterator[Launch]], is_transposed: bool) -> Lowering:
    def launches(
        epilogue: BoundFormula, x: BufferView, filter: BufferView, window: Window, groups: int, *_: object
    ) -> Iterator[Launch]:
        if is_depthwise(filter.shape, groups):
            taps, weights = (
                Taps.of(window, x.shape[2:], is_transposed),
                (yield from dense(taps_first(filter))),
            )
            yield from window_launches(weighted_sum, epilogue, taps, channels_last(x), weights)
        else:
            yield from by_library(epilogue, x, filter, window, groups)

    return Lowering(launches, operand_order=_channels_last)


def _correlate(
    epilogue: BoundFormula, x: BufferView, g: BufferView, window: Window, groups: int
) -> Iterator[Launch]:
    shape = epilogue.outputs[0].shape
    if not is_depthwise(shape, groups):
        return products.correlate(epilogue, x, g, window, groups)
    operands = channels_last(x), channels_last(g), Taps.of(window, x.shape[2:])
    return products.with_epilogue(
        epilogue,
        channels_last_order(len(shape)),
        lambda out: depthwise_filter_gradient(*operands, taps_first(out)),
    )


def _pooling(function: Callable[..., Any], is_backward: bool = False) -> Lowering:
    def launches(epilogue: BoundFormula, *args: Any) -> Iterator[Launch]:
        tensors, (window,) = find(BufferView, args), find(Window, args)
        taps = Taps.of(window, tensors[0].shape[2:], is_backward)
        return window_launches(function, epilogue, taps, *map(channels_last, tensors))

    return Lowering(launches)


LOWERINGS: dict[Op[..., Any], Lowering] = {
    matmul.matrix_product: Lowering(
        products.matrix_product, is_channels_last=False, operand_order=_batch_first
    ),
    convolution.convolve: _convolution(products.convolve, is_transposed=False),
    convolution.convolve_transposed: _convolution(products.convolve_transposed, is_transposed=True),
    convolution.correlate: Lowering(_correlate, operand_order=_channels_last),
    windows.window_max: _pooling(maximum),
    windows.window_argmax: _pooling(first_maximum),
    windows.window_scatter: _pooling(scatter_to_chosen, is_backward=True),
    windows.window_gather: _pooling(gather_chosen),
    take_put.put: Lowering(
        scatter.put, has_epilogue=False, is_channels_last=False, can_fail=True, supports=_is_movable
    ),
    cumulative.running_logsumexp: row_major(scans.running_logsumexp, is_computable),
    cumulative.running_extremum: row_major(scans.running_extremum, is_computable),
    cumulative.running_leader: row_major(scans.running_leader, is_computable),
    surviving_scores: row_major(suppression.surviving_scores, is_computable),
    decayed_scores: row_major(suppression.decayed_scores, is_computable),
    box_owners: row_major(bins.box_owners, is_computable, can_fail=True),
    roi_pooling.bin_weights: row_major(bins.bin_weights, has_one_float_dtype),
    roi_pooling.bin_maxima: row_major(bins.bin_maxima, is_computable, can_fail=True),
    roi_pooling.sum_bins: row_major(bins.sum_bins, has_one_float_dtype, can_fail=True),
    roi_pooling.spread_bins: row_major(bins.spread_bins, has_one_float_dtype, can_fail=True),
}
