"""The transforms that do the same at every call."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from paddle.vision.transforms import functional as F
from paddle.vision.transforms._base import BaseTransform, Keys
from paddle.vision.transforms._editing import AnyImage
from paddle.vision.transforms._settings import Numbers, Size, as_margins, as_size
from paddlewheel.tensor.tensor import Tensor

__all__ = ["CenterCrop", "Grayscale", "Normalize", "Pad", "Resize", "ToTensor", "Transpose"]


class ToTensor(BaseTransform):
    """Applies `to_tensor`."""

    def __init__(self, data_format: str = "CHW", keys: Keys = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: AnyImage) -> Tensor:
        return F.to_tensor(img, self.data_format)


class Resize(BaseTransform):
    """Applies `resize`."""

    def __init__(self, size: Size, interpolation: str = "bilinear", keys: Keys = None) -> None:
        super().__init__(keys)
        as_size(size)
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return F.resize(img, self.size, self.interpolation)


class CenterCrop(BaseTransform):
    """Applies `center_crop`."""

    def __init__(self, size: Size, keys: Keys = None) -> None:
        super().__init__(keys)
        self.size: Any = as_size(size)

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return F.center_crop(img, self.size)


class Pad(BaseTransform):
    """Applies `pad`."""

    def __init__(
        self, padding: Size, fill: Numbers = 0, padding_mode: str = "constant", keys: Keys = None
    ) -> None:
        super().__init__(keys)
        as_margins(padding, padding_mode)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return F.pad(img, self.padding, self.fill, self.padding_mode)


class Normalize(BaseTransform):
    """Applies `normalize`. One number stands for three, so it gives a gray image three channels."""

    def __init__(
        self,
        mean: Numbers = 0.0,
        std: Numbers = 1.0,
        data_format: str = "CHW",
        to_rgb: bool = False,
        keys: Keys = None,
    ) -> None:
        super().__init__(keys)
        self.mean: Any = [mean] * 3 if isinstance(mean, Real) else mean
        self.std: Any = [std] * 3 if isinstance(std, Real) else std
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return F.normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Transpose(BaseTransform):
    """Reorders the axes, by default from HWC to CHW. A PIL image gives an array."""

    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Keys = None) -> None:
        super().__init__(keys)
        self.order = order

    def _apply_image(self, img: AnyImage) -> AnyImage:
        if isinstance(img, Tensor):
            return img.transpose(list(self.order))
        return np.atleast_3d(img).transpose(self.order)


class Grayscale(BaseTransform):
    """Applies `to_grayscale`."""

    def __init__(self, num_output_channels: int = 1, keys: Keys = None) -> None:
        super().__init__(keys)
        self.num_output_channels = num_output_channels

    def _apply_image(self, img: AnyImage) -> AnyImage:
        return F.to_grayscale(img, self.num_output_channels)
