"""The transforms that move pixels at random.

Each draws its parameters and applies them in methods with Paddle's names, which subclasses override. While a
Program is recorded, both steps are done with ops, so that each run draws anew.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from paddle.vision.transforms import _draws, _maps, _recorded_draws
from paddle.vision.transforms import functional as F
from paddle.vision.transforms._base import BaseTransform, Keys
from paddle.vision.transforms._editing import AnyImage, edit, image_size, is_recorded, require_image
from paddle.vision.transforms._picture import Picture
from paddle.vision.transforms._planes import Planes
from paddle.vision.transforms._settings import (
    Numbers,
    Range,
    Size,
    as_center,
    as_fill,
    as_numbers,
    as_range,
    as_ratios,
    as_share,
    as_size,
    as_spread,
)
from paddlewheel.ir.dims import Dims, below, larger
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "RandomAffine",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomPerspective",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomVerticalFlip",
]


def _flip_at_random(picture: Planes, prob: float, axis: int) -> Picture:
    return picture.when(_recorded_draws.chance(prob), picture.flip, axis)


class _RandomFlip(BaseTransform):
    _axis: ClassVar[int]

    def __init__(self, prob: float = 0.5, keys: Keys = None) -> None:
        super().__init__(keys)
        self.prob = as_share(prob, "prob")

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return self._static_apply_image(img) if is_recorded(img) else self._dynamic_apply_image(img)

    def _dynamic_apply_image(self, img: AnyImage) -> AnyImage:
        require_image(img)
        return (F.hflip if self._axis == -1 else F.vflip)(img) if _draws.chance(self.prob) else img

    def _static_apply_image(self, img: Tensor) -> Tensor:
        return edit(img, _flip_at_random, self.prob, self._axis)


class RandomHorizontalFlip(_RandomFlip):
    """Swaps left and right with probability `prob`."""

    _axis = -1


class RandomVerticalFlip(_RandomFlip):
    """Swaps top and bottom with probability `prob`."""

    _axis = -2


def _crop_at(picture: Picture, corner: Tensor, size: Dims) -> Picture:
    return picture.resize_window((*unbind(corner, 0), *size), size, "nearest")


def _crop_at_random(picture: Picture, size: Dims) -> Picture:
    return _crop_at(picture, _recorded_draws.offset(picture.extent - _maps.vector(*size)), size)


class RandomCrop(BaseTransform):
    """Crops `size` pixels at a random place, after `pad`. `pad_if_needed` pads a small image further."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Numbers = 0,
        padding_mode: str = "constant",
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.size, self.padding, self.pad_if_needed = as_size(size), padding, pad_if_needed
        self.fill, self.padding_mode = fill, padding_mode

    def _get_param(self, img: AnyImage, output_size: Any) -> tuple[int, ...]:
        """Top, left, height and width."""
        (width, height), (rows, columns) = image_size(img), output_size
        return *_draws.offset(height - rows, width - columns), rows, columns

    def _apply_image(self, img: AnyImage) -> AnyImage:
        if self.padding is not None:
            img = F.pad(img, self.padding, self.fill, self.padding_mode)
        size = as_size(self.size)
        lacking: Any = tuple(larger(needed - side, 0) for needed, side in zip(size[::-1], image_size(img)))
        if self.pad_if_needed and lacking != (0, 0):
            img = F.pad(img, lacking, self.fill, self.padding_mode)
        if any(map(below, sides := image_size(img)[::-1], size)):
            raise InvalidArgument(f"cannot crop {list(size)} pixels from an image of size {list(sides)}")
        if is_recorded(img):
            return edit(img, _crop_at_random, size)
        window = self._get_param(img, size)
        if isinstance(img, Tensor):  # the corner is an operand, so that a new value needs no new plan
            return edit(img, _crop_at, np.array(window[:2]), tuple(window[2:]))
        return F.crop(img, *window)


def _resize_window(picture: Picture, window: Tensor, size: Dims, interpolation: str) -> Picture:
    return picture.resize_window(unbind(window, 0), size, interpolation)


class RandomResizedCrop(BaseTransform):
    """Resizes a random rectangle of the image to `size`.

    The rectangle's share of the area lies within `scale`, and its width over its height within `ratio`.
    """

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.size, self.scale, self.ratio = as_size(size), as_range(scale, "scale", 0), as_ratios(ratio)
        self.interpolation = interpolation

    def _dynamic_get_param(self, image: AnyImage, attempts: int = _draws.ATTEMPTS) -> tuple[int, ...]:
        """Top, left, height and width."""
        width, height = image_size(image)
        return _draws.crop_window(height, width, self.scale, self.ratio, attempts)

    def _static_get_param(self, image: Tensor) -> tuple[Tensor, ...]:
        return _recorded_draws.crop_window(_maps.vector(*image.dims[-2:]), self.scale, self.ratio)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        window: Any = self._static_get_param(img) if is_recorded(img) else self._dynamic_get_param(img)
        settings = as_size(self.size), self.interpolation.lower()
        if is_recorded(img) or isinstance(img, Image.Image):
            return edit(img, Picture.resize_window, window, *settings)
        return edit(img, _resize_window, np.array(window), *settings)


class RandomRotation(BaseTransform):
    """Applies `rotate` with an angle within `degrees` of 0, or between a pair of bounds."""

    def __init__(
        self,
        degrees: Numbers,
        interpolation: str = "nearest",
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Numbers = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.degrees, self.interpolation, self.expand = as_spread(degrees, "degrees"), interpolation, expand
        self.center, self.fill = as_center(center), fill

    def _get_param(self, degrees: Range) -> float:
        return _draws.number(degrees)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        angle = _recorded_draws.number(self.degrees) if is_recorded(img) else self._get_param(self.degrees)
        return F.rotate(img, angle, self.interpolation, self.expand, self.center, self.fill)


def _move_at_random(picture: Picture, ranges: Sequence[Range], *settings: Any) -> Picture:
    return picture.affine(_recorded_draws.motion(picture.extent, *ranges), *settings)


class RandomAffine(BaseTransform):
    """Applies `affine` with random parameters.

    `degrees` and `shear` are a greatest angle or a pair of bounds; `shear` may hold a second pair, for y.
    `translate` holds the greatest shifts as shares of the width and the height, and `scale` a pair of bounds.
    """

    def __init__(
        self,
        degrees: Numbers,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Numbers | None = None,
        interpolation: str = "nearest",
        fill: Numbers = 0,
        center: Sequence[float] | None = None,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        if translate is not None:
            translate = tuple(as_share(share, "translate") for share in as_numbers(translate, "translate", 2))
        if shear is not None:
            shear = as_numbers(shear, "shear", 2, 4) if np.ndim(shear) else as_spread(shear, "shear")
        self.degrees, self.translate, self.shear = as_spread(degrees, "degrees"), translate, shear
        self.scale = None if scale is None else as_numbers(scale, "scale", 2)
        if self.scale and min(self.scale) <= 0:
            raise InvalidArgument(f"`scale` is {scale!r}, but must be positive")
        self.interpolation, self.fill, self.center = interpolation, fill, as_center(center)

    def _get_param(
        self,
        img_size: Sequence[int],
        degrees: Range,
        translate: Range | None = None,
        scale_ranges: Range | None = None,
        shears: Range | None = None,
    ) -> Any:
        """The `angle`, `translate`, `scale` and `shear` for an image of this width and height."""
        return _draws.motion(img_size, degrees, translate, scale_ranges, shears)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        if not is_recorded(img):
            motion = self._get_param(image_size(img), self.degrees, self.translate, self.scale, self.shear)
            return F.affine(img, *motion, self.interpolation, self.fill, self.center)  # type: ignore[call-arg]
        shear = (*(self.shear or ()), 0, 0, 0, 0)[:4]
        ranges = (self.degrees, self.translate or (0, 0), self.scale or (1, 1), shear)
        return edit(img, _move_at_random, ranges, self.center, self.interpolation, as_fill(self.fill))


def _tilt_at_random(picture: Planes, prob: float, distortion: float, *settings: Any) -> Picture:
    corners = _recorded_draws.corners(picture.extent, distortion)
    return picture.when(_recorded_draws.chance(prob), picture.perspective, *corners, *settings)


class RandomPerspective(BaseTransform):
    """With probability `prob`, moves each corner inward, by up to `distortion_scale` of half a side."""

    def __init__(
        self,
        prob: float = 0.5,
        distortion_scale: float = 0.5,
        interpolation: str = "nearest",
        fill: Numbers = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.prob, self.distortion_scale = (
            as_share(prob, "prob"),
            as_share(distortion_scale, "distortion_scale"),
        )
        self.interpolation, self.fill = interpolation, fill

    def get_params(self, width: int, height: int, distortion_scale: float) -> tuple[list[list[int]], ...]:
        """Random `startpoints` and `endpoints` for `perspective`."""
        return _draws.corners(width, height, distortion_scale)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        if not is_recorded(img):
            width, height = image_size(img)
            if not _draws.chance(self.prob):
                return img
            starts, ends = self.get_params(width, height, self.distortion_scale)
            return F.perspective(img, starts, ends, self.interpolation, self.fill)
        return edit(
            img, _tilt_at_random, self.prob, self.distortion_scale, self.interpolation, as_fill(self.fill)
        )
