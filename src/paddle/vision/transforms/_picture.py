"""The interface that transforms need from an image, whatever its kind.

A recipe is a function `(picture, *args) -> picture`, such as a method of `Picture`. `_editing.edit` runs one
on a tensor, an array or a PIL image.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

from paddle.vision.transforms import _maps
from paddlewheel.ir.dims import Dims, Extent, smaller
from paddlewheel.ops.vision.image_transforms import image_transform
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Operand, Tensor

Fill: TypeAlias = tuple[float, ...]
Point: TypeAlias = tuple[float, ...]
Window: TypeAlias = Sequence[Any]
"""Top, left, height and width, as integers or 0-D tensors."""


class Picture(ABC):
    """An image that is being transformed.

    Arguments that may change from call to call are tensors, so that a new value needs no new plan.
    """

    size: Dims
    """Height and width."""
    point_offset: ClassVar[float] = 0
    """Added to the points that `perspective` is given: 0 if they name corners of pixels, 0.5 for centres."""

    @property
    def extent(self) -> Tensor:
        """`size` as a float64 tensor."""
        return _maps.vector(*self.size)

    def pivot(self, center: Point | None) -> Tensor:
        """The point `(x, y)` to turn about: `center`, or else the middle of the image."""
        if center is None:
            return _maps.vector(*reversed(self.size)) / 2
        return _maps.vector(*center)

    def resize(self, size: Extent | Dims, interpolation: str) -> Self:
        """Resize to `(height, width)`, or so that the shorter side has a single `size`."""
        if 0 in self.size:
            raise InvalidArgument(f"an image of size {list(self.size)} has no pixels to resize")
        if not isinstance(size, tuple):
            size = tuple(size * side // smaller(*self.size) for side in self.size)
        return self.resize_window((0, 0, *self.size), size, interpolation)

    def center_crop(self, size: Dims) -> Self:
        rows, columns = (side - kept for side, kept in zip(self.size, size))
        top, left = ((excess + excess // 2 % 2) // 2 for excess in (rows, columns))  # halves round to even
        return self.pad((-left, -top, left - columns, top - rows), (0,), "constant")

    def perspective(self, starts: Tensor, ends: Tensor, interpolation: str, fill: Fill) -> Self:
        points = (starts + self.point_offset, ends + self.point_offset)
        return self.warp(image_transform(_maps.perspective, points), interpolation, fill)

    @abstractmethod
    def affine(self, motion: Tensor, center: Point | None, interpolation: str, fill: Fill) -> Self: ...

    @abstractmethod
    def resize_window(self, window: Window, size: Dims, interpolation: str) -> Self: ...

    @abstractmethod
    def pad(self, margins: Dims, fill: Fill, mode: str) -> Self:
        """Add `margins` on the left, top, right and bottom. A negative margin cuts pixels off."""

    @abstractmethod
    def flip(self, axis: int) -> Self:
        """Reverse the width (`axis` -1) or the height (-2)."""

    @abstractmethod
    def warp(self, coefficients: Tensor, interpolation: str, fill: Fill) -> Self: ...

    @abstractmethod
    def rotate(
        self, angle: Operand, interpolation: str, expand: bool, center: Point | None, fill: Fill
    ) -> Self: ...

    @abstractmethod
    def to_grayscale(self, channels: int) -> Self: ...

    @abstractmethod
    def adjust(self, quality: str, factor: Tensor) -> Self:
        """Change the "brightness", "contrast", "saturation" or "hue"."""


def perform(picture: Picture, recipe: Callable[..., Picture], args: Sequence[Any]) -> Any:
    """`recipe(picture, *args)`. If `recipe` is a method of Picture, the picture's own override is called."""
    return getattr(type(picture), recipe.__name__, recipe)(picture, *args)
