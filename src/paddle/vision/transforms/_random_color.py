"""The transforms that change pixels at random, and leave them in their places."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from paddle.vision.transforms import _draws
from paddle.vision.transforms._base import BaseTransform, Keys
from paddle.vision.transforms._editing import AnyImage, edit, overwrite
from paddle.vision.transforms._picture import Fill, Picture
from paddle.vision.transforms._settings import (
    Numbers,
    Range,
    as_numbers,
    as_range,
    as_ratios,
    as_share,
    as_spread,
)
from paddlewheel.ops.manipulation import unbind
from paddlewheel.ops.rules import require_choice

__all__ = [
    "BrightnessTransform",
    "ColorJitter",
    "ContrastTransform",
    "HueTransform",
    "RandomErasing",
    "SaturationTransform",
]


def _factors(quality: str, value: Numbers) -> Range | None:
    """The range of the factor, or None if it would change nothing."""
    neutral = 0 if quality == "hue" else 1
    bounds = as_spread(value, quality, 0, -0.5, 0.5) if quality == "hue" else as_spread(value, quality, 1, 0)
    return None if bounds == (neutral, neutral) else bounds


def _adjust_at_random(picture: Picture, quality: str, bounds: Range) -> Picture:
    return picture.adjust(quality, _draws.number(bounds))


class _RandomAdjustment(BaseTransform):
    _quality: ClassVar[str]

    def __init__(self, value: Numbers, keys: Keys = None) -> None:
        super().__init__(keys)
        self.value = _factors(self._quality, value)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return img if self.value is None else edit(img, _adjust_at_random, self._quality, self.value)


class BrightnessTransform(_RandomAdjustment):
    """Applies `adjust_brightness` with a factor within `value` of 1, or between a pair of bounds."""

    _quality = "brightness"


class ContrastTransform(_RandomAdjustment):
    """Applies `adjust_contrast` with a factor within `value` of 1, or between a pair of bounds."""

    _quality = "contrast"


class SaturationTransform(_RandomAdjustment):
    """Applies `adjust_saturation` with a factor within `value` of 1, or between a pair of bounds."""

    _quality = "saturation"


class HueTransform(_RandomAdjustment):
    """Applies `adjust_hue` with a factor within `value` of 0, or between a pair of bounds."""

    _quality = "hue"


def _jitter(picture: Picture, ranges: Sequence[tuple[str, Range]]) -> Picture:
    factors = [(quality, _draws.number(bounds)) for quality, bounds in ranges]
    for chosen in unbind(_draws.order(len(factors)), 0):
        for index, (quality, factor) in enumerate(factors):
            picture = picture.when(chosen == index, picture.adjust, quality, factor)
    return picture


class ColorJitter(BaseTransform):
    """Changes brightness, contrast, saturation and hue as their own transforms do, in a random order."""

    def __init__(
        self,
        brightness: Numbers = 0,
        contrast: Numbers = 0,
        saturation: Numbers = 0,
        hue: Numbers = 0,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.brightness, self.contrast, self.saturation, self.hue = brightness, contrast, saturation, hue
        self._ranges()

    def _ranges(self) -> list[tuple[str, Range]]:
        qualities = ("brightness", "contrast", "saturation", "hue")
        return [(name, bounds) for name in qualities if (bounds := _factors(name, getattr(self, name)))]

    def _apply_image(self, img: AnyImage) -> AnyImage:
        ranges = self._ranges()
        return edit(img, _jitter, ranges) if ranges else img


def _erase_at_random(picture: Picture, prob: float, scale: Range, ratio: Range, fill: Fill | None) -> Picture:
    return picture.erase(_draws.erased_window(picture.extent, prob, scale, ratio), fill)


class RandomErasing(BaseTransform):
    """With probability `prob`, fills a rectangle with a `value`, one for each channel, or "random" noise.

    The rectangle's share of the area lies within `scale`, and its height over its width within `ratio`.
    """

    def __init__(
        self,
        prob: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Numbers | str = 0,
        inplace: bool = False,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        if isinstance(value, str):
            require_choice(value, ("random",), "value")
        self.prob, self.scale, self.ratio = (
            as_share(prob, "prob"),
            as_range(scale, "scale", 0, 1),
            as_ratios(ratio),
        )
        self.value, self.inplace = value, inplace

    def _apply_image(self, img: AnyImage) -> AnyImage:
        fill = None if isinstance(self.value, str) else as_numbers(self.value, "value")
        erased = edit(img, _erase_at_random, self.prob, self.scale, self.ratio, fill)
        return overwrite(img, erased) if self.inplace else erased
