"""Running one recipe on any kind of image."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

import numpy as np
from PIL import Image

from paddle.base.mode import in_dynamic_mode
from paddle.vision.transforms._arrays import edit_array
from paddle.vision.transforms._picture import Picture, perform
from paddle.vision.transforms._pillow import Pillow
from paddle.vision.transforms._planes import edit_tensor
from paddlewheel.ops.vision.image_transforms import image_transform
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU
from paddlewheel.tensor.tensor import Tensor, from_array, on_device_of

P = ParamSpec("P")
R = TypeVar("R")
AnyImage: TypeAlias = Any
"""A Tensor (CHW or NCHW), a NumPy array (HWC or HW) or a PIL image."""


def is_array_image(image: object) -> bool:
    return isinstance(image, np.ndarray) and image.ndim in (2, 3)


def require_image(image: object) -> None:
    if not (isinstance(image, Tensor | Image.Image) or is_array_image(image)):
        got = f"an array of shape {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
        raise InvalidType(f"an image must be a Tensor, a PIL image or an array of 2 or 3 axes, but got {got}")


def is_recorded(image: AnyImage) -> bool:
    """Whether a transform of `image` joins a Program, which must draw anew at each run, and so with ops."""
    return not in_dynamic_mode() and isinstance(image, Tensor)


def image_size(image: AnyImage) -> Any:
    """The width and the height."""
    require_image(image)
    if isinstance(image, Image.Image):
        return image.size
    return (image.dims[-2:] if isinstance(image, Tensor) else image.shape[:2])[::-1]


def edit(image: AnyImage, recipe: Callable[..., Picture], *args: Any) -> AnyImage:
    """`recipe(picture, *args)`, as an image of the same kind. For a tensor or an array it is one dispatch.

    Arrays among `args` become tensors: pass so what changes from call to call.
    """
    if isinstance(image, Tensor):
        with on_device_of(image):
            return edit_tensor(image, recipe, _operands(args))
    require_image(image)
    with context.using(
        recorder=None, device=CPU
    ):  # these are Python's data, even while a Program is being built
        if isinstance(image, Image.Image):
            return perform(Pillow(image), recipe, _operands(args)).image
        return edit_array(image, recipe, _operands(args))


def _operands(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple([from_array(arg) if type(arg) is np.ndarray else arg for arg in args])


def fused(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function of ops one dispatch."""
    return cast(Callable[P, R], wraps(function)(lambda *args: image_transform(function, args)))
