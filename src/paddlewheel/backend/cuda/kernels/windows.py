"""Windows that treat each channel alone: depthwise convolution and max pooling, with their gradients.

Each is a producer for a fused loop over `[batch, *spatial, channel]`: a thread has a pack of channels, and
loops over their taps. The filter's gradient is instead a reduction of products, over the pixels.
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
from paddlewheel.backend.cuda.kernels.operand import Lanes, Operand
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


def _variables(lanes: Lanes, initial: float, dtype: DType) -> list[Element]:
    return [lanes.kernel.variable(initial, dtype.wide) for _ in range(lanes.width)]


def _load(lanes: Lanes, at: Sequence[Element], x: Operand) -> list[Element]:
    """Each lane's element, with narrow floats widened."""
    return [Scalars(lanes.kernel).cast(value, x.dtype.wide) for (value,) in lanes.load([x], at)]


def weighted_sum(
    lanes: Lanes, at: Sequence[Element], taps: Taps, x: Operand, weights: Operand
) -> list[Element]:
    """`weights` is `[*window, channel]`."""
    kernel, totals = lanes.kernel, _variables(lanes, 0, x.dtype)
    for tap, source in taps.loop(kernel, at):
        for total, *factors in zip(totals, _load(lanes, source, x), _load(lanes, [*tap, at[-1]], weights)):
            kernel.update(total, Scalars(kernel).math("fma", *factors, total))
    return totals


def maximum(lanes: Lanes, at: Sequence[Element], taps: Taps, x: Operand) -> list[Element]:
    kernel, maxima = lanes.kernel, _variables(lanes, -math.inf, x.dtype)
    for _, source in taps.loop(kernel, at):
        for best, value in zip(maxima, _load(lanes, source, x)):
            kernel.update(best, Scalars(kernel).maximum(value, best))
    return maxima


def first_maximum(lanes: Lanes, at: Sequence[Element], taps: Taps, x: Operand) -> list[Element]:
    """The number of the first tap that reads the maximum. A NaN counts as the largest."""
    kernel = lanes.kernel
    maxima, choices = _variables(lanes, -math.inf, x.dtype), _variables(lanes, -1, DType.INT32)
    for tap, source in taps.loop(kernel, at):
        number = taps.number(kernel, tap)
        for best, chosen, value in zip(maxima, choices, _load(lanes, source, x)):
            with kernel.when((~(value <= best) & (best == best)) | (chosen < 0)):
                kernel.update(best, value)
                kernel.update(chosen, number)
    return choices


def scatter_to_chosen(
    lanes: Lanes, at: Sequence[Element], taps: Taps, x: Operand, chosen: Operand
) -> list[Element]:
    """The gradient of max pooling: the sum over the windows that chose this pixel."""
    kernel, totals = lanes.kernel, _variables(lanes, 0, x.dtype)
    for tap, source in taps.loop(kernel, at):
        number = taps.number(kernel, tap)
        for total, (value, choice) in zip(totals, lanes.load([x, chosen], source)):
            added = total + Scalars(kernel).cast(value, total.dtype)
            kernel.update(total, kernel.where(choice == number, added, total))
    return totals


def gather_chosen(
    lanes: Lanes, at: Sequence[Element], taps: Taps, x: Operand, chosen: Operand
) -> list[Element]:
    """The element that the window's chosen tap reads."""
    kernel, values, choices = lanes.kernel, _variables(lanes, 0, x.dtype), _load(lanes, at, chosen)
    for tap, source in taps.loop(kernel, at):
        number = taps.number(kernel, tap)
        for value, choice, read in zip(values, choices, _load(lanes, source, x)):
            kernel.update(value, kernel.where(choice == number, read, value))
    return values


def window_launches(
    function: Callable[..., list[Element]], epilogue: BoundFormula, taps: Taps, *tensors: BufferView
) -> Iterator[Launch]:
    """The epilogue is `[batch, channel, *spatial]`."""
    epilogue = epilogue.map(channels_last)
    shape = epilogue.outputs[0].shape
    return map_reduce(shape, range(len(shape)), epilogue, producer=Producer(function, taps, tensors))


def _filter_term(lanes: Lanes, at: Sequence[Element], taps: Taps, x: Operand, g: Operand) -> list[Element]:
    kernel, tap, (batch, *pixel, channel) = lanes.kernel, at[: len(taps.size)], at[len(taps.size) :]
    terms, (is_inside, source) = _variables(lanes, 0, x.dtype), taps.locate(kernel, pixel, tap)
    with kernel.when(is_inside):
        factors = _load(lanes, [batch, *source, channel], x), _load(lanes, [batch, *pixel, channel], g)
        for term, first, second in zip(terms, *factors):
            kernel.update(term, first * second)
    return terms


def depthwise_filter_gradient(x: BufferView, g: BufferView, taps: Taps, out: BufferView) -> Iterator[Launch]:
    """`x` and `g` are `[batch, *spatial, channel]`; `out` is `[*window, channel]`."""
    rank, pixel_axes = len(taps.size), len(g.shape) - 1
    shape = (*out.shape[:-1], *g.shape)
    strides = (*out.strides[:-1], *(0,) * pixel_axes, out.strides[-1])
    total = Reduction(add, out.laid_out(out.layout._replace(shape=shape, strides=strides)))
    producer = Producer(_filter_term, taps, (x, g))
    return map_reduce(
        shape,
        range(len(shape)),
        BoundFormula(IDENTITY, (), ()),
        range(rank, rank + pixel_axes),
        [total],
        producer,
    )
