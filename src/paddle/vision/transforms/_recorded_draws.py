"""The random parameters of transforms, drawn with ops, so that a Program draws them anew at each run."""

from __future__ import annotations

import math

from paddle.vision.transforms._draws import ATTEMPTS
from paddle.vision.transforms._maps import vector
from paddle.vision.transforms._settings import Range
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import checked_index
from paddlewheel.ops.math.arithmetic import clip, minimum, sqrt
from paddlewheel.ops.math.reduction import reduce_min, sum
from paddlewheel.ops.math.rounding import floor, rint, trunc
from paddlewheel.ops.math.transcendental import exp
from paddlewheel.ops.random.generation import uniform
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor


def _between(bounds: Range, *shape: int) -> Tensor:
    return uniform(shape, DType.FLOAT64, bounds[0], bounds[1])


def _below(bound: Tensor) -> Tensor:
    """Whole numbers from 0 up to, but without, `bound`."""
    return floor(uniform(bound.dims, DType.FLOAT64, 0, 1) * bound)


def _as_int64(*numbers: Tensor) -> tuple[Tensor, ...]:
    return tuple(as_type(number, DType.INT64) for number in numbers)


def _rectangles(area: Tensor, scale: Range, ratio: Range) -> tuple[Tensor, Tensor]:
    """The sides of some rectangles. The first is `ratio` times the second."""
    areas = area * _between(scale, ATTEMPTS)
    ratios = exp(_between(tuple(map(math.log, ratio)), ATTEMPTS))
    return rint(sqrt(areas * ratios)), rint(sqrt(areas / ratios))


def _first(fits: Tensor, *sides: Tensor) -> list[Tensor]:
    """The sides of the first attempt that fits, or zeros."""
    attempts = iota(ATTEMPTS)
    chosen = attempts == reduce_min(where(fits, attempts, ATTEMPTS), (0,))
    return [sum(where(chosen, side, 0)) for side in sides]


def number(bounds: Range) -> Tensor:
    return _between(bounds)


def chance(probability: float) -> Tensor:
    return _between((0, 1)) < probability


def order(count: int) -> Tensor:
    """A random permutation. Keys are ranked by counting the smaller ones, since a sort would not fuse."""
    keys = _between((0, 1), count)
    return sum(reshape_to(keys, (count, 1)) > keys, (1,))


def offset(room: Tensor) -> Tensor:
    """Top and left, each from 0 to its `room`."""
    corner, choices = _as_int64(_below(room + 1), room + 1)
    return checked_index(corner, choices)


def crop_window(size: Tensor, scale: Range, ratio: Range) -> tuple[Tensor, ...]:
    """Top, left, height and width. If no attempt fits, the largest central window of an allowed shape."""
    rows, columns = unbind(size, 0)
    widths, heights = _rectangles(rows * columns, scale, ratio)
    fits = (minimum(heights, widths) > 0) & (heights <= rows) & (widths <= columns)
    height, width = _first(fits, heights, widths)
    found = height > 0
    height = where(found, height, clip(rint(columns / ratio[0]), 1, rows))
    width = where(found, width, clip(rint(rows * ratio[1]), 1, columns))
    top, left = (where(found, _below(room + 1), floor(room / 2)) for room in (rows - height, columns - width))
    return _as_int64(top, left, height, width)


def erased_window(size: Tensor, probability: float, scale: Range, ratio: Range) -> tuple[Tensor, ...]:
    """Top, left, height and width. The window is empty with `1 - probability`, or if no attempt fits."""
    rows, columns = unbind(size, 0)
    heights, widths = _rectangles(rows * columns, scale, ratio)
    height, width = _first(chance(probability) & (heights < rows) & (widths < columns), heights, widths)
    return _as_int64(_below(rows - height + 1), _below(columns - width + 1), height, width)


def motion(size: Tensor, degrees: Range, translate: Range, scale: Range, shear: Range) -> Tensor:
    """A random `motion` for `_maps.affine`. The shifts are whole pixels."""
    shifts = [
        trunc(_between((-share, share)) * side) for share, side in zip(translate, unbind(size, 0)[::-1])
    ]
    return vector(_between(degrees), *shifts, _between(scale), _between(shear[:2]), _between(shear[2:]))


def corners(size: Tensor, distortion: float) -> tuple[Tensor, Tensor]:
    """The corner pixels clockwise from the top left, and each moved inward, as `(x, y)`."""
    rows, columns = unbind(size, 0)
    extent, is_far = vector(columns, rows), reshape_to(vector(0, 0, 1, 0, 1, 1, 0, 1), (4, 2))
    starts, inward = is_far * (extent - 1), 1 - 2 * is_far
    return starts, starts + inward * floor(
        _between((0, 1), 4, 2) * (floor(floor(extent / 2) * distortion) + 1)
    )
