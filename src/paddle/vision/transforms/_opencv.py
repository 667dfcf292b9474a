"""OpenCV's arithmetic, in ops. Paddle uses that library for arrays, so models were trained on its results.

Tensors have the shape [C, H, W]. It computes 8-bit images in fixed point, and those results are kept exactly.
"""

from __future__ import annotations

import operator
from functools import reduce

from paddle.vision.transforms._colors import channels, from_hsv, scaled_hue
from paddlewheel.ir.dims import Dims, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import clip, maximum
from paddlewheel.ops.math.rounding import floor, rint
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.ops.vision.resampling import (
    as_float64,
    average_axis,
    broadcast_on_axis,
    cell_centres,
    filter_taps,
    interpolate_axis,
)
from paddlewheel.tensor.tensor import Operand, Tensor

_ONE = 2**11
"""The weight 1 in the fixed point of resizing."""


def _as_int32(x: Tensor) -> Tensor:
    return as_type(rint(x) if x.dtype.is_inexact else x, DType.INT32)


def _step(length: Operand, count: Extent) -> Tensor:
    """`length / count`, rounded twice as in OpenCV, which decides ties between two pixels."""
    return 1 / (count / as_float64(length))


def nearest(length: Operand, count: Extent) -> Tensor:
    """For each of `count` new pixels, the index of its source among `length` pixels."""
    return as_type(floor(as_float64(iota(count)) * _step(length, count)), DType.INT64)


def _positions(length: Operand, count: Extent, by_area: bool) -> Tensor:
    step = _step(length, count)
    if not by_area:
        return cell_centres(count, step)
    first = floor(as_float64(iota(count)) * step)
    beyond = maximum(as_float64(iota(count)) + 1 - (first + 1) * (count / as_float64(length)), 0)
    return first + (beyond - floor(beyond))


def interpolate(x: Tensor, window: Dims, size: Dims, filter: str, by_area: bool = False) -> Tensor:
    """A window of `x`, resized to `size`. The caller casts the result back to the dtype of `x`."""
    top, left, height, width = window
    rows, columns = _positions(height, size[0], by_area), _positions(width, size[1], by_area)
    if x.dtype is not DType.UINT8 or filter == "cubic":
        x = interpolate_axis(x, 1, rows, filter, height, top)
        return interpolate_axis(x, 2, columns, filter, width, left)

    def taps(at: Tensor, length: Operand, start: Operand) -> list[tuple[Tensor, Tensor]]:
        found = filter_taps(as_type(at, DType.FLOAT32), filter, DType.FLOAT32)
        return [(clip(index, 0, length - 1) + start, _as_int32(weight * _ONE)) for index, weight in found]

    def across(x: Tensor) -> Tensor:
        at = clip(columns, 0, as_float64(width) - 1) if filter == "linear" else columns
        return reduce(
            operator.add, (_as_int32(take(x, [i], 2)) * weight for i, weight in taps(at, width, left))
        )

    down = [(index, broadcast_on_axis(weight, x, 1)) for index, weight in taps(rows, height, top)]
    if filter == "linear":  # each term is cut to fit 16 bits
        terms = [((across(take(x, [index], 1)) >> 4) * weight) >> 16 for index, weight in down]
        return (reduce(operator.add, terms) + 2) >> 2
    x = across(x)
    return (reduce(operator.add, (take(x, [index], 1) * weight for index, weight in down)) + 2**21) >> 22


def average(x: Tensor, window: Dims, size: Dims) -> Tensor:
    """Area resizing: the mean over each new pixel. If either side grows, both axes are blended linearly."""
    means, steps = x, [as_float64(length) / count for length, count in zip(window[2:], size)]
    for axis, count, step, start, length in zip((1, 2), size, steps, window[:2], window[2:]):
        means = average_axis(means, axis, count, step, "overlap", length, start)
    if not x.dtype.is_inexact:  # only when halving do ties round up
        means = where((steps[0] == 2) & (steps[1] == 2), floor(means + 0.5), means)
    blended = as_type(interpolate(x, window, size, "linear", True), means.dtype)
    return where((steps[0] >= 1) & (steps[1] >= 1), means, blended)


def gray(x: Tensor) -> Tensor:
    """The luma of RGB integers of up to 16 bits."""
    red, green, blue = channels(_as_int32(x))
    return (red * 9798 + green * 19235 + blue * 3735 + 2**14) >> 15


def turn_hue(x: Tensor, turns: Tensor) -> Tensor:
    """Turn the hue of BGR pixels, by way of 8-bit HSV.

    The colour wheel has 256 steps on the way there, and 255 on the way back.
    """
    hue, value, chroma = scaled_hue(flip(_as_int32(x), (0,)))

    def divided(top: Tensor, scale: float, bottom: Tensor) -> Tensor:
        return (top * _as_int32(scale * 2**12 / as_float64(maximum(bottom, 1))) + 2**11) >> 12

    hue = (divided(hue, 256 / 6, chroma) + as_type(turns * 255, DType.INT32)) & 255
    hue, saturation, value = (as_type(y, DType.FLOAT32) for y in (hue, divided(chroma, 255, value), value))
    return flip(from_hsv(hue * (6 / 255), value, value * saturation / 255), (0,))
