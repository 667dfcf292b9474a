"""Windows that treat each channel alone: depthwise convolution and max pooling, with their gradients.

Each is a producer for a fused loop over `[batch, *spatial, channel]`: a thread has one output, and loops over
its taps. The filter's gradient is instead a reduction of one product per thread and term, over the pixels.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import BOOL
from paddlewheel.backend.common.formula import IDENTITY, BoundFormula, Reduction
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.product_views import channels_last
from paddlewheel.backend.cuda.builder import Element, Kernel
from paddlewheel.backend.cuda.kernels.map_reduce import Producer, map_reduce
from paddlewheel.backend.cuda.kernels.operand import Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.math.arithmetic import add
from paddlewheel.ops.nn.windows import Window

_MAX_CONSTEXPR = 11  # a larger window is likely to follow the size of the image


class Taps(NamedTuple):
    """A window as a kernel's argument."""

    size: tuple[Any, ...]
    stride: tuple[Any, ...]
    dilation: tuple[Any, ...]
    before: tuple[Any, ...]
    extents: tuple[Any, ...]
    """The spatial size of the tensor that is read, beyond which lies padding."""
    is_backward: bool
    """For a gradient: it leads from an input to the windows that cover it."""

    @classmethod
    def of(cls, window: Window, extents: Sequence[int], is_backward: bool = False) -> Taps:
        size, stride, dilation = (
            tuple(Constexpr(x) if x <= _MAX_CONSTEXPR else x for x in field) for field in window[:3]
        )
        return cls(size, stride, dilation, tuple(window.before), tuple(extents), is_backward)

    def locate(
        self, kernel: Kernel, pixel: Sequence[Element], tap: Sequence[Element]
    ) -> tuple[Element, list[Element]]:
        """Whether a pixel's tap reads anything but padding, and where."""
        is_inside, source = kernel.constant(True, BOOL), []
        for index, shift, stride, dilation, before, extent in zip(pixel, tap, *self[1:5]):
            if self.is_backward:
                reach = index + before - shift * dilation
                is_inside &= reach % stride == 0
                source.append(reach // stride)
            else:
                source.append(index * stride + shift * dilation - before)
            is_inside &= (source[-1] >= 0) & (source[-1] < extent)
        return is_inside, source

    def loop(
        self, kernel: Kernel, coordinates: Sequence[Element]
    ) -> Iterator[tuple[list[Element], list[Element]]]:
        """A loop over the taps that are not padding, each with the coordinates that it reads."""
        batch, *pixel, channel = coordinates
        for tap in kernel.nest([(0, size) for size in self.size]):
            is_inside, source = self.locate(kernel, pixel, tap)
            with kernel.when(is_inside):
                yield tap, [batch, *source, channel]

    def number(self, kernel: Kernel, tap: Sequence[Element]) -> Element:
        """A tap's row-major number in the window, as int32."""
        number = tap[0]
        for position, size in zip(tap[1:], self.size[1:]):
            number = number * size + position
        return Scalars(kernel).cast(number, DType.INT32)


def weighted_sum(kernel: Kernel, at: Sequence[Element], taps: Taps, x: Operand, weights: Operand) -> Element:
    """`weights` is `[*window, channel]`."""
    total = kernel.variable(0, x.dtype)
    for tap, source in taps.loop(kernel, at):
        kernel.update(
            total,
            Scalars(kernel).math("fma", x.load(kernel, source), weights.load(kernel, [*tap, at[-1]]), total),
        )
    return total


def maximum(kernel: Kernel, at: Sequence[Element], taps: Taps, x: Operand) -> Element:
    best = kernel.variable(-math.inf, x.dtype)
    for _, source in taps.loop(kernel, at):
        kernel.update(best, Scalars(kernel).maximum(x.load(kernel, source), best))
    return best


def first_maximum(kernel: Kernel, at: Sequence[Element], taps: Taps, x: Operand) -> Element:
    """The number of the first tap that reads the maximum. A NaN counts as the largest."""
    best, chosen = kernel.variable(-math.inf, x.dtype), kernel.variable(-1, DType.INT32)
    for tap, source in taps.loop(kernel, at):
        value = x.load(kernel, source)
        with kernel.when((~(value <= best) & (best == best)) | (chosen < 0)):
            kernel.update(best, value)
            kernel.update(chosen, taps.number(kernel, tap))
    return chosen


def scatter_to_chosen(
    kernel: Kernel, at: Sequence[Element], taps: Taps, x: Operand, chosen: Operand
) -> Element:
    """The gradient of max pooling: the sum over the windows that chose this pixel."""
    total = kernel.variable(0, x.dtype)
    for tap, source in taps.loop(kernel, at):
        with kernel.when(chosen.load(kernel, source) == taps.number(kernel, tap)):
            kernel.update(total, total + x.load(kernel, source))
    return total


def gather_chosen(kernel: Kernel, at: Sequence[Element], taps: Taps, x: Operand, chosen: Operand) -> Element:
    """The element that the window's chosen tap reads."""
    value, choice = kernel.variable(0, x.dtype), chosen.load(kernel, at)
    for tap, source in taps.loop(kernel, at):
        with kernel.when(choice == taps.number(kernel, tap)):
            kernel.update(value, x.load(kernel, source))
    return value


def window_launches(
    function: Callable[..., Element], epilogue: BoundFormula, taps: Taps, *tensors: BufferView
) -> Iterator[Launch]:
    """The epilogue is `[batch, channel, *spatial]`."""
    epilogue = epilogue.map(channels_last)
    shape, producer = epilogue.outputs[0].shape, Producer(function, (taps, *map(Operand.of, tensors)))
    return map_reduce(shape, range(len(shape)), epilogue, producer=producer)


def _filter_term(kernel: Kernel, at: Sequence[Element], taps: Taps, x: Operand, g: Operand) -> Element:
    tap, (batch, *pixel, channel) = at[: len(taps.size)], at[len(taps.size) :]
    term, (is_inside, source) = kernel.variable(0, x.dtype), taps.locate(kernel, pixel, tap)
    with kernel.when(is_inside):
        kernel.update(
            term, x.load(kernel, [batch, *source, channel]) * g.load(kernel, [batch, *pixel, channel])
        )
    return term


def depthwise_filter_gradient(x: BufferView, g: BufferView, taps: Taps, out: BufferView) -> Iterator[Launch]:
    """`x` and `g` are `[batch, *spatial, channel]`; `out` is `[*window, channel]`."""
    rank, pixel_axes = len(taps.size), len(g.shape) - 1
    shape = (*out.shape[:-1], *g.shape)
    strides = (*out.strides[:-1], *(0,) * pixel_axes, out.strides[-1])
    total = Reduction(add, out.laid_out(out.layout._replace(shape=shape, strides=strides)))
    producer = Producer(_filter_term, (taps, Operand.of(x), Operand.of(g)))
    return map_reduce(
        shape,
        range(len(shape)),
        BoundFormula(IDENTITY, (), ()),
        range(rank, rank + pixel_axes),
        [total],
        producer,
    )
