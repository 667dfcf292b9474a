"""Resizing the spatial axes of a batch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from paddlewheel.ir.dims import Dims, Extent, below, larger, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.op import Op
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.math.rounding import floor
from paddlewheel.ops.rules import ORDERED, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.ops.vision.resampling import (
    as_float64,
    average_axis,
    cell_centres,
    interpolate_axis,
    saturate_cast,
)
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor, item_of

Scale = Sequence[float] | Tensor


class Resizing(NamedTuple):
    """How one axis is resized to `size`: `input_span` elements give `output_span` of the result."""

    axis: int
    size: Extent
    input_span: Extent
    output_span: Extent | float | Tensor

    @property
    def step(self) -> Tensor:
        """The distance in the input between neighbours in the result."""
        return as_float64(self.input_span) / as_float64(self.output_span)


def spatial_axes(x: Tensor, data_format: str) -> range:
    """Saved programs name the layout of any rank "NCHW" or "NHWC"."""
    require_choice(data_format, ("NCW", "NWC", "NCHW", "NHWC", "NCDHW", "NDHWC"), "data_format")
    return range(1, x.ndim - 1) if data_format.endswith("C") else range(2, x.ndim)


def _scaled(axis: int, size: Extent, factor: float | Tensor) -> Resizing:
    """The size is the product in float64, rounded down: 0.57 of 100 is 56, as in Paddle."""
    if not isinstance(factor, Tensor):
        if not 0 < factor < 2**31:
            raise InvalidArgument(f"a scale factor is {factor}, but must be positive and below 2**31")
        numerator, denominator = float(factor).as_integer_ratio()
        if denominator <= 1024:  # the product is exact, so a size that is unknown stays a formula
            return Resizing(axis, size * numerator // denominator, 1, factor)
        if isinstance(size, int):
            return Resizing(axis, math.floor(size * factor), 1, factor)
    return Resizing(axis, item_of(as_type(floor(as_float64(factor) * size), DType.INT64)), 1, factor)


def resizings(x: Tensor, data_format: str, sizes: Dims, scale: Scale, align_corners: bool) -> list[Resizing]:
    """For each spatial axis, by the `sizes` of the result or, if there are none, by `scale`."""
    require_kind(x, ORDERED)
    axes = spatial_axes(x, data_format)
    given: Any = sizes
    if sizes:
        found = [Resizing(axis, count, x.dims[axis], count) for axis, count in zip(axes, sizes)]
    else:
        given = unbind(reshape_to(scale, scale.dims or (1,)), 0) if isinstance(scale, Tensor) else scale
        given = [*given] * len(axes) if len(given) == 1 else given
        found = [_scaled(axis, x.dims[axis], factor) for axis, factor in zip(axes, given)]
    if len(given) != len(axes):
        raise InvalidArgument(
            f"shape {list(x.dims)} needs {len(axes)} sizes or factors, but got {len(given)}"
        )
    counts = [each.size for each in found]
    if any(below(size, 1) for size in (*counts, *(x.dims[axis] for axis in axes))):
        raise InvalidArgument(f"cannot resize shape {list(x.dims)} to {counts}: sizes must be positive")
    if counts == [x.dims[axis] for axis in axes]:
        return []
    if align_corners:
        return [_from_start(Resizing(axis, n, x.dims[axis] - 1, larger(n - 1, 1))) for axis, n, _, _ in found]
    return found


def _from_start(resizing: Resizing) -> Resizing:
    """With a step of 0 if the result has one element, which then comes from the start of the axis."""
    return resizing._replace(input_span=resizing.input_span * smaller(resizing.size - 1, 1))


def _nearest(x: Tensor, found: Sequence[Resizing], align_corners: bool) -> Tensor:
    indices = []
    for resizing in found:
        axis, count, _, _ = resizing
        # In float32, which decides on which side of a tie Paddle's pixel lies.
        at = as_float64(as_type(iota(count), DType.FLOAT32) * as_type(resizing.step, DType.FLOAT32))
        index = minimum(as_type(at + 0.5 if align_corners else at, DType.INT64), x.dims[axis] - 1)
        indices.append(reshape_to(index, (count,) + (1,) * (found[-1].axis - axis)))
    return take(x, indices, found[0].axis) if found else x


def resize_axis(x: Tensor, resizing: Resizing, filter: str, align_corners: bool, align_mode: int) -> Tensor:
    """`x`, as floats, with one axis resized by the linear or the cubic filter."""
    axis, count, _, _ = resizing
    from_zero = align_corners or (align_mode == 1 and filter == "linear")
    at = as_float64(iota(count)) * resizing.step if from_zero else cell_centres(count, resizing.step)
    return interpolate_axis(x, axis, at, filter, x.dims[axis])


def _interp(name: str, filter: str, ranks: tuple[int, ...]) -> Op[..., Tensor]:
    @composite(name=name, widens=filter != "nearest")
    def interp(
        x: Tensor,
        out_size: Tensor | None,
        size_tensor: Sequence[Tensor] | None,
        scale_tensor: Tensor | None,
        data_format: str = "NCHW",
        out_d: Extent = 0,
        out_h: Extent = 0,
        out_w: Extent = 0,
        scale: Sequence[float] = (),
        interp_method: str = "bilinear",
        align_corners: bool = True,
        align_mode: int = 1,
    ) -> Tensor:
        """The first that is given decides: `size_tensor`, `out_size`, `scale_tensor`, `scale`, `out_*`.

        `interp_method` only repeats the op's name, except in `interp_antialias`.
        """
        require_rank(x, x.ndim if x.ndim in ranks else ranks[0])
        require_choice(align_mode, (0, 1), "align_mode")
        factors = scale if scale_tensor is None else scale_tensor
        if size_tensor:
            sizes = tuple(item_of(full((), size, DType.INT64)) for size in size_tensor)
        elif out_size is not None:
            out_size = reshape_to(out_size, (x.ndim - 2,))
            sizes = tuple(item_of(out_size, index) for index in range(x.ndim - 2))
        else:
            sizes = () if scale_tensor is not None or scale else (out_d, out_h, out_w)[5 - x.ndim :]
        if filter == "antialiased":
            require_choice(interp_method, ("bilinear", "bicubic"), "interp_method")
            return antialiased_interp(x, sizes, factors, data_format, interp_method[2:], align_corners)
        out, found = x, resizings(x, data_format, sizes, factors, align_corners)
        if filter == "nearest":
            return _nearest(x, found, align_corners)
        for resizing in map(_from_start, found) if x.ndim == 4 else found:  # Paddle does so only for images
            out = resize_axis(out, resizing, filter, align_corners, align_mode)
        if x.dtype is DType.UINT8 and found:  # Paddle truncates; the margin keeps a flat area at its level
            out = floor(out + 1e-4)
        return saturate_cast(out, x.dtype)

    return interp


nearest_interp = _interp("nearest_interp", "nearest", (4, 3, 5))
linear_interp = _interp("linear_interp", "linear", (3,))
bilinear_interp = _interp("bilinear_interp", "linear", (4,))
trilinear_interp = _interp("trilinear_interp", "linear", (5,))
bicubic_interp = _interp("bicubic_interp", "cubic", (4,))
interp_antialias = _interp("interp_antialias", "antialiased", (4,))


@composite(internal=True, inline=True, widens=True)
def antialiased_interp(
    x: Tensor, sizes: Dims, scale: Scale, data_format: str, filter: str, align_corners: bool
) -> Tensor:
    """Resizing in which every element of `x` counts, however small the result."""
    require_rank(x, 4)
    out = x
    for resizing in resizings(x, data_format, sizes, scale, align_corners):
        out = average_axis(out, resizing.axis, resizing.size, resizing.step, filter, x.dims[resizing.axis])
    return saturate_cast(out, x.dtype)
