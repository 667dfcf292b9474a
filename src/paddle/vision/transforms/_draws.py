"""The random parameters of transforms that run eagerly.

They come from Python's and NumPy's global generators, by the same calls in the same order as in Paddle, so
seeds give the same images. `_recorded_draws` has the counterparts for a Program.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from paddle.framework.shared_generators import numpy_generator, python_generator
from paddle.vision.transforms._settings import Range

ATTEMPTS = 10
Pixels = tuple[int, ...]


def number(bounds: Range) -> float:
    return python_generator().uniform(*bounds)


def chance(probability: float) -> bool:
    return python_generator().random() < probability


def offset(rows: int, columns: int) -> Pixels:
    """Top and left, from 0 to `rows` and to `columns`."""
    if rows == columns == 0:
        return 0, 0
    source = python_generator()
    return source.randint(0, rows), source.randint(0, columns)


def rectangles(source: Any, area: int, scale: Range, ratio: Range, count: int) -> Iterator[Pixels]:
    """The sides of `count` rectangles. The first is `ratio` times the second."""
    for _ in range(count):
        share = source.uniform(*scale) * area
        shape = math.exp(source.uniform(*map(math.log, ratio)))
        yield round(math.sqrt(share * shape)), round(math.sqrt(share / shape))


def crop_window(rows: int, columns: int, scale: Range, ratio: Range, attempts: int) -> Pixels:
    """Top, left, height and width. If no attempt fits, the largest central window of an allowed shape."""
    for width, height in rectangles(numpy_generator(), rows * columns, scale, ratio, attempts):
        if 0 < width <= columns and 0 < height <= rows:
            source = python_generator()
            return source.randint(0, rows - height), source.randint(0, columns - width), height, width
    height = min(max(round(columns / ratio[0]), 1), rows)
    width = min(max(round(rows * ratio[1]), 1), columns)
    return (rows - height) // 2, (columns - width) // 2, height, width


def motion(
    size: Sequence[int], degrees: Range, translate: Range | None, scale: Range | None, shear: Range | None
) -> tuple[float, Pixels, float, Range]:
    """The angle, shifts, scale and shears for `affine`. `size` is the width and the height."""
    draw = python_generator().uniform
    angle = draw(*degrees)
    shifts = tuple(int(draw(-share * side, share * side)) for share, side in zip(translate or (), size))
    factor = draw(*scale) if scale else 1.0
    shears = [draw(*pair) if pair else 0.0 for pair in ((shear or ())[:2], (shear or ())[2:])]
    return angle, shifts or (0, 0), factor, tuple(shears)


def corners(width: int, height: int, distortion: float) -> tuple[list[list[int]], list[list[int]]]:
    """The corner pixels clockwise from the top left, and each moved inward, as `(x, y)`."""
    draw = python_generator().uniform

    def moved(side: int, is_far: int) -> int:
        reach = int(distortion * (side // 2)) + 1
        return int(draw(side - reach, side) if is_far else draw(0, reach))

    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    starts = [[x * (width - 1), y * (height - 1)] for x, y in square]
    return starts, [[moved(width, x), moved(height, y)] for x, y in square]
