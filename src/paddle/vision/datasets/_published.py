"""What the published image datasets share."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from paddle.framework.dtype import get_default_dtype
from paddle.io import Dataset
from paddle.vision.image import get_image_backend
from paddlewheel.ir.graph import Array
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import FailedAssertion

Transform: TypeAlias = Callable[[Any], Any]


class PublishedImages(Dataset[tuple[Any, Any]]):
    """Images are PIL images for the "pil" backend, and arrays of the default float type for "cv2"."""

    def __init__(
        self, mode: str, modes: Collection[str], transform: Transform | None, backend: str | None
    ) -> None:
        self.mode, self.transform, self.dtype = mode.lower(), transform, get_default_dtype()
        if self.mode not in modes:
            raise FailedAssertion(
                f"`mode` is {mode!r}, but must be one of {list(modes)}", type(self).__name__
            )
        self.backend = get_image_backend() if backend is None else backend
        require_choice(self.backend, ("pil", "cv2"), "backend")

    def _presented(self, pixels: Array) -> Any:
        image: Any = Image.fromarray(pixels.astype(np.uint8)) if self.backend == "pil" else pixels.copy()
        if self.transform is not None:
            image = self.transform(image)
        return image if self.backend == "pil" else image.astype(self.dtype)
