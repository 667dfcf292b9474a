"""Pictures that are transformed by ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, ClassVar, Self

import numpy as np

from paddle.vision.transforms import _colors, _maps
from paddle.vision.transforms._picture import Fill, Picture, Point, Window, perform
from paddlewheel.ir.dims import Dims, Extent, are_known, differ, larger
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import clip, minimum, subtract
from paddlewheel.ops.math.reduction import mean
from paddlewheel.ops.math.rounding import floor
from paddlewheel.ops.random.generation import gaussian, uniform
from paddlewheel.ops.rules import require_choice, with_size
from paddlewheel.ops.shape import padding
from paddlewheel.ops.shape.concat_split import concat, unbind
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.ops.shape.views import broadcast_to, narrow
from paddlewheel.ops.vision.image_transforms import image_transform
from paddlewheel.ops.vision.resampling import (
    as_float64,
    average_axis,
    cell_centres,
    interpolate_axis,
    sample_at,
    saturate_cast,
    working_dtype,
)
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Operand, Tensor, from_array, item_of

FILTERS = {"nearest": "nearest", "bilinear": "linear", "bicubic": "cubic", "lanczos": "lanczos"}


def _mirrored(at: Tensor, period: Extent, turn: Extent) -> Tensor:
    return minimum(at % period, subtract(turn, at % period))


_SOURCES: dict[str, Callable[[Tensor, Extent], Tensor]] = {
    "edge": lambda at, size: clip(at, 0, size - 1),
    "reflect": lambda at, size: _mirrored(at, larger(2 * size - 2, 1), 2 * size - 2),
    "symmetric": lambda at, size: _mirrored(at, 2 * size, 2 * size - 1),
}
"""For each padding mode, the source index for a position `at` that may lie outside an axis of `size`."""


class Planes(Picture):
    """A tensor of shape [..., C, H, W]."""

    warp_filters: ClassVar[dict[str, str]] = FILTERS
    luma: ClassVar[tuple[float, float, float]] = (0.2989, 0.587, 0.114)
    float_white: ClassVar[float] = 1

    def __init__(self, pixels: Tensor) -> None:
        self.pixels, self.size = pixels, pixels.dims[-2:]

    def _with(self, pixels: Tensor) -> Self:
        return type(self)(saturate_cast(pixels, self.pixels.dtype))

    @property
    def _floats(self) -> Tensor:
        return as_type(self.pixels, working_dtype(self.pixels.dtype))

    @property
    def _white(self) -> float:
        dtype = self.pixels.dtype
        return self.float_white if dtype.is_inexact else 65535 if dtype.itemsize == 2 else 255

    def _border(self, fill: Fill) -> Tensor:
        if len(fill) != 1 and differ(len(fill), self.pixels.dims[-3]):
            raise InvalidArgument(f"got {len(fill)} values for an image of {self.pixels.dims[-3]} channels")
        return saturate_cast(from_array(np.array(fill, float).reshape(-1, 1, 1)), self.pixels.dtype)

    def when(self, condition: Tensor, change: Callable[..., Self], *args: Any) -> Self:
        """`change(*args)`, which keeps the size, if `condition` holds; otherwise this picture."""
        return self._with(where(condition, change(*args).pixels, self.pixels))

    def resize_window(self, window: Window, size: Dims, interpolation: str) -> Self:
        require_choice(interpolation, (*FILTERS, "area"), "interpolation")
        if interpolation != "nearest":
            return self._with(self._blended(window, size, interpolation))
        x = self.pixels
        for axis, start, length, count in zip((x.ndim - 2, x.ndim - 1), window[:2], window[2:], size):
            x = take(x, [minimum(self._nearest(length, count), length - 1) + start], axis)
        return self._with(x)

    def _nearest(self, length: Operand, count: Extent) -> Tensor:
        """The source index of each new pixel.

        As in `interpolate` it is computed in float32, which decides ties between two pixels.
        """
        step = as_type(as_float64(length) / count, DType.FLOAT32)
        return as_type(as_type(iota(count), DType.FLOAT32) * step, DType.INT64)

    def _blended(self, window: Window, size: Dims, interpolation: str) -> Tensor:
        x = self.pixels
        for axis, start, length, count in zip((x.ndim - 2, x.ndim - 1), window[:2], window[2:], size):
            step = as_float64(length) / count
            if interpolation == "area":
                x = average_axis(x, axis, count, step, "touch", length, start)
            else:
                at = cell_centres(
                    count, as_float64(0) if count == 1 else step
                )  # Paddle takes the first pixel then
                x = interpolate_axis(x, axis, at, FILTERS[interpolation], length, start)
        return self._truncated(x)

    def _truncated(self, x: Tensor) -> Tensor:
        """`x` rounded down for an integer image, with a tolerance so that float error loses no level."""
        return x if self.pixels.dtype.is_inexact else floor(x + 1e-4)

    def pad(self, margins: Dims, fill: Fill, mode: str) -> Self:
        x, (left, top, right, bottom) = self.pixels, margins
        if mode == "constant":
            padded = self._with(padding.pad(x, (0, 0) * (x.ndim - 2) + (top, bottom, left, right), 0))
            if not any(fill):
                return padded
            return self._with(where(padded._mask((top, left, *self.size)), padded.pixels, self._border(fill)))
        for axis, before, after in ((x.ndim - 2, top, bottom), (x.ndim - 1, left, right)):
            size = x.dims[axis]
            x = take(x, [_SOURCES[mode](iota(before + size + after) - before, size)], axis)
        return self._with(x)

    def flip(self, axis: int) -> Self:
        return self._with(flip(self.pixels, (axis,)))

    def warp(self, coefficients: Tensor, interpolation: str, fill: Fill, size: Dims = ()) -> Self:
        require_choice(interpolation, self.warp_filters, "interpolation")
        y, x = (as_float64(positions(size or self.size, axis)) + 0.5 for axis in (0, 1))
        a, b, c, d, e, f, *tilt = unbind(coefficients, 0)
        at = [d * x + e * y + f, a * x + b * y + c]
        if tilt:
            at = [position / (tilt[0] * x + tilt[1] * y + 1) for position in at]
        # A point on the line between two pixels belongs to the later one, whatever rounding did to it.
        middle = 0.5 - 1e-9 if interpolation == "nearest" else 0.5
        at = [position - middle for position in at]
        return self._with(self._sampled(at, self.warp_filters[interpolation], self._border(fill)))

    def _sampled(self, at: Sequence[Tensor], filter: str, border: Tensor) -> Tensor:
        """As in Paddle, the image fades to black at its edge, and then once more into the border."""
        if filter == "nearest":
            return sample_at(self.pixels, at, filter, border)
        inside = sample_at(full((1, *self.size), 1, self._floats.dtype), at, filter)
        return sample_at(self._floats, at, filter) * inside + (1 - inside) * as_type(border, inside.dtype)

    def affine(self, motion: Tensor, center: Point | None, interpolation: str, fill: Fill) -> Self:
        pivot = self.pivot(center)
        if center is not None:  # Paddle measures it from the middle, with the height and the width swapped
            pivot = pivot + self.pivot(None) - self.extent / 2
        return self.warp(_maps.affine(motion, pivot), interpolation, fill)

    def rotate(
        self, angle: Operand, interpolation: str, expand: bool, center: Point | None, fill: Fill
    ) -> Self:
        if not expand:
            return self.warp(self._rotation(angle, center), interpolation, fill)
        # What is known now is computed now, so that a Program knows the size of the result.
        is_known = are_known(self.size) and not isinstance(angle, Tensor)
        with context.using(recorder=None) if is_known else nullcontext():
            size = tuple(map(item_of, self._expanded(angle, center)))
        shift = [as_float64(new - old) / 2 for new, old in zip(size, self.size)][::-1]
        return self.warp(self._rotation(angle, center, shift), interpolation, fill, size)

    def _rotation(self, angle: Operand, center: Point | None, shift: Sequence[Operand] = (0, 0)) -> Tensor:
        return _maps.rotation(angle, self.pivot(center), shift)

    def _expanded(self, angle: Operand, center: Point | None) -> list[Tensor]:
        return _maps.bounding_size(self._rotation(angle, center), self.size, 0.5)

    def _mask(self, window: Window) -> Tensor:
        top, left, height, width = window
        rows, columns = positions(self.size, 0) - top, positions(self.size, 1) - left
        return ((rows >= 0) & (rows < height)) & ((columns >= 0) & (columns < width))

    def erase(self, window: Window, values: Tensor | None) -> Self:
        """Fill `window` with `values`, one for each channel, or with noise if that is None."""
        x = self.pixels
        if values is None and x.dtype.kind is Kind.FLOAT:
            values = gaussian(x.dims, 0.0, 1.0, 0, x.dtype)
        elif values is None:
            values = uniform(x.dims, DType.FLOAT32, 0, self._white)
        elif values.dims[0] != 1 and differ(values.dims[0], x.dims[-3]):
            raise InvalidArgument(f"got {values.dims[0]} values for an image of {x.dims[-3]} channels")
        return self._with(where(self._mask(window), as_type(values, x.dtype), x))

    def _colors(self) -> Tensor:
        """The pixels as floats, without alpha."""
        x = self._floats
        if all(differ(x.dims[-3], count) for count in (1, 2, 3, 4)):
            raise InvalidArgument(
                f"the image has {x.dims[-3]} channels, but must be gray or RGB, with or without alpha"
            )
        return narrow(x, x.ndim - 3, 0, x.dims[-3] - 1) if x.dims[-3] in (2, 4) else x

    def to_grayscale(self, channels: int) -> Self:
        return self._repeated(_colors.gray(self._colors(), self.luma), channels)

    def _repeated(self, gray: Tensor, channels: int) -> Self:
        return self._with(broadcast_to(gray, with_size(gray.dims, gray.ndim - 3, channels)))

    def adjust(self, quality: str, factor: Tensor) -> Self:
        x = self._floats if quality == "brightness" else self._colors()
        factor = as_type(factor, x.dtype)
        if quality == "hue":
            out = self._truncated(_colors.turn_hue(x, factor))
        elif quality == "brightness":
            out = clip(x * factor if self.pixels.dtype.is_inexact else floor(x * factor), 0, self._white)
        else:
            gray = _colors.gray(x, self.luma)
            neutral = mean(gray, (-2, -1), True) if quality == "contrast" else gray
            out = clip(x * factor + neutral * (1 - factor), 0, self._white)
        if x.dims != self.pixels.dims:
            out = concat([out, narrow(self._floats, x.ndim - 3, x.dims[-3], 1)], -3)
        return self._with(out)


def _on_tensor(pixels: Tensor, recipe: Callable[..., Picture], args: Sequence[Any]) -> Tensor:
    if pixels.ndim not in (3, 4):
        raise InvalidArgument(f"the image has shape {list(pixels.dims)}, but must be CHW or NCHW")
    return perform(Planes(pixels), recipe, args).pixels


def edit_tensor(image: Tensor, recipe: Callable[..., Picture], args: Sequence[Any]) -> Tensor:
    return image_transform(_on_tensor, (image, recipe, args))
