"""Colour arithmetic on float tensors of shape [..., C, H, W], which are gray or RGB."""

from __future__ import annotations

from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.arithmetic import clip, maximum, minimum
from paddlewheel.ops.shape.views import narrow
from paddlewheel.tensor.tensor import Tensor


def channels(x: Tensor) -> list[Tensor]:
    return [narrow(x, x.ndim - 3, channel, 1) for channel in range(3)]


def gray(x: Tensor, luma: tuple[float, float, float]) -> Tensor:
    if x.dims[-3] == 1:
        return x
    red, green, blue = channels(x)
    return red * luma[0] + green * luma[1] + blue * luma[2]


def scaled_hue(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The hue in sixths of the HSV colour wheel times the chroma, the value, and the chroma."""
    red, green, blue = channels(x)
    value = maximum(maximum(red, green), blue)
    chroma = value - minimum(minimum(red, green), blue)
    hue = where(
        value == red, green - blue, where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    )
    return hue, value, chroma


def from_hsv(hue: Tensor, value: Tensor, chroma: Tensor) -> Tensor:
    """RGB, from a hue in sixths of the wheel."""
    sector = (hue + (5 - 2 * positions((3, 1, 1), 0))) % 6
    return value - chroma * clip(minimum(sector, 4 - sector), 0, 1)


def turn_hue(x: Tensor, turns: Tensor) -> Tensor:
    if x.dims[-3] == 1:
        return x
    hue, value, chroma = scaled_hue(x)
    return from_hsv(hue / where(chroma == 0, 1, chroma) + 6 * turns, value, chroma)
