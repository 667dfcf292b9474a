"""The ways in which users spell the settings of transforms, checked and made hashable."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from paddle._arguments import as_dims, per_axis
from paddlewheel.ir.dims import Dims
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument, InvalidType

Numbers: TypeAlias = float | Sequence[float]
Size: TypeAlias = int | Sequence[int]
Range: TypeAlias = tuple[float, ...]


def as_numbers(value: Any, name: str, *counts: int) -> tuple[float, ...]:
    """One number or several, as a tuple of floats. If `counts` are given, its length must be one of them."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise InvalidType(f"`{name}` must be made of numbers, but got {value!r}")
    if counts and array.size not in counts:
        raise InvalidArgument(f"`{name}` is {value!r}, but must be {' or '.join(map(str, counts))} numbers")
    return tuple(array.astype(float).ravel().tolist())


def as_range(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> Range:
    """A pair of bounds."""
    first, last = as_numbers(value, name, 2)
    if not low <= first <= last <= high:
        raise InvalidArgument(f"`{name}` is {value!r}, but must be an ascending pair in [{low}, {high}]")
    return first, last


def as_spread(
    value: Any, name: str, centre: float = 0, low: float = -math.inf, high: float = math.inf
) -> Range:
    """A pair of bounds, from either such a pair or the greatest distance from `centre`."""
    if np.ndim(value):  # an unbounded pair may come in either order
        return as_numbers(value, name, 2) if low == -math.inf else as_range(value, name, low, high)
    if value < 0:
        raise InvalidArgument(f"`{name}` is {value}, but a single number must not be negative")
    return as_range((max(centre - value, low), centre + value), name, low, high)


def as_share(value: float, name: str) -> float:
    if not 0 <= value <= 1:
        raise InvalidArgument(f"`{name}` is {value}, but must be between 0 and 1")
    return float(value)


def as_size(size: Any) -> Dims:
    """Height and width."""
    sizes = per_axis(size, 2, "size")
    if any(isinstance(each, int) and each < 1 for each in sizes):
        raise InvalidArgument(f"`size` is {size}, but must be positive")
    return sizes


def as_margins(padding: Any, padding_mode: str) -> Dims:
    """Left, top, right and bottom."""
    require_choice(padding_mode, ("constant", "edge", "reflect", "symmetric"), "padding_mode")
    amounts = as_dims(padding)
    if len(amounts) not in (1, 2, 4):
        raise InvalidArgument(f"`padding` is {padding}, but must be 1, 2 or 4 integers")
    return amounts * (4 // len(amounts))


def as_fill(fill: Any) -> tuple[float, ...]:
    """One value for all channels, or one for each."""
    return as_numbers(0 if fill is None else fill, "fill")


def as_center(center: Any) -> tuple[float, ...] | None:
    return None if center is None else as_numbers(center, "center", 2)


def as_ratios(value: Any) -> Range:
    """A pair of positive bounds."""
    bounds = as_range(value, "ratio", 0)
    if not bounds[0]:
        raise InvalidArgument(f"`ratio` is {value!r}, but must be positive")
    return bounds
