"""Pictures that are transformed by Pillow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from PIL import Image, ImageEnhance

from paddle.vision.transforms import _maps
from paddle.vision.transforms._arrays import edit_array
from paddle.vision.transforms._picture import Fill, Picture, Point, Window
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.graph import Array
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.vision.image_transforms import image_transform
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, wrap

_WARP_FILTERS = ("nearest", "bilinear", "bicubic")
_ENHANCERS = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
}


def _filter(interpolation: str, choices: tuple[str, ...]) -> Image.Resampling:
    require_choice(interpolation, choices, "interpolation")
    return Image.Resampling[interpolation.upper()]


def with_pixels(image: Image.Image, pixels: Array) -> Image.Image:
    """An image with the mode and the palette of `image`."""
    out = image.crop((0, 0, pixels.shape[1], pixels.shape[0]))
    data = pixels.astype(np.asarray(image.crop((0, 0, 1, 1))).dtype).tobytes()
    out.frombytes(data, "raw", "1;8" if image.mode == "1" else image.mode)
    return out


class Pillow(Picture):
    size: Any

    def __init__(self, image: Image.Image) -> None:
        self.image, self.size = image, (image.height, image.width)

    @property
    def extent(self) -> Tensor:
        return wrap(np.array(self.size, float))

    def _color(self, fill: Fill) -> Any:
        """`fill` as a Pillow colour.

        Pillow reads one number for several bands as a byte each, lowest first.
        """
        mode, bands = self.image.mode, len(self.image.getbands())
        if len(fill) not in (1, bands) and not (len(fill) == 3 and (bands == 4 or mode == "P")):
            raise InvalidArgument(f"got {len(fill)} values for an image of mode {mode}")
        values = fill if mode == "F" else tuple(map(round, fill))
        return values[0] if len(values) == 1 else values

    def _spread(self, fill: Fill) -> Fill:
        """`fill` with a value for each band, since in warps one number fills every band."""
        return fill * len(self.image.getbands()) if len(fill) == 1 else fill

    def _as_array(self, recipe: Callable[..., Picture], *args: Any) -> Self:
        """Run `recipe` on the pixels as an array, for a transform that Pillow lacks."""
        return type(self)(with_pixels(self.image, edit_array(np.asarray(self.image), recipe, args)))

    def _resampled(
        self, resample: Callable[[Image.Image, Any], Image.Image], filter: Image.Resampling, fill: Fill = (0,)
    ) -> Self:
        """`resample(image, fill colour)`, with workarounds for Pillow's errors in blending pixels."""
        image, color = self.image, self._color(fill)
        if filter is Image.Resampling.NEAREST:
            return type(self)(resample(image, color))
        if image.mode.startswith("I;16"):  # Pillow would blend the two bytes separately
            wide = resample(Image.fromarray(np.asarray(image).astype(np.int32)), color)
            return type(self)(with_pixels(image, np.asarray(wide).clip(0, 65535)))
        if image.mode in ("LA", "RGBA") and isinstance(color, tuple) and len(color) == len(image.mode):
            # Pillow premultiplies the pixels by their alpha but not the fill, and in the end divides both.
            color = Image.new(image.mode, (1, 1), color).convert(image.mode[:-1] + "a").getpixel((0, 0))
        return type(self)(resample(image, color))

    def affine(self, motion: Tensor, center: Point | None, interpolation: str, fill: Fill) -> Self:
        return self.warp(image_transform(_maps.affine, (motion, self.pivot(center))), interpolation, fill)

    def resize_window(self, window: Window, size: Any, interpolation: str) -> Self:
        top, left, height, width = map(int, window)
        filter = _filter(interpolation, (*_WARP_FILTERS, "box", "hamming", "lanczos"))
        part = type(self)(self.image.crop((left, top, left + width, top + height)))
        return part._resampled(lambda image, _: image.resize(size[::-1], filter), filter)

    def pad(self, margins: Dims, fill: Fill, mode: str) -> Self:
        if mode != "constant":
            return self._as_array(Picture.pad, margins, fill, mode)
        left, top, right, bottom = map(int, margins)
        out = self.image.crop((-left, -top, self.image.width + right, self.image.height + bottom))
        if any(fill):
            out.paste(Image.new(out.mode, out.size, self._color(fill)))
            out.paste(self.image, (left, top))
        return type(self)(out)

    def flip(self, axis: int) -> Self:
        method = Image.Transpose.FLIP_LEFT_RIGHT if axis == -1 else Image.Transpose.FLIP_TOP_BOTTOM
        return type(self)(self.image.transpose(method))

    def warp(self, coefficients: Tensor, interpolation: str, fill: Fill) -> Self:
        data = np.nan_to_num(coefficients.numpy(), nan=-1, posinf=-1, neginf=-1).tolist()
        method = Image.Transform.AFFINE if len(data) == 6 else Image.Transform.PERSPECTIVE
        filter = _filter(interpolation, _WARP_FILTERS)
        return self._resampled(
            lambda image, color: image.transform(image.size, method, data, filter, fillcolor=color),
            filter,
            self._spread(fill),
        )

    def rotate(self, angle: Any, interpolation: str, expand: bool, center: Any, fill: Fill) -> Self:
        filter = _filter(interpolation, _WARP_FILTERS)
        # In Paddle one number is an opaque gray, which a palette has to look up.
        is_gray = len(fill) == 1 and (self.image.mode == "P" or len(self.image.getbands()) > 2)
        return self._resampled(
            lambda image, color: image.rotate(float(angle), filter, expand, center, fillcolor=color),
            filter,
            fill * 3 if is_gray else self._spread(fill),
        )

    def to_grayscale(self, channels: int) -> Self:
        image = self.image
        if image.mode.startswith("I;16"):  # Pillow would clip the values instead of scaling them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        gray = (image.convert("RGBA") if image.mode == "P" else image).convert("L")
        return type(self)(gray if channels == 1 else gray.convert("RGB"))

    def adjust(self, quality: str, factor: Tensor) -> Self:
        """Except for a change of hue, a palette image comes back as RGB, and a 1-bit image as gray."""
        image = self.image
        if quality == "hue":
            return type(self)(_turn_hue(image, float(factor)))
        if image.mode == "F" or image.mode.startswith("I"):
            return self._as_array(Picture.adjust, quality, factor)
        if image.mode in ("1", "P", "PA"):
            image = image.convert(
                "L" if image.mode == "1" else "RGBA" if image.has_transparency_data else "RGB"
            )
        return type(self)(_ENHANCERS[quality](image).enhance(float(factor)))


def _turn_hue(image: Image.Image, turns: float) -> Image.Image:
    """As in Paddle, the result is opaque."""
    if Image.getmodebase(image.mode) == "L" and image.mode != "P":
        return image
    hue, *others = image.convert("RGB").convert("HSV").split()
    hue = hue.point([(level + int(turns * 255)) % 256 for level in range(256)])
    turned = Image.merge("HSV", (hue, *others))
    return turned.convert("RGB").convert(image.mode)
