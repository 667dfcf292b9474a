"""Resizing and sampling of images, signals and volumes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle._arguments import (
    ShapeLike,
    SizeLike,
    as_count,
    as_dims,
    is_list,
    per_axis,
    require_tensor,
)
from paddle._keywords import also_named
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.nn.pooling import adaptive_average
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.ops.vision import grids, interpolation
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["affine_grid", "grid_sample", "interpolate", "upsample"]

ScaleLike = float | Sequence[float | Tensor] | Tensor

_OPS = {
    "nearest": interpolation.nearest_interp,
    "linear": interpolation.linear_interp,
    "bilinear": interpolation.bilinear_interp,
    "trilinear": interpolation.trilinear_interp,
    "bicubic": interpolation.bicubic_interp,
}


_MODES = (*_OPS, "area")
_LAYOUTS = {1: ("NCW", "NWC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def _truncated(size: Any) -> Any:
    """As in Paddle, a size such as `height / 2` loses its fraction."""
    return [*map(as_count, size)] if is_list(size) and not isinstance(size, Tensor) else size


@on_operands_device
def _as_scale(factor: ScaleLike | None) -> interpolation.Scale:
    if type(factor) is float or type(factor) is int:
        return (float(factor),)
    if factor is None or isinstance(factor, Tensor):
        return () if factor is None else factor
    if isinstance(factor, list | tuple) and any(isinstance(each, Tensor) for each in factor):
        return stack([full((), each, DType.FLOAT32) for each in factor], 0)
    return tuple(np.asarray(factor, float).ravel().tolist())


@also_named(input="x")
def interpolate(
    x: Tensor,
    size: ShapeLike | SizeLike | None = None,
    scale_factor: ScaleLike | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resize the one to three spatial axes of `x`, to a `size` or by a `scale_factor`.

    `mode` is "nearest", "linear", "bilinear", "trilinear", "bicubic" or "area". Element `i` of the result
    lies at `(i + 0.5) / scale - 0.5` in `x`, or at `i / scale` in the linear modes with `align_mode=1`. With
    `align_corners`, the first and last elements of both coincide. `antialias` filters as Pillow does.
    """
    require_tensor("interpolate", x)
    mode, rank = mode.lower(), x.ndim - 2
    require_choice(mode, _MODES, "mode")
    if not 1 <= rank <= 3:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have 3, 4 or 5 axes", "interpolate")
    layouts = _LAYOUTS[rank]
    layout = layouts[0] if data_format is None else data_format.upper()
    require_choice(layout, layouts, "data_format")
    if (size is None) == (scale_factor is None):
        raise InvalidArgument("needs either `size` or `scale_factor`", "interpolate")
    if recompute_scale_factor and size is not None:
        raise InvalidArgument("`recompute_scale_factor` needs `scale_factor`, not `size`", "interpolate")
    if align_corners and mode in ("nearest", "area"):
        raise InvalidArgument(f"`align_corners` has no meaning in mode {mode!r}", "interpolate")
    if antialias and mode not in ("bilinear", "bicubic"):
        raise InvalidArgument(f"`antialias` needs mode 'bilinear' or 'bicubic', not {mode!r}", "interpolate")

    sizes: Dims = () if size is None else per_axis(_truncated(size), rank, "size")
    scale = _as_scale(scale_factor)
    if recompute_scale_factor or mode == "area":
        counts = tuple(each.size for each in interpolation.resizings(x, layout, sizes, scale, False))
        sizes, scale = counts or tuple(x.dims[axis] for axis in interpolation.spatial_axes(x, layout)), ()
    if mode == "area":
        channel = layout.index("C")
        return move_axis(adaptive_average(move_axis(x, channel, 1), sizes), 1, channel)
    if antialias:
        filter = mode.removeprefix("bi")
        return interpolation.antialiased_interp(x, sizes, scale, layout, filter, bool(align_corners))
    scale_tensor, scale = (scale, ()) if isinstance(scale, Tensor) else (None, scale)
    out_dhw = (-1, -1, -1, *sizes)[-3:]
    return _OPS[mode](
        x, None, None, scale_tensor, layout, *out_dhw, scale, mode, bool(align_corners), align_mode
    )


def upsample(
    x: Tensor,
    size: ShapeLike | SizeLike | None = None,
    scale_factor: ScaleLike | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Another name for `interpolate`."""
    return interpolate(x, size, scale_factor, mode, align_corners, align_mode, data_format)


@also_named(input="x")
def grid_sample(
    x: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
    name: str | None = None,
) -> Tensor:
    """Read `x` at the points `(x, y[, z])` on the last axis of `grid`, where -1 and 1 are its edges.

    Those are the centres of the outer elements if `align_corners`. Beyond them lie "zeros", the "border"
    elements, or a "reflection". `mode` is "bilinear" or "nearest".
    """
    return grids.grid_sample(x, grid, mode, padding_mode, bool(align_corners))


def affine_grid(
    theta: Tensor, out_shape: ShapeLike, align_corners: bool = True, name: str | None = None
) -> Tensor:
    """The `grid_sample` grid for a result of `out_shape`, from matrices of shape [N, 2, 3] or [N, 3, 4]."""
    return grids.affine_grid(theta, as_dims(out_shape), bool(align_corners))
