"""The transforms that move pixels at random. Each is a recipe on a Picture, and a class with its settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from paddle.vision.transforms import _draws, _maps
from paddle.vision.transforms._base import BaseTransform, Keys
from paddle.vision.transforms._editing import AnyImage, edit
from paddle.vision.transforms._picture import Fill, Picture
from paddle.vision.transforms._settings import (
    Numbers,
    Range,
    Size,
    as_center,
    as_fill,
    as_margins,
    as_numbers,
    as_range,
    as_ratios,
    as_share,
    as_size,
    as_spread,
)
from paddlewheel.core.context import context
from paddlewheel.core.dims import Dims, below, larger
from paddlewheel.core.errors import InvalidArgument

__all__ = [
    "RandomAffine",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomPerspective",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomVerticalFlip",
]


def _flip_at_random(picture: Picture, prob: float, axis: int) -> Picture:
    return picture.when(_draws.chance(prob), picture.flip, axis)


class _RandomFlip(BaseTransform):
    _axis: ClassVar[int]

    def __init__(self, prob: float = 0.5, keys: Keys = None) -> None:
        super().__init__(keys)
        self.prob = as_share(prob, "prob")

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return edit(img, _flip_at_random, self.prob, self._axis)


class RandomHorizontalFlip(_RandomFlip):
    """Swaps left and right with probability `prob`."""

    _axis = -1


class RandomVerticalFlip(_RandomFlip):
    """Swaps top and bottom with probability `prob`."""

    _axis = -2


def _crop_at_random(
    picture: Picture, size: Dims, margins: Dims, pad_if_needed: bool, fill: Fill, mode: str
) -> Picture:
    if margins != (0, 0, 0, 0):
        picture = picture.pad(margins, fill, mode)
    rows, columns = (larger(needed - side, 0) for needed, side in zip(size, picture.size))
    if pad_if_needed and (rows, columns) != (0, 0):
        picture = picture.pad((columns, rows, columns, rows), fill, mode)
    if any(map(below, picture.size, size)):
        raise InvalidArgument(f"cannot crop {list(size)} pixels from an image of size {list(picture.size)}")
    corner = _draws.offset(picture.extent - _maps.vector(*size))
    return picture.resize_window((*corner, *size), size, "nearest")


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

    def _apply_image(self, img: AnyImage) -> AnyImage:
        margins = as_margins(0 if self.padding is None else self.padding, self.padding_mode)
        return edit(
            img,
            _crop_at_random,
            self.size,
            margins,
            self.pad_if_needed,
            as_fill(self.fill),
            self.padding_mode,
        )


def _resize_at_random(
    picture: Picture, size: Dims, scale: Range, ratio: Range, interpolation: str
) -> Picture:
    return picture.resize_window(_draws.crop_window(picture.extent, scale, ratio), size, interpolation)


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

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return edit(img, _resize_at_random, self.size, self.scale, self.ratio, self.interpolation)


def _rotate_at_random(picture: Picture, degrees: Range, *settings: Any) -> Picture:
    return picture.rotate(_draws.number(degrees), *settings)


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

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return edit(
            img,
            _rotate_at_random,
            self.degrees,
            self.interpolation,
            self.expand,
            self.center,
            as_fill(self.fill),
        )


def _move_at_random(picture: Picture, ranges: Sequence[Range], *settings: Any) -> Picture:
    return picture.affine(_draws.motion(picture.extent, *ranges), *settings)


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
        self.scale = None if scale is None else as_ratios(scale, "scale")
        self.interpolation, self.fill, self.center = interpolation, fill, as_center(center)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        shear = (*(self.shear or ()), 0, 0, 0, 0)[:4]
        ranges = (self.degrees, self.translate or (0, 0), self.scale or (1, 1), shear)
        return edit(img, _move_at_random, ranges, self.center, self.interpolation, as_fill(self.fill))


def _tilt_at_random(picture: Picture, prob: float, distortion: float, *settings: Any) -> Picture:
    corners = _draws.corners(picture.extent, distortion)
    return picture.when(_draws.chance(prob), picture.perspective, *corners, *settings)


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
        with context.using(recorder=None):
            corners = _draws.corners(_maps.vector(height, width), distortion_scale)
            return tuple(points.astype("int64").tolist() for points in corners)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return edit(
            img, _tilt_at_random, self.prob, self.distortion_scale, self.interpolation, as_fill(self.fill)
        )
