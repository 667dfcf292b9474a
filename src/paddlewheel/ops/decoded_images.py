"""From an image that Pillow has opened to the pixels that a viewer shows."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

import numpy as np

from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.ir import Array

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


def upright_pixels(image: Image.Image, gray: bool = False) -> Array:
    """An image of any mode as an HWC array of uint8, in RGB or gray. Alpha is dropped."""
    if image.mode == "F" or image.mode.startswith("I"):  # Pillow would clip these instead of scaling them
        pixels = _narrowed(np.asarray(image))[..., None].repeat(1 if gray else 3, -1)
    elif gray:
        pixels = np.asarray(image.convert("L"))[..., None]
    else:
        pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))[..., :3]
    # Only now: Pillow turns a TIFF while it decodes it, and then drops the tag.
    swaps, down, across = _TURNS.get(_orientation(image), (False, 1, 1))
    return (pixels.swapaxes(0, 1) if swaps else pixels)[::down, ::across]


def _narrowed(pixels: Array) -> Array:
    white = 1 if pixels.dtype.kind == "f" else 65535
    lowest, highest = pixels.min(), pixels.max()
    if not 0 <= lowest <= highest <= white:
        raise InvalidArgument(
            f"the image has values from {lowest} to {highest}, but only those from 0 to {white} have a "
            "meaning in 8 bits; open it with Pillow and scale it"
        )
    return (np.rint(pixels * 255) if white == 1 else pixels >> 8).astype(np.uint8)


def _orientation(image: Image.Image) -> int:
    """`ImageOps.exif_transpose` also writes all the other tags anew, and fails on any odd one."""
    try:
        return image.getexif().get(_ORIENTATION_TAG, 1)
    except (SyntaxError, ValueError, struct.error):  # the metadata is damaged, but the pixels are whole
        return 1
