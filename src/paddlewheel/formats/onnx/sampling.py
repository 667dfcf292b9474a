"""Reading a feature map at a grid of points, or in the bins of boxes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.formats.onnx.graph import Graph, Wire, translates
from paddlewheel.formats.onnx.selection import rows
from paddlewheel.ir.dims import larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.scan import scan
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import abs, clip, maximum, minimum
from paddlewheel.ops.math.reduction import reduce_max, reduce_sum
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.concat_split import concat, split
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.ops.vision.boxes import box_owners, coordinate_pairs
from paddlewheel.tensor.tensor import Tensor, item_of

_OUTSIDE = 4.0
"""A grid coordinate at which no pixel contributes, however small the image."""


def _with_bounded_grid(x: Tensor, grid: Tensor, mode: str, padding_mode: str, align: bool) -> tuple[Any, ...]:
    """Runtimes cast points to integers, but pasting a mask into a box without area gives infinite ones."""
    if padding_mode == "zeros":
        grid = where(abs(grid) < _OUTSIDE, grid, _OUTSIDE)
    elif padding_mode == "border":
        grid = clip(grid, -_OUTSIDE, _OUTSIDE)
    return x, grid, mode, padding_mode, align


@translates(
    "grid_sample",
    since=16,
    when=lambda x, grid, *_: x.ndim == 4 and grid.dtype is DType.FLOAT32,
    prepare=_with_bounded_grid,
)
def _(graph: Graph, x: Tensor, grid: Tensor, mode: str, padding_mode: str, align_corners: bool) -> Wire:
    mode = mode.removeprefix("bi") if graph.opset >= 20 else mode
    return graph.node(
        "GridSample", x, grid, mode=mode, padding_mode=padding_mode, align_corners=int(align_corners)
    )


def _with_owners(x: Tensor, boxes: Tensor, counts: Tensor | None, *settings: Any) -> tuple[Any, ...]:
    """The arguments of `roi_align`, with each box's image in place of each image's count."""
    *_, samples, aligned = settings
    total, boxes = boxes.dims[0], as_type(reshape_to(boxes, (boxes.dims[0], 4)), x.dtype)
    if aligned and samples <= 0:  # a box that is inside out has no samples, rather than a negative number
        low, high = coordinate_pairs(boxes)
        boxes = concat([low, maximum(low, high)], 1)
    return (
        x,
        boxes,
        full((total,), 0, DType.INT64) if counts is None else box_owners(counts, total),
        *settings,
    )


@translates("roi_align", prepare=_with_owners)
def _(graph: Graph, x: Tensor, boxes: Tensor, owners: Tensor, *settings: Any) -> Wire:
    height, width, scale, samples, aligned = settings
    if aligned:  # the older node widens every box to at least one pixel
        graph.require(16)
    placing = "half_pixel" if aligned else "output_half_pixel"
    return graph.node(
        "RoiAlign",
        x,
        boxes,
        owners,
        output_height=height,
        output_width=width,
        spatial_scale=float(scale),
        sampling_ratio=max(samples, 0),
        coordinate_transformation_mode=placing if graph.opset >= 16 else None,
    )


def _box_by_box(pool: Callable[..., Tensor], per_box: Sequence[Tensor], *dims: Any) -> Tensor:
    """The stacked results of `pool`, each of shape `dims`. One box at a time keeps memory linear."""
    (pooled,), _ = scan(lambda box, _: ([pool(*box)], []), per_box, [])
    return reshape_to(pooled, (per_box[0].dims[0], *dims))


def _sum_bins(x: Tensor, planes: Tensor, down: Tensor, across: Tensor) -> Tensor:
    def pool(planes: Tensor, down: Tensor, across: Tensor) -> Tensor:
        (high, height), (wide, width) = down.dims, across.dims
        weights = reshape_to(down, (high, 1, height, 1, 1)) * reshape_to(across, (wide, 1, width, 1))
        return reduce_sum(where(weights == 0, 0, rows(x, planes) * weights), (2, 3))

    return _box_by_box(pool, [planes, down, across], *planes.dims[1:], x.dims[3])


def _members(bounds: Tensor) -> tuple[Tensor, Tensor]:
    """The positions in each bin, where shorter bins repeat their last one, and a column of their sizes."""
    starts, ends = split(bounds, (1, 1), 1)
    longest = larger(item_of(reduce_max(ends - starts, (0,))), 1)
    return maximum(minimum(starts + iota(longest), ends - 1), 0), ends - starts


def _bin_maxima(x: Tensor, images: Tensor, row_bounds: Tensor, column_bounds: Tensor) -> Tensor:
    batch, channels, height, width = x.dims
    high, wide = row_bounds.dims[1], column_bounds.dims[1]
    planes = reshape_to(x, (batch, channels, height * width))

    def pool(image: Tensor, *bounds: Tensor) -> Tensor:
        (down, heights), (across, widths) = map(_members, bounds)
        places = reshape_to(down, (high, 1, down.dims[1], 1)) * width
        places = places + reshape_to(across, (wide, 1, across.dims[1]))
        places = reshape_to(places, (high, wide, down.dims[1] * across.dims[1]))
        best = argmax(take(rows(planes, image), [places], 1), 3)
        found = take(places, [positions(best.dims, 1), positions(best.dims, 2), best], 0)
        return where((heights > 0) & (reshape_to(widths, (wide,)) > 0), found, -1)

    return _box_by_box(pool, [images, row_bounds, column_bounds], channels, high, wide)


SAMPLING_REWRITES: dict[str, Callable[..., Any]] = {"sum_bins": _sum_bins, "bin_maxima": _bin_maxima}
