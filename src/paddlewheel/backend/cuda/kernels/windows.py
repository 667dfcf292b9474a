"""Windows that treat each channel alone: depthwise convolution and max pooling, with their gradients.

Each is a producer for a fused loop over `[batch, *spatial, channel]`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import BOOL
from paddlewheel.backend.common.formula import IDENTITY, Body, Reduction
from paddlewheel.backend.common.launch import Fixed, Launch
from paddlewheel.backend.common.product_views import channels_last
from paddlewheel.backend.cuda.builder import Element, Source
from paddlewheel.backend.cuda.kernels.map_reduce import Producer, map_reduce
from paddlewheel.backend.cuda.kernels.operand import Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.math.arithmetic import add
from paddlewheel.ops.nn.windows import Window

_LARGEST_FIXED = 11  # a larger window is likely to follow the size of the image


class Taps(NamedTuple):
    """A window as a kernel's argument."""

    size: tuple[Any, ...]
    stride: tuple[Any, ...]
    dilation: tuple[Any, ...]
    before: tuple[Any, ...]
    extents: tuple[Any, ...]
    """Of the tensor that is read."""
    is_backward: bool
    """It leads from an input to the windows that cover it."""

    @classmethod
    def of(cls, window: Window, extents: Sequence[int], is_backward: bool = False) -> Taps:
        size, stride, dilation = (
            tuple(Fixed(x) if x <= _LARGEST_FIXED else x for x in field) for field in window[:3]
        )
        return cls(size, stride, dilation, tuple(window.before), tuple(extents), is_backward)

    def locate(
        self, source: Source, pixel: Sequence[Element], tap: Sequence[Element]
    ) -> tuple[Element, list[Element]]:
        """Whether a pixel's tap reads anything but padding, and where."""
        is_inside, place = source.constant(True, BOOL), []
        for index, shift, stride, dilation, before, extent in zip(pixel, tap, *self[1:5]):
            if self.is_backward:
                reach = index + before - shift * dilation
                is_inside &= reach % stride == 0
                place.append(reach // stride)
            else:
                place.append(index * stride + shift * dilation - before)
            is_inside &= (place[-1] >= 0) & (place[-1] < extent)
        return is_inside, place

    def walk(
        self, source: Source, coordinates: Sequence[Element]
    ) -> Iterator[tuple[list[Element], list[Element]]]:
        """A loop over the taps that are not padding, each with the coordinates that it reads."""
        batch, *pixel, channel = coordinates
        for tap in source.nest([(0, size) for size in self.size]):
            is_inside, place = self.locate(source, pixel, tap)
            with source.when(is_inside):
                yield tap, [batch, *place, channel]

    def number(self, source: Source, tap: Sequence[Element]) -> Element:
        number = tap[0]
        for position, size in zip(tap[1:], self.size[1:]):
            number = number * size + position
        return Scalars(source).cast(number, DType.INT32)


def weighted_sum(source: Source, at: Sequence[Element], taps: Taps, x: Operand, weights: Operand) -> Element:
    """`weights` is `[*window, channel]`."""
    total = source.variable(0, x.dtype)
    for tap, place in taps.walk(source, at):
        source.update(
            total,
            Scalars(source).math("fma", x.load(source, place), weights.load(source, [*tap, at[-1]]), total),
        )
    return total


def maximum(source: Source, at: Sequence[Element], taps: Taps, x: Operand) -> Element:
    best = source.variable(-math.inf, x.dtype)
    for _, place in taps.walk(source, at):
        source.update(best, Scalars(source).maximum(x.load(source, place), best))
    return best


def first_maximum(source: Source, at: Sequence[Element], taps: Taps, x: Operand) -> Element:
    best, chosen = source.variable(-math.inf, x.dtype), source.variable(-1, DType.INT32)
    for tap, place in taps.walk(source, at):
        value = x.load(source, place)
        with source.when((~(value <= best) & (best == best)) | (chosen < 0)):
            source.update(best, value)
            source.update(chosen, taps.number(source, tap))
    return chosen


def collected(source: Source, at: Sequence[Element], taps: Taps, x: Operand, chosen: Operand) -> Element:
    """From the windows that chose this pixel."""
    total = source.variable(0, x.dtype)
    for tap, place in taps.walk(source, at):
        with source.when(chosen.load(source, place) == taps.number(source, tap)):
            source.update(total, total + x.load(source, place))
    return total


def picked(source: Source, at: Sequence[Element], taps: Taps, x: Operand, chosen: Operand) -> Element:
    value, choice = source.variable(0, x.dtype), chosen.load(source, at)
    for tap, place in taps.walk(source, at):
        with source.when(choice == taps.number(source, tap)):
            source.update(value, x.load(source, place))
    return value


def slide(
    function: Callable[..., Element], epilogue: Body, taps: Taps, *tensors: BufferView
) -> Iterator[Launch]:
    """The epilogue is `[batch, channel, *spatial]`."""
    epilogue = epilogue.map(channels_last)
    shape, producer = epilogue.outputs[0].shape, Producer(function, (taps, *map(Operand.of, tensors)))
    return map_reduce(shape, range(len(shape)), epilogue, producer=producer)


def _filter_term(source: Source, at: Sequence[Element], taps: Taps, x: Operand, g: Operand) -> Element:
    tap, (batch, *pixel, channel) = at[: len(taps.size)], at[len(taps.size) :]
    term, (is_inside, place) = source.variable(0, x.dtype), taps.locate(source, pixel, tap)
    with source.when(is_inside):
        source.update(
            term, x.load(source, [batch, *place, channel]) * g.load(source, [batch, *pixel, channel])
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
        shape, range(len(shape)), Body(IDENTITY, (), ()), range(rank, rank + pixel_axes), [total], producer
    )
