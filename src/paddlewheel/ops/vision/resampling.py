"""Reading a tensor between its elements: the filters under resizing, warping and `grid_sample`.

Element `i` lies at position `i`. Positions are tensors, so a new window or angle is not a new signature.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from paddlewheel.ir.dims import Extent, larger
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import abs, clip, maximum
from paddlewheel.ops.math.reduction import reduce_sum, sum
from paddlewheel.ops.math.rounding import floor, rint
from paddlewheel.ops.math.transcendental import sin
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Operand, Tensor


def as_float64(value: Operand) -> Tensor:
    """A number, a size or a tensor as float64, in which positions are computed."""
    return as_type(value, DType.FLOAT64) if isinstance(value, Tensor) else full((), value, DType.FLOAT64)


def working_dtype(dtype: DType) -> DType:
    """The float type in which elements of `dtype` are mixed."""
    is_wide = dtype.itemsize > (4 if dtype.kind is Kind.FLOAT else 2)
    return DType.FLOAT64 if is_wide else DType.FLOAT32


def saturate_cast(x: Tensor, dtype: DType) -> Tensor:
    """`x` as the nearest values that `dtype` holds."""
    if x.dtype is dtype or dtype.is_inexact:
        return as_type(x, dtype)
    if dtype is DType.BOOL:
        return x >= 0.5
    limits = np.iinfo(dtype.numpy)
    return as_type(clip(rint(x), float(limits.min), math.nextafter(limits.max + 0.25, 0)), dtype)


def _cubic(distance: Tensor, slope: float) -> Tensor:
    """Keys' kernel, which has this `slope` at distance 1."""
    near = ((slope + 2) * distance - (slope + 3)) * distance * distance + 1
    far = slope * (((distance - 5) * distance + 8) * distance - 4)
    return where(distance <= 1, near, where(distance < 2, far, 0))


def _lanczos(fraction: Tensor) -> list[Tensor]:
    """The eight weights of the Lanczos-4 filter, `sinc(d) * sinc(d / 4)`, normalised to a sum of 1."""
    angles = [maximum(abs(fraction - offset), 1e-6) * math.pi for offset in range(-3, 5)]
    weights = [sin(angle) * sin(angle / 4) / (angle * angle) for angle in angles]
    total = reduce(operator.add, weights)
    return [weight / total for weight in weights]


_WEIGHTS: dict[str, Callable[[Tensor], list[Tensor]]] = {
    "linear": lambda t: [1 - t, t],
    "cubic": lambda t: [_cubic(distance, -0.75) for distance in (1 + t, t, 1 - t, 2 - t)],
    "lanczos": _lanczos,
}
"""By filter: the weights of the elements around a position, from its fractional part."""


def filter_taps(at: Tensor, filter: str, dtype: DType) -> list[tuple[Tensor, Tensor]]:
    """The index and the weight of each element that contributes to a position."""
    before = floor(at)
    weights = _WEIGHTS[filter](as_type(at - before, working_dtype(dtype)))
    index = as_type(before, DType.INT64)
    return [(index + offset, weight) for offset, weight in enumerate(weights, 1 - len(weights) // 2)]


def broadcast_on_axis(values: Tensor, x: Tensor, axis: int) -> Tensor:
    """`values` with trailing axes of size 1, so that they broadcast along `axis` of `x`."""
    return reshape_to(values, values.dims + (1,) * (x.ndim - axis - 1))


def cell_centres(count: Extent, step: Tensor) -> Tensor:
    """The positions of the centres of `count` cells, each `step` elements wide."""
    return (as_float64(iota(count)) + 0.5) * step - 0.5


def interpolate_axis(
    x: Tensor, axis: int, at: Tensor, filter: str, length: Operand, start: Operand = 0
) -> Tensor:
    """`x`, as floats, at positions in a window on one axis. The window's end elements continue beyond it."""
    terms = [
        take(x, [clip(index, 0, length - 1) + start], axis) * broadcast_on_axis(weight, x, axis)
        for index, weight in filter_taps(at, filter, x.dtype)
    ]
    return reduce(operator.add, terms)


def _overlap(distance: Tensor, step: Tensor) -> Tensor:
    return clip((step + 1) / 2 - distance, 0, 1)


_AVERAGES: dict[str, tuple[int, Callable[[Tensor, Tensor], Tensor]]] = {
    "overlap": (1, _overlap),
    "touch": (1, lambda distance, step: as_float64(_overlap(distance, step) > 1e-9)),
    "linear": (2, lambda distance, step: maximum(1 - distance / maximum(step, 1), 0)),
    "cubic": (4, lambda distance, step: _cubic(distance / maximum(step, 1), -0.5)),
}
"""By filter: how many cells it spans, and the weight of an element at a distance from the cell's middle."""


def average_axis(
    x: Tensor, axis: int, count: Extent, step: Tensor, filter: str, length: Operand, start: Operand = 0
) -> Tensor:
    """Weighted means of `x` around `count` cells of a window, by a filter that widens with `step`."""
    span, weigh = _AVERAGES[filter]
    reach = span * (x.dims[axis] // larger(count - 1, 1) + 1) // 2 + 1
    at = reshape_to(cell_centres(count, step), (count, 1))
    index = as_type(floor(at), DType.INT64) + (iota(2 * reach + 2) - reach)
    weights = where((index >= 0) & (index < length), weigh(abs(as_float64(index) - at), step), 0)
    weights = as_type(weights / reduce_sum(weights, (1,)), working_dtype(x.dtype))
    weights = broadcast_on_axis(weights, x, axis)
    values = take(x, [clip(index, 0, length - 1) + start], axis)
    return sum(where(weights == 0, 0, values) * weights, (axis + 1,))


def sample_at(
    x: Tensor, at: Sequence[Tensor], filter: str, fill: Operand = 0, leading: Sequence[Tensor] = ()
) -> Tensor:
    """`x` at points on its last axes, with `fill` all around it. `leading` indexes the axes before those."""
    sizes = x.dims[-len(at) :]
    # Far points and NaN must not reach the cast to integers.
    at = [where(abs(position) < 2.0**40, position, -9.0) for position in at]

    def read(indices: Sequence[Tensor]) -> Tensor:
        nearest = [clip(index, 0, size - 1) for index, size in zip(indices, sizes)]
        inside = reduce(operator.and_, map(operator.eq, indices, nearest))
        return where(inside, take(x, [*leading, *nearest], x.ndim - len(at) - len(leading)), fill)

    if filter == "nearest":
        return read([as_type(rint(position), DType.INT64) for position in at])
    corners = (zip(*taps) for taps in itertools.product(*(filter_taps(p, filter, x.dtype) for p in at)))
    terms = [read(indices) * reduce(operator.mul, weights) for indices, weights in corners]
    return saturate_cast(reduce(operator.add, terms), x.dtype)
