"""The transforms that change the values of pixels at random, without moving them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from paddle.framework.shared_generators import numpy_generator, python_generator
from paddle.vision.transforms import _draws, _maps, _recorded_draws
from paddle.vision.transforms import functional as F
from paddle.vision.transforms._base import BaseTransform, Compose, Keys
from paddle.vision.transforms._editing import (
    AnyImage,
    edit,
    image_size,
    is_recorded,
    require_image,
)
from paddle.vision.transforms._picture import Fill, Picture
from paddle.vision.transforms._planes import Planes
from paddle.vision.transforms._settings import (
    Numbers,
    Range,
    as_numbers,
    as_range,
    as_ratios,
    as_share,
    as_spread,
)
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, from_array, on_device_of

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


class _RandomAdjustment(BaseTransform):
    _quality: ClassVar[str]

    def __init__(self, value: Numbers, keys: Keys = None) -> None:
        super().__init__(keys)
        self.value = _factors(self._quality, value)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        if self.value is None:
            return img
        factor = (_recorded_draws if is_recorded(img) else _draws).number(self.value)
        return getattr(F, f"adjust_{self._quality}")(img, factor)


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


_ADJUSTMENTS = BrightnessTransform, ContrastTransform, SaturationTransform, HueTransform


def _jitter(picture: Planes, ranges: Sequence[tuple[str, Range]]) -> Picture:
    factors = [(quality, _recorded_draws.number(bounds)) for quality, bounds in ranges]
    for chosen in unbind(_recorded_draws.order(len(factors)), 0):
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
        values = [(name, value) for name in qualities if (value := getattr(self, name)) is not None]
        return [(name, bounds) for name, value in values if (bounds := _factors(name, value))]

    def _get_param(self, brightness: Any, contrast: Any, saturation: Any, hue: Any) -> Compose:
        """The changes, in a random order."""
        values = brightness, contrast, saturation, hue
        changes = [kind(value) for kind, value in zip(_ADJUSTMENTS, values) if value is not None]
        python_generator().shuffle(changes)
        return Compose(changes)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        if not is_recorded(img):
            return self._get_param(self.brightness, self.contrast, self.saturation, self.hue)(img)
        ranges = self._ranges()
        return edit(img, _jitter, ranges) if ranges else img


def _erase(picture: Planes, window: Tensor, values: Tensor | None) -> Picture:
    return picture.erase(unbind(window, 0), values)


def _per_channel(value: Any) -> Tensor | None:
    return None if value is None else from_array(np.array(value, float).reshape(-1, 1, 1))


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
        return self._static_apply_image(img) if is_recorded(img) else self._dynamic_apply_image(img)

    def _values(self) -> Fill | None:
        return None if isinstance(self.value, str) else as_numbers(self.value, "value")

    def _dynamic_get_param(self, img: AnyImage, scale: Range, ratio: Range, value: Any) -> tuple[Any, ...]:
        """Top, left, height, width and what to put there, for `erase`. A `value` of None means noise."""
        (columns, rows), source = image_size(img), numpy_generator()
        attempts = _draws.rectangles(source, rows * columns, scale, ratio, _draws.ATTEMPTS)
        height, width = next(((h, w) for h, w in attempts if h < rows and w < columns), (rows, columns))
        if (height, width) == (rows, columns):
            return 0, 0, rows, columns, img
        patch = _patch(source, img, height, width, value)
        top, left = (source.randint(0, room + 1) for room in (rows - height, columns - width))
        return top, left, height, width, patch

    def _dynamic_apply_image(self, img: AnyImage) -> AnyImage:
        require_image(img)
        if not _draws.chance(self.prob):
            return img
        top, left, height, width, patch = self._dynamic_get_param(img, self.scale, self.ratio, self._values())
        if patch is img:
            return img
        if patch is None or (isinstance(patch, Tensor) and patch.dims[1:] == (1, 1)):
            # The window is an operand, so that a new value needs no new plan.
            return self._stored(img, edit(img, _erase, np.array([top, left, height, width]), patch))
        return F.erase(img, top, left, height, width, patch, self.inplace)

    def _static_apply_image(self, img: Tensor) -> Tensor:
        size, values = _maps.vector(*img.dims[-2:]), _per_channel(self._values())
        window = _recorded_draws.erased_window(size, self.prob, self.scale, self.ratio)
        return self._stored(img, edit(img, Planes.erase, window, values))

    def _stored(self, img: Tensor, erased: Tensor) -> Tensor:
        return write(img, erased) if self.inplace else erased


def _patch(source: Any, img: AnyImage, height: int, width: int, value: Any) -> Any:
    """What fills a window. A tensor's noise is None here, and is drawn while erasing."""
    if isinstance(img, Tensor):
        with on_device_of(img):
            return _per_channel(value)
    if value is not None:
        return np.array(value)
    pixels = np.asarray(img)
    noise = source.normal(size=(height, width, *pixels.shape[2:])) * 255
    # A cast from int64 to the image's dtype wraps alike on every platform, unlike one from a float.
    return noise if pixels.dtype.kind == "f" else noise.astype(np.int64)
