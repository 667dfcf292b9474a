"""Reading and decoding image files as steps of a program."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Extent
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.vision.decoded_images import upright_pixels
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.dispatch import primitive
from paddlewheel.tensor.tensor import Tensor

_CHANNELS: dict[str, Extent] = {"unchanged": UNKNOWN, "gray": 1, "rgb": 3}


@primitive(internal=True, effects=Effect.STATE, array_kernel=lambda path: np.fromfile(path, np.uint8))
def file_bytes(path: Path) -> TensorType:
    """What the file holds when the op runs. A loaded model cannot use it, so it cannot read users' files."""
    return TensorType((UNKNOWN,), DType.UINT8)


@primitive()
def decode_jpeg(x: Tensor, mode: str = "unchanged", place: None = None) -> TensorType:
    require_choice(mode, _CHANNELS, "mode")
    require_rank(x, 1)
    if x.dtype is not DType.UINT8:
        raise InvalidType(f"`x` is {x.dtype.label}, but must be uint8")
    return TensorType((_CHANNELS[mode], UNKNOWN, UNKNOWN), DType.UINT8)


@decode_jpeg.kernel
def _(x: Array, mode: str, place: None) -> Array:
    from PIL import Image  # slow to import

    try:
        with Image.open(io.BytesIO(x.tobytes()), formats=["JPEG"]) as image:
            is_gray = mode == "gray" or (mode == "unchanged" and image.mode == "L")
            pixels = upright_pixels(image, is_gray)
    except (OSError, Image.DecompressionBombError) as error:
        raise InvalidArgument(f"the bytes are not a whole JPEG image of a usable size ({error})") from None
    return pixels.transpose(2, 0, 1).copy()
