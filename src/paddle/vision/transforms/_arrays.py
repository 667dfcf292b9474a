"""Pictures that are NumPy arrays, for which Paddle has formulas of its own and OpenCV's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from paddle.vision.transforms import _colors, _maps, _opencv
from paddle.vision.transforms._picture import Fill, Picture, Point, Window, perform
from paddle.vision.transforms._planes import FILTERS, Planes
from paddlewheel.ir.dims import Dims, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import abs, clip
from paddlewheel.ops.math.rounding import floor, rint
from paddlewheel.ops.shape.views import move_axis, narrow
from paddlewheel.ops.vision.image_transforms import image_transform
from paddlewheel.ops.vision.resampling import as_float64, sample_at
from paddlewheel.tensor.tensor import Operand, Tensor, on_device_of, read, wrap

_CONTRAST_PIVOT = 74
"""The level that a change of contrast leaves as it is, in every 8-bit array."""


class ArrayPlanes(Planes):
    """The pixels of an array, as [C, H, W]. Whole coordinates name the middles of pixels."""

    point_offset = 0.5
    luma = (0.299, 0.587, 0.114)
    float_white = 255
    warp_filters = {**FILTERS, "area": "linear"}  # noqa: RUF012

    def _border(self, fill: Fill) -> Tensor:
        """Channels for which `fill` has no value get 0, so one number colours only the first."""
        count = int(self.pixels.dims[0])
        return super()._border((fill + (0,) * count)[:count])

    def _nearest(self, length: Operand, count: Extent) -> Tensor:
        return _opencv.nearest(length, count)

    def _blended(self, window: Window, size: Dims, interpolation: str) -> Tensor:
        if interpolation == "area":
            return _opencv.average(self.pixels, tuple(window), size)
        return _opencv.interpolate(self.pixels, tuple(window), size, FILTERS[interpolation])

    def _sampled(self, at: Sequence[Tensor], filter: str, border: Tensor) -> Tensor:
        if filter == "nearest":  # the far edge belongs to the last pixel
            at = [where(abs(each + 0.5 - side) < 1e-6, each - 0.5, each) for each, side in zip(at, self.size)]
        elif filter == "lanczos":  # OpenCV has its weights in a table
            at = [rint(each * 32) / 32 for each in at]
        return sample_at(self.pixels, at, filter, border)

    def affine(self, motion: Tensor, center: Point | None, interpolation: str, fill: Fill) -> Self:
        """As in Paddle, an array is turned about its first pixel, whatever `center` is."""
        return self.warp(_maps.affine_of_array(motion), interpolation, fill * 3 if len(fill) == 1 else fill)

    def _rotation(self, angle: Operand, center: Point | None, shift: Sequence[Operand] = (0, 0)) -> Tensor:
        return _maps.rotation(angle, self.pivot(center) + 0.5, shift)

    def _expanded(self, angle: Operand, center: Point | None) -> list[Tensor]:
        return _maps.bounding_size(_maps.rotation(angle, self.pivot(center)), self.size)

    def to_grayscale(self, channels: int) -> Self:
        x = self.pixels
        channels = 4 if (channels, x.dims[0]) == (3, 4) else channels
        if x.dtype in (DType.UINT8, DType.UINT16) and x.dims[0] in (3, 4):
            return self._repeated(_opencv.gray(x), channels)
        return super().to_grayscale(channels)

    def adjust(self, quality: str, factor: Tensor) -> Self:
        """As in Paddle, changes of saturation and hue assume that the channels are in BGR order."""
        x = self.pixels
        if quality == "saturation" and x.dims[0] in (3, 4) and self._white == 255:
            gray, factor = _colors.gray(self._floats, self.luma[::-1]), as_type(factor, self._floats.dtype)
            mixed = clip(self._floats * factor + gray * (1 - factor), 0, 255)
            return self._with(mixed if x.dtype.is_inexact else floor(mixed))
        if x.dtype is not DType.UINT8 or quality == "saturation":
            return super().adjust(quality, factor)
        if quality == "hue":
            return self._with(_opencv.turn_hue(narrow(x, 0, 0, 3), factor)) if x.dims[0] in (3, 4) else self
        pivot = _CONTRAST_PIVOT if quality == "contrast" else 0
        return self._with(floor((as_float64(x) - pivot) * factor + pivot))


def _on_array(pixels: Tensor, recipe: Callable[..., Picture], args: Sequence[Any]) -> Tensor:
    return move_axis(perform(ArrayPlanes(move_axis(pixels, 2, 0)), recipe, args).pixels, 0, 2)


def edit_array(image: Array, recipe: Callable[..., Picture], args: Sequence[Any]) -> Array:
    """Run `recipe` on an HWC or HW array. An HW array stays HW if the result has one channel."""
    pixels = np.ascontiguousarray(np.atleast_3d(image), image.dtype.newbyteorder("="))
    with on_device_of(source := wrap(pixels)):
        out = np.ascontiguousarray(read(image_transform(_on_array, (source, recipe, args))))
    return out[..., 0] if image.ndim == 2 and out.shape[2] == 1 else out
