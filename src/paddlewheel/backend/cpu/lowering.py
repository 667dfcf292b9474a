"""Which ops have native kernels beyond the fused loops, and the launches that each one takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.interface import Lowering, row_major
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.product_views import channels_last
from paddlewheel.backend.common.scalars import fits_registers
from paddlewheel.backend.cpu import convolutions
from paddlewheel.backend.cpu.kernels import (
    binary_search,
    depthwise,
    fourier,
    propagation,
    scans,
    scatter,
    selection,
    sparse_product,
    stencils,
)
from paddlewheel.backend.cpu.matrix_products import matrix_product
from paddlewheel.backend.cpu.target import Target
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Operation
from paddlewheel.ir.op import Op
from paddlewheel.ops.indexing import take_put
from paddlewheel.ops.indexing.propagation import propagate
from paddlewheel.ops.linalg import matmul
from paddlewheel.ops.math import cumulative
from paddlewheel.ops.nn import convolution, windows
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.search import searching, sorting
from paddlewheel.ops.signal import fft
from paddlewheel.ops.sparse import products


def _pooling(kernel: Callable[..., None]) -> Lowering:
    def launches(target: Target, epilogue: BoundFormula, x: BufferView, window: Window) -> Iterator[Launch]:
        x = yield from convolutions.adjacent_channels(x)
        forward = stencils.forward(window, epilogue.outputs[0].shape[2:])
        yield depthwise.stencil_launch(kernel, [x], forward, -math.inf, epilogue.map(channels_last))

    return Lowering(launches)


def _window_scatter(
    target: Target,
    epilogue: BoundFormula,
    x: BufferView,
    chosen: BufferView,
    window: Window,
    shape: Sequence[int],
) -> Iterator[Launch]:
    sources = [
        (yield from convolutions.adjacent_channels(x)),
        (yield from convolutions.adjacent_channels(chosen)),
    ]
    for each in stencils.backward(window, shape[2:]):
        yield depthwise.stencil_launch(
            depthwise.scatter_kernel, sources, each, 0, epilogue.map(channels_last)
        )


def _is_in_registers(operation: Operation) -> bool:
    return all(fits_registers(value.type.dtype) for value in operation.operands)


def _has_lines(operation: Operation) -> bool:
    """The operand has an axis, and any place in it fits the 32 bits that kernels keep beside a key."""
    shape: Any = operation.operands[0].shape
    return _is_in_registers(operation) and len(shape) > 0 and bool(math.prod(shape) < 2**31)


def _has_one_dtype(operation: Operation) -> bool:
    return _is_in_registers(operation) and len({value.type.dtype for value in operation.operands}) == 1


def _sparse_product(launches: Callable[..., Iterator[Launch]]) -> Lowering:
    return row_major(launches, lambda it: it.args[2].type.dtype in (DType.FLOAT32, DType.FLOAT64), True)


def _arg_extremum(largest: bool) -> Lowering:
    return row_major(partial(selection.arg_extremum, largest), _has_lines)


# Each function takes the target first.
LOWERINGS: dict[Op[..., Any], Lowering] = {
    matmul.matrix_product: Lowering(matrix_product, is_channels_last=False),
    convolution.convolve: Lowering(convolutions.convolve),
    convolution.convolve_transposed: Lowering(convolutions.convolve_transposed),
    convolution.correlate: Lowering(convolutions.correlate, has_epilogue=False, is_channels_last=False),
    windows.window_max: _pooling(depthwise.max_kernel),
    windows.window_argmax: _pooling(depthwise.argmax_kernel),
    windows.window_scatter: Lowering(_window_scatter),
    **dict.fromkeys((fft.fft_c2c, fft.fft_r2c, fft.fft_c2r), row_major(fourier.transform, fourier.supports)),
    take_put.put: row_major(scatter.put, _is_in_registers, can_fail=True),
    products.coo_product: _sparse_product(sparse_product.coo_product),
    products.csr_product: _sparse_product(sparse_product.csr_product),
    propagate: row_major(propagation.propagate, _is_in_registers, can_fail=True),
    cumulative.cumsum: row_major(scans.cumsum, _has_lines),
    cumulative.running_extremum: row_major(partial(scans.running_best, False), _has_lines),
    cumulative.running_leader: row_major(partial(scans.running_best, True), _has_lines),
    searching.argmax: _arg_extremum(largest=True),
    searching.argmin: _arg_extremum(largest=False),
    searching.searchsorted: row_major(binary_search.searchsorted, _has_one_dtype),
    sorting.ranking: row_major(
        selection.ranking, lambda it: _has_lines(it) and it.args[1] <= selection.MOST_LEADERS
    ),
}
