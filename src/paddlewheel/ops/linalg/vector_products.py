"""Products of two vectors: dot, outer and cross."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, product, shapes_differ
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.math.reduction import Axes, reduce_over, reduce_sum, sum
from paddlewheel.ops.rules import NUMERIC, require_kind
from paddlewheel.ops.shape.flip_roll import roll
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.ops.shape.views import raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

FIRST_AXIS_OF_THREE = 9
"""Paddle's value of `axis` for a cross product that is to find its axis."""


@composite(internal=True, inline=True, widens=True, promote=to_common_dtype)
def vecdot(x: Tensor, y: Tensor, axes: Axes) -> Tensor:
    return sum(conjugate(x) * y, axes)


def _axis_of_three(x: Tensor, y: Tensor, axis: int) -> tuple[int, ...]:
    require_kind(x, NUMERIC)
    axes = range(x.ndim) if axis == FIRST_AXIS_OF_THREE else [existing_axis(x, axis)]
    found = tuple(index for index in axes if not differ(x.dims[index], 3))[:1]
    if not found or shapes_differ(x.dims, y.dims):
        raise InvalidArgument(
            f"needs two equal shapes with size 3 on the axis, but got {list(x.dims)} and {list(y.dims)}"
        )
    return found


@composite(widens=True, promote=to_common_dtype)
def cross(x: Tensor, y: Tensor, axis: int = FIRST_AXIS_OF_THREE) -> Tensor:
    found = _axis_of_three(x, y, axis)
    return roll(x * roll(y, (-1,), found) - roll(x, (-1,), found) * y, (-1,), found)


@cross.typed
def _(x: Tensor, y: Tensor, axis: int) -> TensorType:
    """The default axis depends on the sizes, so the gradient too must wait for them."""
    _axis_of_three(x, y, axis)
    return x.tensor_type


@composite(widens=True)
def dot(x: Tensor, y: Tensor) -> Tensor:
    if x.ndim not in (1, 2) or shapes_differ(x.dims, y.dims):
        raise InvalidArgument(
            f"needs two equal shapes of 1 or 2 axes, but got {list(x.dims)} and {list(y.dims)}"
        )
    return reduce_over(reduce_sum, x * y, (-1,), keepdim=False)


@composite(internal=True, inline=True)
def outer(x: Tensor, y: Tensor) -> Tensor:
    return reshape_to(x, (product(x.dims), 1)) * raveled(y)
