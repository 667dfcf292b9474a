"""Products of two vectors: dot, outer and cross."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import differ, shapes_differ
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.reduction import Axes, sum
from paddlewheel.ops.rules import NUMERIC, require_kind, require_rank
from paddlewheel.ops.shape.manipulation import existing_axis, roll
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

FIRST_AXIS_OF_THREE = 9
"""Paddle's value of `axis` for a cross product that is to find its axis."""


@composite()
def mv(x: Tensor, vec: Tensor) -> Tensor:
    require_rank(x, 2)
    require_rank(vec, 1, "vec")
    return matmul(x, vec)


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


def _chain_order(sizes: Sequence[int]) -> dict[tuple[int, int], tuple[int, int]]:
    """Matrix-chain ordering: for each run of factors `[start, stop)`, its least cost and best split."""
    best = {(start, start + 1): (0, 0) for start in range(len(sizes) - 1)}
    for length in range(2, len(sizes)):
        for start, stop in enumerate(range(length, len(sizes))):
            best[start, stop] = min(
                (best[start, cut][0] + best[cut, stop][0] + sizes[start] * sizes[cut] * sizes[stop], cut)
                for cut in range(start + 1, stop)
            )
    return best


@composite()
def multi_dot(x: Sequence[Tensor]) -> Tensor:
    if len(x) < 2 or any(y.ndim != 2 for y in x[1:-1]) or {x[0].ndim, x[-1].ndim} - {1, 2}:
        raise InvalidArgument(
            "needs two or more matrices, of which the first and the last may be vectors, "
            f"but got shapes {[list(y.dims) for y in x]}"
        )
    sizes = [(1, *x[0].dims)[-2], *(y.dims[0] for y in x[1:]), (*x[-1].dims, 1)[1]]
    best = _chain_order([size if isinstance(size, int) else 1 for size in sizes])

    def multiplied(start: int, stop: int) -> Tensor:
        cut = best[start, stop][1]
        return matmul(multiplied(start, cut), multiplied(cut, stop)) if cut else x[start]

    return multiplied(0, len(x))
