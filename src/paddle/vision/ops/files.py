"""Image files as tensors."""

from __future__ import annotations

import os
from pathlib import Path

from paddlewheel.ops.vision import image_files
from paddlewheel.tensor.tensor import Tensor


def read_file(filename: str | os.PathLike[str], name: str | None = None) -> Tensor:
    """The bytes of a file, as uint8. A program reads them anew at each run."""
    return image_files.file_bytes(Path(filename))


def decode_jpeg(x: Tensor, mode: str = "unchanged", name: str | None = None) -> Tensor:
    """The bytes of a JPEG file as an upright uint8 CHW image, in `mode` "unchanged", "gray" or "rgb"."""
    return image_files.decode_jpeg(x, mode, None)
