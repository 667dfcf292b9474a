"""The coefficients of warps, as float64 tensors.

With `(a, b, c, d, e, f[, g, h])`, the point `(x, y)` of the result comes from `(ax + by + c, dx + ey + f)`,
divided by `gx + hy + 1`. The origin is the top left corner of the top left pixel, as in Pillow.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.math.arithmetic import abs
from paddlewheel.ops.math.reduction import reduce_sum
from paddlewheel.ops.math.rounding import ceil, floor
from paddlewheel.ops.math.transcendental import cos, sin, tan
from paddlewheel.ops.shape.concat_split import concat, stack, unbind
from paddlewheel.ops.shape.flip_roll import roll
from paddlewheel.ops.shape.views import narrow, reshape_to
from paddlewheel.ops.vision.resampling import as_float64
from paddlewheel.tensor.tensor import Operand, Tensor

_DEGREE = math.pi / 180


def affine(motion: Tensor, center: Tensor) -> Tensor:
    """`motion` holds the clockwise angle, the shifts in x and y, the scale, and the shears in x and y."""
    angle, shift_x, shift_y, scale, shear_x, shear_y = unbind(motion, 0)
    x, y = unbind(center, 0)
    cosine, sine = cos(angle * _DEGREE) / scale, sin(angle * _DEGREE) / scale
    slant_x, slant_y = tan(shear_x * _DEGREE), tan(shear_y * _DEGREE)
    d, e = slant_y * cosine - sine, slant_y * sine + cosine
    a, b = cosine + slant_x * d, sine + slant_x * e
    to_x, to_y = x + shift_x, y + shift_y
    return stack([a, b, x - a * to_x - b * to_y, d, e, y - d * to_x - e * to_y], 0)


def affine_of_array(motion: Tensor) -> Tensor:
    """`motion` as Paddle reads it for arrays: counter-clockwise about the first pixel, shears swapped."""
    angle, shift_x, shift_y, scale, shear_x, shear_y = unbind(motion, 0)
    cosine, sine = cos(angle * _DEGREE) * scale, sin(angle * _DEGREE) * scale
    slant_x, slant_y = tan(shear_x * _DEGREE), tan(shear_y * _DEGREE)
    a, b = cosine - slant_y * sine, sine + slant_y * cosine
    d, e = slant_x * cosine - sine, cosine + slant_x * sine
    determinant = a * e - b * d
    a, b, d, e = (entry / determinant for entry in (e, -b, -d, a))
    to_x, to_y = shift_x + 0.5, shift_y + 0.5
    return stack([a, b, 0.5 - a * to_x - b * to_y, d, e, 0.5 - d * to_x - e * to_y], 0)


def rotation(angle: Operand, center: Tensor, shift: Sequence[Operand] = (0, 0)) -> Tensor:
    """The warp that turns counter-clockwise by `angle` degrees about `center`, and then shifts."""
    return affine(vector(-angle, *shift, 1, 0, 0), center)


def bounding_size(coefficients: Tensor, size: Dims, origin: float = 0) -> list[Tensor]:
    """The height and width, in whole pixels, that an image covers under an affine map.

    The pixel grid has a corner at the fraction `origin` of the image's height and width.
    """
    a, b, c, d, e, f = unbind(coefficients, 0)
    (height, width), sizes = size, []
    for by_x, by_y, offset, side in ((d, e, f, height), (a, b, c, width)):
        middle = (by_x * width + by_y * height) / 2 + offset - as_float64(side) * origin
        reach = (abs(by_x) * width + abs(by_y) * height) / 2 - 1e-9  # the cosine of 90° is not quite 0
        sizes.append(as_type(ceil(middle + reach) - floor(middle - reach), DType.INT64))
    return sizes


def perspective(starts: Tensor, ends: Tensor) -> Tensor:
    """The warp that takes four points, of shape [4, 2], to four others."""
    corners, _, weights = _projective_basis(starts)
    _, sides, end_weights = _projective_basis(ends)
    terms = reshape_to(corners * (weights / end_weights), (3, 3, 1)) * reshape_to(sides, (3, 1, 3))
    matrix = reshape_to(reduce_sum(terms, (0,)), (9,))
    return narrow(matrix, 0, 0, 8) / narrow(matrix, 0, 8, 1)


def _projective_basis(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The first three points, the lines opposite them, and the weights with which they sum to the fourth."""
    points = concat([points, full((4, 1), 1, points.dtype)], 1)
    corners = narrow(points, 0, 0, 3)
    sides = roll(corners, (-1, -1), (0, 1)) * roll(corners, (-2, -2), (0, 1))
    sides = sides - roll(corners, (-1, -2), (0, 1)) * roll(corners, (-2, -1), (0, 1))
    return corners, sides, reduce_sum(sides * narrow(points, 0, 3, 1), (1,))


def vector(*numbers: Operand) -> Tensor:
    return stack([as_float64(number) for number in numbers], 0)
