"""The functions of `functional` for tensors alone, in `data_format` "CHW" or "HWC"."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle._arguments import require_tensors
from paddle.vision.transforms import _maps, functional
from paddle.vision.transforms._editing import edit
from paddle.vision.transforms._picture import Fill, Picture
from paddle.vision.transforms._settings import Numbers, Size, as_fill, as_numbers
from paddle.vision.transforms.functional import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    erase,
)
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_hue",
    "adjust_saturation",
    "affine",
    "center_crop",
    "crop",
    "erase",
    "hflip",
    "normalize",
    "pad",
    "perspective",
    "resize",
    "rotate",
    "to_grayscale",
    "vflip",
]


def _in_format(data_format: str, function: Callable[..., Tensor], img: Tensor, *args: Any) -> Tensor:
    require_tensors(function.__name__, img=img)
    channel = -1 if functional._is_channels_last(data_format) else -3
    return move_axis(function(move_axis(img, channel, -3), *args), -3, channel)


def normalize(img: Tensor, mean: Numbers, std: Numbers, data_format: str = "CHW") -> Tensor:
    """See `functional.normalize`."""
    return _in_format(data_format, functional.normalize, img, mean, std)


def to_grayscale(img: Tensor, num_output_channels: int = 1, data_format: str = "CHW") -> Tensor:
    """See `functional.to_grayscale`."""
    return _in_format(data_format, functional.to_grayscale, img, num_output_channels)


def _warp_about_middle(picture: Picture, matrix: Tensor, interpolation: str, fill: Fill) -> Picture:
    a, b, c, d, e, f = unbind(matrix, 0)
    x, y = unbind(picture.pivot(None), 0)
    coefficients = _maps.vector(a, b, c + x - a * x - b * y, d, e, f + y - d * x - e * y)
    return picture.warp(coefficients, interpolation, fill)


def affine(
    img: Tensor,
    matrix: Sequence[float],
    interpolation: str = "nearest",
    fill: Numbers | None = None,
    data_format: str = "CHW",
) -> Tensor:
    """With `(a, b, c, d, e, f)`, `(x, y)` comes from `(ax + by + c, dx + ey + f)`, both from the middle."""
    numbers = np.array(as_numbers(matrix, "matrix", 6))
    return _in_format(data_format, edit, img, _warp_about_middle, numbers, interpolation, as_fill(fill))


def rotate(
    img: Tensor,
    angle: float,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Numbers | None = None,
    data_format: str = "CHW",
) -> Tensor:
    """See `functional.rotate`."""
    return _in_format(data_format, functional.rotate, img, angle, interpolation, expand, center, fill)


def perspective(
    img: Tensor,
    coeffs: Sequence[float],
    interpolation: str = "nearest",
    fill: Numbers | None = None,
    data_format: str = "CHW",
) -> Tensor:
    """With `(a, ..., h)`, the point `(x, y)` comes from `(ax + by + c, dx + ey + f) / (gx + hy + 1)`."""
    numbers = np.array(as_numbers(coeffs, "coeffs", 8))
    return _in_format(data_format, edit, img, Picture.warp, numbers, interpolation, as_fill(fill))


def vflip(img: Tensor, data_format: str = "CHW") -> Tensor:
    """See `functional.vflip`."""
    return _in_format(data_format, functional.vflip, img)


def hflip(img: Tensor, data_format: str = "CHW") -> Tensor:
    """See `functional.hflip`."""
    return _in_format(data_format, functional.hflip, img)


def crop(img: Tensor, top: int, left: int, height: int, width: int, data_format: str = "CHW") -> Tensor:
    """See `functional.crop`."""
    return _in_format(data_format, functional.crop, img, top, left, height, width)


def center_crop(img: Tensor, output_size: Size, data_format: str = "CHW") -> Tensor:
    """See `functional.center_crop`."""
    return _in_format(data_format, functional.center_crop, img, output_size)


def pad(
    img: Tensor, padding: Size, fill: Numbers = 0, padding_mode: str = "constant", data_format: str = "CHW"
) -> Tensor:
    """See `functional.pad`."""
    return _in_format(data_format, functional.pad, img, padding, fill, padding_mode)


def resize(img: Tensor, size: Size, interpolation: str = "bilinear", data_format: str = "CHW") -> Tensor:
    """See `functional.resize`."""
    return _in_format(data_format, functional.resize, img, size, interpolation)
