"""Reading image files."""

from __future__ import annotations

import io
import os
from pathlib import Path

from PIL import Image

from paddle.vision.transforms._editing import AnyImage
from paddlewheel.ir.graph import Array
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.vision.decoded_images import stored_pixels, upright_pixels
from paddlewheel.tensor.tensor import from_array

__all__ = ["get_image_backend", "image_load", "set_image_backend"]

_BACKENDS = ("pil", "cv2", "tensor")
_backend = "pil"


def set_image_backend(backend: str) -> None:
    """Choose what `image_load` returns by default: "pil", "cv2" or "tensor"."""
    global _backend
    require_choice(backend, _BACKENDS, "backend")
    _backend = backend


def get_image_backend() -> str:
    """The default backend of `image_load`."""
    return _backend


def image_load(path: str | os.PathLike[str], backend: str | None = None) -> AnyImage:
    """Read an image file.

    "pil" gives a PIL image, as it is stored. "cv2" gives an HWC array in BGR order and "tensor" a CHW tensor
    in RGB order; both are uint8, and turned upright as the file's EXIF data says.
    """
    backend = _backend if backend is None else backend
    require_choice(backend, _BACKENDS, "backend")
    if backend == "pil":
        return _opened(path)
    pixels = read_rgb(path)
    return pixels[..., ::-1].copy() if backend == "cv2" else from_array(pixels.transpose(2, 0, 1).copy())


def read_rgb(path: str | os.PathLike[str], upright: bool = True) -> Array:
    """An image file of any mode as an HWC array of uint8: as OpenCV reads it if `upright`, else as Pillow."""
    with _opened(path) as image:
        return upright_pixels(image) if upright else stored_pixels(image)


def _opened(path: str | os.PathLike[str]) -> Image.Image:
    image = Image.open(path)
    if image.format != "TIFF" or not image.filename:
        return image
    # Given its name, Pillow maps an uncompressed TIFF into memory, and scrambles one that lies on its side.
    image.close()
    return Image.open(io.BytesIO(Path(os.fsdecode(path)).read_bytes()))
