"""From an image that Pillow has opened to the pixels that a viewer shows."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

import numpy as np

from paddlewheel.ir.graph import Array

if TYPE_CHECKING:
    from PIL import Image

_ORIENTATION_TAG = 0x0112
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
"""By EXIF orientation: whether rows and columns swap, and then the step along each."""


def stored_pixels(image: Image.Image, gray: bool = False, deep_from: int = 2**12) -> Array:
    """An image of any mode as an HWC array of uint8, in RGB or gray. Alpha is dropped.

    Integers that all lie below `deep_from` are clipped to 8 bits, and others are scaled from 16.
    """
    if image.mode == "F" or image.mode.startswith("I"):
        return _narrowed(np.asarray(image), deep_from)[..., None].repeat(1 if gray else 3, -1)
    if gray:
        return np.asarray(image.convert("L"))[..., None]
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))[..., :3]


def upright_pixels(image: Image.Image, gray: bool = False) -> Array:
    """As `stored_pixels`, but as OpenCV reads a file: turned upright, and with 16 bits always scaled."""
    pixels = stored_pixels(image, gray, 0 if image.mode.startswith("I;16") else 2**12)
    # Only now: Pillow turns a TIFF while it decodes it, and then drops the tag.
    swaps, down, across = _TURNS.get(_orientation(image), (False, 1, 1))
    return (pixels.swapaxes(0, 1) if swaps else pixels)[::down, ::across]


def _narrowed(pixels: Array, deep_from: int) -> Array:
    """Deep pixels as uint8.

    Pillow, and so Paddle, clips all values, which turns fractions black and a 16-bit photograph white.
    """
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels)
        pixels = np.rint(pixels * 255) if pixels.max() <= 1 and (pixels % 1).any() else pixels
    elif pixels.max() >= deep_from:
        pixels = pixels >> 8
    return pixels.clip(0, 255).astype(np.uint8)


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation. `ImageOps.exif_transpose` would rewrite all other tags, and fail on odd ones."""
    try:
        return image.getexif().get(_ORIENTATION_TAG, 1)
    except (SyntaxError, ValueError, struct.error):  # the metadata is damaged, but the pixels are whole
        return 1
