"""Pooling boxes of a feature map into a fixed grid of bins. Gradients flow to the features, not the boxes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims, Extent, below
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import check_indices, take
from paddlewheel.ops.math.arithmetic import abs, clip, maximum, sign
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.rounding import ceil, floor
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.shape.concat_split import split, stack, unbind
from paddlewheel.ops.shape.views import broadcast_to, detach, move_axis, reshape_to, transpose
from paddlewheel.ops.vision.boxes import box_owners, require_sizes
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def _runs(lengths: Array) -> tuple[Array, Array]:
    """For the elements of runs that are laid end to end: the run of each, and its place in the run."""
    run = np.repeat(np.arange(lengths.size), lengths)
    return run, np.arange(run.size) - np.repeat(lengths.cumsum() - lengths, lengths)


def _bin_matrix(shape: tuple[int, ...], planes: Array, rows: Array, columns: Array) -> Any:
    """The sparse matrix from pixels to bins."""
    from scipy import sparse  # slow to import

    check_indices(shape, [planes], [0])
    height, width = shape[1:3]
    down, across = (sparse.csr_array(x.reshape(-1, x.shape[2])) for x in (rows, columns))
    box, row, column = np.indices(planes.shape).reshape(3, -1)
    row, column = box * rows.shape[1] + row, box * columns.shape[1] + column
    widths = np.diff(across.indptr)[column].astype(np.intp)
    counts = np.diff(down.indptr)[row] * widths
    bin, place = _runs(counts)
    y, x = np.divmod(place, widths[bin])
    y += down.indptr[row][bin]
    x += across.indptr[column][bin]
    pixels = (planes.ravel()[bin] % max(shape[0], 1) * height + down.indices[y]) * width + across.indices[x]
    entries = down.data[y] * across.data[x], pixels, np.append(0, counts.cumsum())
    return sparse.csr_array(entries, (planes.size, shape[0] * height * width))


def _require_weights(shape: Dims, planes: Tensor, rows: Tensor, columns: Tensor) -> None:
    require_rank(planes, 3, "planes")
    require_sizes(rows, "rows", *planes.dims[:2], shape[1])
    require_sizes(columns, "columns", *planes.dims[::2], shape[2])


@primitive(internal=True, widens=True)
def sum_bins(x: Tensor, planes: Tensor, rows: Tensor, columns: Tensor) -> TensorType:
    """Bin `[r, i, j]` sums channels-last `x[planes[r, i, j]]`, weighted by `rows[r, i]`, `columns[r, j]`."""
    require_rank(x, 4)
    _require_weights(x.dims, planes, rows, columns)
    return TensorType((*planes.dims, x.dims[3]), x.dtype)


@sum_bins.kernel
def _(x: Array, planes: Array, rows: Array, columns: Array) -> Array:
    matrix = _bin_matrix(x.shape, planes, rows, columns)
    return (matrix @ x.reshape(matrix.shape[1], x.shape[3])).reshape(*planes.shape, x.shape[3])


@sum_bins.gradient
def _(g: Tensor, out: Tensor, x: Tensor, planes: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    return spread_bins(g, planes, rows, columns, x.dims)


@primitive(
    internal=True,
    widens=True,
    gradient_rule=lambda g, out, bins, planes, rows, columns, shape: sum_bins(g, planes, rows, columns),
)
def spread_bins(bins: Tensor, planes: Tensor, rows: Tensor, columns: Tensor, shape: Dims) -> TensorType:
    """The transpose of `sum_bins`, for an `x` of `shape`."""
    _require_weights(shape, planes, rows, columns)
    require_sizes(bins, "bins", *planes.dims, shape[3])
    return TensorType(shape, bins.dtype)


@spread_bins.kernel
def _(bins: Array, planes: Array, rows: Array, columns: Array, shape: tuple[int, ...]) -> Array:
    return (_bin_matrix(shape, planes, rows, columns).T @ bins.reshape(planes.size, shape[3])).reshape(shape)


@primitive(internal=True)
def bin_weights(start: Tensor, length: Tensor, bins: int, size: Extent, samples: int) -> TensorType:
    """How much each of `size` elements counts in the mean of evenly spaced linear samples of each bin.

    Unless `samples` is positive, a bin has about one sample for each element that it spans.
    """
    require_rank(start, 1, "start")
    require_sizes(length, "length", *start.dims)
    return TensorType((start.dims[0], bins, size), start.dtype)


@bin_weights.kernel
def _(start: Array, length: Array, bins: int, size: int, samples: int) -> Array:
    span = np.repeat(length / bins, bins)
    begin = np.repeat(start, bins) + np.tile(np.arange(bins, dtype=start.dtype), len(start)) * span
    count = np.full_like(span, samples) if samples > 0 else np.maximum(np.ceil(span), 0)
    step = span / np.maximum(count, 1)
    # A box may dwarf the map. Its samples are then over half an element apart, so few are inside.
    skipped = np.where((samples <= 0) & (count > 1), np.clip(np.floor((-1 - begin) / step) - 1, 0, count), 0)
    bin, place = _runs(np.minimum(count - skipped, max(samples, 2 * size + 8)).astype(np.intp))
    at = begin[bin] + (skipped[bin] + place.astype(start.dtype) + 0.5) * step[bin]
    share = ((at >= -1) & (at <= size)) / count[bin]
    before, fraction = np.divmod(np.clip(at, 0, size - 1), 1)
    weights = np.zeros((span.size, size), start.dtype)
    np.add.at(weights, (bin, before.astype(np.intp)), share * (1 - fraction))
    np.add.at(weights, (bin, np.minimum(before + 1, size - 1).astype(np.intp)), share * fraction)
    return weights.reshape(len(start), bins, size)


@primitive(internal=True)
def bin_maxima(x: Tensor, images: Tensor, rows: Tensor, columns: Tensor) -> TensorType:
    """Where in its plane each bin has its first maximum, or -1 if empty. Bounds are `(start, end)`."""
    require_rank(x, 4)
    require_sizes(rows, "rows", *images.dims, "h", 2)
    require_sizes(columns, "columns", *images.dims, "w", 2)
    return TensorType((images.dims[0], x.dims[1], rows.dims[1], columns.dims[1]), DType.INT64)


def _members(bounds: Array) -> Array:
    """The positions in each bin. Shorter bins repeat their last one."""
    starts, ends = bounds[:, :1], bounds[:, 1:]
    return np.minimum(starts + np.arange(max((ends - starts).max(), 1)), ends - 1)


@bin_maxima.kernel
def _(x: Array, images: Array, rows: Array, columns: Array) -> Array:
    batch, channels, height, width = x.shape
    pixels = np.ascontiguousarray(np.moveaxis(x, 1, 3)).reshape(batch, height * width, channels)
    out = np.empty((len(images), channels, rows.shape[1], columns.shape[1]), np.int64)
    for box, (image, down, across) in enumerate(zip(images, rows, columns)):
        places = _members(down)[:, None, :, None] * width + _members(across)[:, None, :]
        places = places.reshape(len(down), len(across), -1)
        found = np.take_along_axis(places, pixels[image].take(places, 0, mode="clip").argmax(2), 2)
        found[(np.diff(down) <= 0) | (np.diff(across) <= 0).T] = -1
        out[box] = np.moveaxis(found, 2, 0)
    return out


def _checked_boxes(
    x: Tensor, boxes: Tensor, boxes_num: Tensor | None, bins: tuple[int, int]
) -> tuple[Tensor, Tensor]:
    """The image of each box, and the boxes as constants of the features' type."""
    require_kind(x, FLOAT)
    require_rank(x, 4)
    require_sizes(boxes, "boxes", "R", 4)
    if min(bins) < 1 or any(below(size, 1) for size in x.dims[2:]):
        raise InvalidArgument(f"cannot pool a map of size {list(x.dims[2:])} into {list(bins)} bins")
    counts = full((1,), boxes.dims[0], DType.INT64) if boxes_num is None else boxes_num
    require_sizes(counts, "boxes_num", x.dims[0])
    boxes = as_type(detach(reshape_to(boxes, (boxes.dims[0], 4))), x.dtype)  # its width may be unknown
    return box_owners(counts, boxes.dims[0]), checked(boxes, isfinite(boxes), "`boxes` must be finite")


def _scaled(boxes: Tensor, spatial_scale: float) -> Tensor:
    if not 0 < spatial_scale < math.inf:
        raise InvalidArgument(f"`spatial_scale` is {spatial_scale}, but must be positive")
    return boxes * spatial_scale


def _round_half_away(x: Tensor) -> Tensor:
    """To the nearest whole number, with halves away from zero."""
    return sign(x) * floor(abs(x) + 0.5)


def _edges(length: Tensor, bins: int) -> tuple[Tensor, Tensor]:
    """Where the bins of a column of lengths start and end."""
    steps = as_type(iota(bins), length.dtype)
    return steps * (length / bins), (steps + 1) * (length / bins)


@composite(widens=True)
def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor | None,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    """The mean of bilinear samples in each bin. The weights are separable into rows and columns."""
    bins = pooled_height, pooled_width
    images, boxes = _checked_boxes(x, boxes, boxes_num, bins)
    left, top, right, bottom = unbind(_scaled(boxes, spatial_scale) - 0.5 * aligned, 1)
    rows, columns = (
        bin_weights(low, high - low if aligned else maximum(high - low, 1), count, size, sampling_ratio)
        for low, high, count, size in zip((top, left), (bottom, right), bins, x.dims[2:])
    )
    planes = broadcast_to(reshape_to(images, (*images.dims, 1, 1)), (*images.dims, *bins))
    return move_axis(sum_bins(move_axis(x, 1, 3), planes, rows, columns), 3, 1)


@composite(widens=True)
def roi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor | None,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
) -> tuple[Tensor, Tensor]:
    """The maximum of each bin and its place in the plane; 0 and -1 for a bin outside the map."""
    bins = pooled_height, pooled_width
    images, boxes = _checked_boxes(x, boxes, boxes_num, bins)
    left, top, right, bottom = split(_round_half_away(_scaled(boxes, spatial_scale)), (1, 1, 1, 1), 1)
    bounds = []
    for low, high, count, size in zip((top, left), (bottom, right), bins, x.dims[2:]):
        starts, ends = _edges(maximum(high - low + 1, 1), count)
        bounds.append(as_type(clip(stack([floor(starts) + low, ceil(ends) + low], -1), 0, size), DType.INT64))
    places = bin_maxima(x, images, *bounds)
    planes = reshape_to(x, (*x.dims[:2], x.dims[2] * x.dims[3]))
    maxima = take(planes, [reshape_to(images, (*images.dims, 1, 1, 1)), positions(places.dims, 1), places], 0)
    return where(places < 0, 0, maxima), places


@composite(widens=True)
def psroi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor | None,
    pooled_height: int = 1,
    pooled_width: int = 1,
    output_channels: int = 1,
    spatial_scale: float = 1.0,
) -> Tensor:
    """Position-sensitive pooling: the mean of each bin, over channels that only this bin reads."""
    bins, total = (pooled_height, pooled_width), pooled_height * pooled_width
    images, boxes = _checked_boxes(x, boxes, boxes_num, bins)
    require_sizes(x, "x", "N", output_channels * total, "H", "W")
    covered = _round_half_away(boxes) + as_type(iota(4) >= 2, x.dtype)  # a box includes its last pixel
    left, top, right, bottom = split(_scaled(covered, spatial_scale), (1, 1, 1, 1), 1)
    weights = []
    for low, high, count, size in zip((top, left), (bottom, right), bins, x.dims[2:]):
        starts, ends = (reshape_to(e + low, (*e.dims, 1)) for e in _edges(maximum(high - low, 0.1), count))
        at = as_type(iota(size), x.dtype)
        starts, ends = clip(floor(starts), 0, size), clip(ceil(ends), 0, size)
        weights.append(where((starts <= at) & (at < ends), 1 / (ends - starts), 0))
    by_bin = transpose(reshape_to(x, (x.dims[0], output_channels, total, *x.dims[2:])), (0, 2, 3, 4, 1))
    by_bin = reshape_to(by_bin, (x.dims[0] * total, *x.dims[2:], output_channels))
    planes = reshape_to(images, (*images.dims, 1, 1)) * total + reshape_to(iota(total), bins)
    return move_axis(sum_bins(by_bin, planes, *weights), 3, 1)
