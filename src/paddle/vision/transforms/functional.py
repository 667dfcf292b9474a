"""Transforms as functions of a tensor (CHW or NCHW), a NumPy array (HWC or HW) or a PIL image.

Unless it says otherwise, a function returns an image of the kind and dtype that it got.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from paddle._arguments import as_dims
from paddle.framework.shared_generators import numpy_generator
from paddle.vision.transforms._editing import (
    AnyImage,
    edit,
    fused,
    is_array_image,
    is_recorded,
    require_image,
)
from paddle.vision.transforms._picture import Picture
from paddle.vision.transforms._pillow import with_pixels
from paddle.vision.transforms._settings import (
    Numbers,
    Size,
    as_center,
    as_fill,
    as_margins,
    as_numbers,
    as_size,
)
from paddlewheel.ir.dims import differ, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.ops.casting import as_inexact, as_type, assign
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, from_array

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
    "to_tensor",
    "vflip",
]


# Paddle's documentation teaches authors of transforms to use these three.
def _is_pil_image(img: object) -> bool:
    return isinstance(img, Image.Image)


def _is_tensor_image(img: object) -> bool:
    return isinstance(img, Tensor)


_is_numpy_image = is_array_image


def _is_channels_last(data_format: str) -> bool:
    require_choice(data_format.upper(), ("CHW", "HWC"), "data_format")
    return data_format.upper() == "HWC"


@on_operands_device
def _as_operand(number: float | Tensor, name: str) -> Array | Tensor:
    """A number as an operand, so that a new value needs no new plan."""
    if isinstance(number, Tensor):
        return full((), number, DType.FLOAT64)
    return np.array(as_numbers(number, name, 1)[0])


def to_tensor(pic: AnyImage, data_format: str = "CHW") -> Tensor:
    """The image as a tensor. 8-bit arrays and PIL images become float32 in [0, 1]; others are not scaled."""
    require_image(pic)
    channels_last = _is_channels_last(data_format)
    if isinstance(pic, Tensor):
        return move_axis(pic, -3, -1) if channels_last else pic
    pixels = np.atleast_3d(pic.convert("L") if _is_pil_image(pic) and pic.mode == "1" else pic)
    pixels = pixels if channels_last else pixels.transpose(2, 0, 1)
    if pixels.dtype == np.uint8:
        return from_array(np.divide(pixels, 255, dtype=np.float32, order="C"))
    dtype = pixels.dtype.newbyteorder("=")
    return from_array(pixels.astype(np.int32 if dtype == np.uint16 else dtype, order="C"))


def resize(img: AnyImage, size: Size, interpolation: str = "bilinear") -> AnyImage:
    """Resize to `(height, width)`, or so that the shorter side has one `size`.

    `interpolation` is "nearest", "bilinear", "bicubic" or "lanczos"; also "area" for tensors and arrays, and
    "box" or "hamming" for PIL images.
    """
    sizes = as_size(size)
    return edit(img, Picture.resize, sizes if len(as_dims(size)) == 2 else sizes[0], interpolation.lower())


def pad(img: AnyImage, padding: Size, fill: Numbers = 0, padding_mode: str = "constant") -> AnyImage:
    """Add a border: one width for all sides, `(horizontal, vertical)`, or `(left, top, right, bottom)`.

    It holds the "constant" `fill`, repeats the "edge", or mirrors the image without its outer pixels
    ("reflect") or with them ("symmetric").
    """
    return edit(img, Picture.pad, as_margins(padding, padding_mode), as_fill(fill), padding_mode)


def crop(img: AnyImage, top: int, left: int, height: int, width: int) -> AnyImage:
    """A rectangle of the image. Past the edge, a PIL image is black; a tensor or an array is sliced."""
    require_image(img)
    if _is_pil_image(img):
        return img.crop((left, top, left + width, top + height))
    return img[_region(img, top, left, height, width)]


def _region(img: AnyImage, *window: Any) -> tuple[Any, ...]:
    top, left, height, width = as_dims(window)
    region = slice(top, top + height), slice(left, left + width)
    return (..., *region) if isinstance(img, Tensor) else region


def center_crop(img: AnyImage, output_size: Size) -> AnyImage:
    """The middle of the image, padded with zeros where the image is too small."""
    return edit(img, Picture.center_crop, as_size(output_size))


def hflip(img: AnyImage) -> AnyImage:
    """Swap left and right. As in Paddle, an array of one channel loses that axis."""
    flipped = edit(img, Picture.flip, -1)
    return flipped[..., 0] if is_array_image(img) and img.shape[2:] == (1,) else flipped


def vflip(img: AnyImage) -> AnyImage:
    """Swap top and bottom."""
    return edit(img, Picture.flip, -2)


def _adjust(img: AnyImage, quality: str, factor: float | Tensor, low: float, high: float) -> AnyImage:
    if not isinstance(factor, Tensor) and not low <= factor <= high:
        raise InvalidArgument(f"`{quality}_factor` is {factor}, but must be in [{low}, {high}]")
    amount = _as_operand(factor, f"{quality}_factor")
    if not is_array_image(img):
        return edit(img, Picture.adjust, quality, amount)
    if quality in ("brightness", "hue") and img.dtype != np.uint8 and _survives_uint8(img):
        adjusted = edit(img.astype(np.uint8), Picture.adjust, quality, amount)
        return adjusted.astype(img.dtype) if quality == "hue" else adjusted
    if quality == "saturation":
        amount = np.array(numpy_generator().uniform(max(1 - float(factor), 0), 1 + float(factor)))
    return edit(img, Picture.adjust, quality, amount)


def _survives_uint8(img: Array) -> bool:
    """Whether Paddle's cast to 8 bits keeps the picture. It wraps larger values, and blackens fractions."""
    return img.size > 0 and img.min() >= 0 and 1 < img.max() < 256


def adjust_brightness(img: AnyImage, brightness_factor: float | Tensor) -> AnyImage:
    """A factor of 0 gives black, and 1 the image itself."""
    return _adjust(img, "brightness", brightness_factor, 0, math.inf)


def adjust_contrast(img: AnyImage, contrast_factor: float | Tensor) -> AnyImage:
    """A factor of 0 gives the image's mean gray (in 8-bit arrays, level 74), and 1 the image itself."""
    return _adjust(img, "contrast", contrast_factor, 0, math.inf)


def adjust_saturation(img: AnyImage, saturation_factor: float | Tensor) -> AnyImage:
    """A factor of 0 gives the image in gray, and 1 the image itself.

    As in Paddle, an array gets a random factor instead, within `saturation_factor` of 1.
    """
    return _adjust(img, "saturation", saturation_factor, 0, math.inf)


def adjust_hue(img: AnyImage, hue_factor: float | Tensor) -> AnyImage:
    """Turn the colour wheel by a share of a full turn, from -0.5 to 0.5."""
    return _adjust(img, "hue", hue_factor, -0.5, 0.5)


def affine(
    img: AnyImage,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: Numbers,
    interpolation: str = "nearest",
    fill: Numbers = 0,
    center: Sequence[float] | None = None,
) -> AnyImage:
    """Shear, turn clockwise and scale about `center`, then shift by `translate`.

    Angles are in degrees, and pairs are `(x, y)`. A single `shear` is along x. `fill` lies around the image.
    As in Paddle, an array turns counter-clockwise about its first pixel, and its shears are `(y, x)`.
    """
    if not scale > 0:
        raise InvalidArgument(f"`scale` is {scale}, but must be positive", "affine")
    shears = (
        (as_numbers(shear, "shear", 1, 2) * 2)[:2] if np.ndim(shear) else (*as_numbers(shear, "shear"), 0)
    )
    motion = np.array(
        [*as_numbers(angle, "angle", 1), *as_numbers(translate, "translate", 2), scale, *shears]
    )
    return edit(img, Picture.affine, motion, as_center(center), interpolation, as_fill(fill))


def rotate(
    img: AnyImage,
    angle: float | Tensor,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Numbers = 0,
) -> AnyImage:
    """Turn counter-clockwise about `center`, `(x, y)`, by degrees. With `expand`, the result grows to fit."""
    degrees: Any = _as_operand(angle, "angle")
    if expand and is_recorded(img) and not isinstance(degrees, Tensor):  # it decides the shape
        degrees = float(degrees)
    return edit(img, Picture.rotate, degrees, interpolation, bool(expand), as_center(center), as_fill(fill))


def perspective(
    img: AnyImage,
    startpoints: Sequence[Sequence[float]],
    endpoints: Sequence[Sequence[float]],
    interpolation: str = "nearest",
    fill: Numbers = 0,
) -> AnyImage:
    """Warp the image so that four `startpoints`, each `(x, y)`, move to the `endpoints`."""
    starts = np.reshape(as_numbers(startpoints, "startpoints", 8), (4, 2))
    ends = np.reshape(as_numbers(endpoints, "endpoints", 8), (4, 2))
    return edit(img, Picture.perspective, starts, ends, interpolation, as_fill(fill))


def to_grayscale(img: AnyImage, num_output_channels: int = 1) -> AnyImage:
    """The luma of the image, in one channel or in three."""
    require_choice(num_output_channels, (1, 3), "num_output_channels")
    return edit(img, Picture.to_grayscale, num_output_channels)


def normalize(
    img: AnyImage,
    mean: Numbers | Tensor,
    std: Numbers | Tensor,
    data_format: str = "CHW",
    to_rgb: bool = False,
) -> AnyImage:
    """`(img - mean) / std` for each channel, as floats. A PIL image gives an array.

    `to_rgb` first reverses the last axis of an array or a PIL image, in either format, but not of a tensor.
    """
    axis = -1 if _is_channels_last(data_format) else -3
    if isinstance(img, Tensor):
        return _normalize_tensor(img, axis, _statistic(mean, "mean"), _statistic(std, "std"))
    pixels = np.asarray(img, np.float32 if _is_pil_image(img) else None)
    pixels = pixels[..., ::-1] if to_rgb else pixels
    pixels = pixels[None] if pixels.ndim == 2 else pixels
    shape = (-1,) + (1,) * ~axis
    given = (_collapse_equal(tuple(np.ravel(values)), pixels.shape, axis) for values in (mean, std))
    shift, spread = (np.asarray(values, np.float32).reshape(shape) for values in given)
    _require_channels(pixels.shape, axis, len(shift), len(spread))
    return (pixels - shift) / spread


def _collapse_equal(values: Any, dims: Any, axis: int) -> Any:
    """Reduce equal values to one, so that they fit any number of channels.

    For an image of one channel they are kept, so that it broadcasts to as many channels as there are values.
    """
    is_even = isinstance(values, tuple) and len(set(values)) == 1
    return values[:1] if is_even and len(dims) > 2 and dims[axis] != 1 else values


def _statistic(values: Any, name: str) -> Any:
    return values if isinstance(values, Tensor) else as_numbers(values, name)


def _require_channels(dims: Any, axis: int, *counts: Any) -> None:
    if len(dims) < 3 or any(differ(count, dims[axis]) and 1 not in (count, dims[axis]) for count in counts):
        raise InvalidArgument(
            f"{counts[0]} means and {counts[1]} deviations do not fit a {'HWC' if axis == -1 else 'CHW'} "
            f"image of shape {list(dims)}",
            "normalize",
        )


@fused
def _normalize_tensor(img: Tensor, axis: int, mean: Any, std: Any) -> Tensor:
    img = as_inexact(img)
    fitted = (_collapse_equal(values, img.dims, axis) for values in (mean, std))
    given = (values if isinstance(values, Tensor) else from_array(np.array(values)) for values in fitted)
    shift, spread = (as_type(reshape_to(x, (product(x.dims),) + (1,) * ~axis), img.dtype) for x in given)
    _require_channels(img.dims, axis, shift.dims[0], spread.dims[0])
    return (img - shift) / spread


def erase(img: AnyImage, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> AnyImage:
    """Set the `h` by `w` pixels from row `i` and column `j` on to `v`, which broadcasts to them."""
    require_image(img)
    if _is_pil_image(img):
        erased = with_pixels(img, erase(np.array(img), i, j, h, w, v, inplace=True))
        if not inplace:
            return erased
        img.paste(erased)
        return img
    out = img if inplace else assign(img) if isinstance(img, Tensor) else img.copy()
    out[_region(img, i, j, h, w)] = v
    return out
