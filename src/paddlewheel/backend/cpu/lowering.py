"""Which ops have native kernels beyond the fused loops, and the launches that each one takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.interface import Lowering
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.product_views import channels_last
from paddlewheel.backend.cpu import convolutions
from paddlewheel.backend.cpu.kernels import depthwise, fourier, scatter, stencils
from paddlewheel.backend.cpu.kernels.product import matrix_product
from paddlewheel.backend.cpu.target import Target
from paddlewheel.ir.op import Op
from paddlewheel.ops.indexing import take_put
from paddlewheel.ops.linalg import matmul
from paddlewheel.ops.nn import convolution, windows
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.signal import fft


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


# Each function takes the target first.
LOWERINGS: dict[Op[..., Any], Lowering] = {
    matmul.matrix_product: Lowering(matrix_product, is_channels_last=False),
    convolution.convolve: Lowering(convolutions.convolve),
    convolution.convolve_transposed: Lowering(convolutions.convolve_transposed),
    convolution.correlate: Lowering(convolutions.correlate, has_epilogue=False, is_channels_last=False),
    windows.window_max: _pooling(depthwise.max_kernel),
    windows.window_argmax: _pooling(depthwise.argmax_kernel),
    windows.window_scatter: Lowering(_window_scatter),
    **dict.fromkeys(
        (fft.fft_c2c, fft.fft_r2c, fft.fft_c2r),
        Lowering(fourier.transform, has_epilogue=False, is_channels_last=False, supports=fourier.supports),
    ),
    take_put.put: Lowering(scatter.put, has_epilogue=False, is_channels_last=False, can_fail=True),
}
