"""Convolutions and pools, restated with the fixed windows that ONNX takes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

from paddlewheel.ir.dims import Dim, Dims, Extent, are_known, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.math.reduction import reduce_max, reduce_sum
from paddlewheel.ops.nn import pooling
from paddlewheel.ops.nn.convolution import convolve, convolve_transposed
from paddlewheel.ops.nn.windows import Window, window_max
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import extract_slice, move_axis, reshape_to
from paddlewheel.tensor.tensor import Tensor


def _padded(x: Tensor, window: Window, value: float) -> tuple[Tensor, Window]:
    """`x` padded with `value` as `window` asks, and the window without its padding."""
    amounts = (0, 0, 0, 0, *itertools.chain(*zip(window.before, window.after)))
    return pad(x, amounts, value), _unpadded(window)


def _unpadded(window: Window) -> Window:
    return window._replace(before=(0,) * len(window.size), after=(0,) * len(window.size))


def is_pool_padding(window: Window) -> bool:
    """Whether ONNX's pooling nodes take this padding: it must be known, and smaller than the window."""
    amounts = window.before + window.after
    return are_known(amounts + window.size) and all(a < b for a, b in zip(amounts, window.size * 2))


def _convolve(x: Tensor, filter: Tensor, window: Window, groups: int) -> Tensor | None:
    if are_known(window.before + window.after):
        return None
    x, window = _padded(x, window, 0)
    return convolve(x, filter, window, groups)


def _least_output_sizes(g: Tensor, window: Window) -> list[Extent]:
    """The spatial sizes of a transposed convolution's result, without output padding."""
    per_axis = zip(g.dims[2:], window.stride, window.spans, window.before, window.after)
    return [(extent - 1) * stride + span - before - after for extent, stride, span, before, after in per_axis]


def output_padding(g: Tensor, window: Window, shape: Dims) -> Dims:
    """How much the spatial sizes in `shape` exceed `_least_output_sizes`."""

    def split_offset(size: Extent) -> tuple[Extent, Extent]:
        has_offset = isinstance(size, Dim) and size.function == "+" and isinstance(size.operands[1], int)
        return size.operands if has_offset else (size, 0)  # type: ignore[union-attr]

    pairs = zip(map(split_offset, shape[2:]), map(split_offset, _least_output_sizes(g, window)))
    return tuple(size - least + (offset - least_offset) for (size, offset), (least, least_offset) in pairs)


def _convolve_transposed(
    g: Tensor, filter: Tensor, window: Window, groups: int, shape: Dims
) -> Tensor | None:
    if are_known(window.before + window.after + output_padding(g, window, shape)):
        return None
    sizes = _least_output_sizes(g, _unpadded(window))
    whole = convolve_transposed(g, filter, _unpadded(window), groups, (*shape[:2], *sizes))
    room = (0, 0, 0, 0, *itertools.chain(*((0, stride) for stride in window.stride)))
    return extract_slice(pad(whole, room, 0), (0, 0, *window.before), shape, (1,) * len(shape))


def _window_max(x: Tensor, window: Window) -> Tensor | None:
    if is_pool_padding(window) or window == _unpadded(window):
        return None
    return window_max(*_padded(x, window, -math.inf))


def _window_sum(x: Tensor, window: Window) -> Tensor:
    if isinstance(x.dims[1], int):
        return pooling.window_sum.definition(x, window)
    planes = pooling.window_sum(reshape_to(x, (product(x.dims[:2]), 1, *x.dims[2:])), window)
    return reshape_to(planes, (*x.dims[:2], *planes.dims[2:]))


def _window_argmax(x: Tensor, window: Window) -> Tensor | None:
    if not are_known(window.size):
        return None
    best, (padded, _) = window_max(x, window), _padded(x, window, math.nan)
    chosen = full(best.dims, -1, DType.INT32)
    for tap in reversed(list(itertools.product(*map(range, window.size)))):
        starts = (0, 0, *(at * step for at, step in zip(tap, window.dilation)))
        chosen = where(
            extract_slice(padded, starts, best.dims, (1, 1, *window.stride)) == best,
            window.number(tap),
            chosen,
        )
    return chosen


def _is_in_bin(at: Tensor, extent: Extent, bins: Tensor, count: Extent) -> Tensor:
    return ((at + 1) * count > bins * extent) & (at * count < (bins + 1) * extent)


def _in_bins(x: Tensor, sizes: Dims, pool: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Adaptive pooling, an axis at a time. `pool` gets `[..., 1, extent]` and a mask `[bins, extent]`."""
    for axis, count in enumerate(sizes, 2):
        extent, bins = x.dims[axis], reshape_to(iota(count), (count, 1))
        x = move_axis(x, axis, -1)
        pooled = pool(reshape_to(x, (*x.dims[:-1], 1, extent)), _is_in_bin(iota(extent), extent, bins, count))
        x = move_axis(reshape_to(pooled, pooled.dims[:-1]), -1, axis)
    return x


def _adaptive_average(x: Tensor, sizes: Dims) -> Tensor:
    def average(rows: Tensor, inside: Tensor) -> Tensor:
        return reduce_sum(where(inside, rows, 0), (x.ndim,)) / reduce_sum(as_type(inside, x.dtype), (1,))

    is_known = are_known(x.dims[2:] + sizes)
    return pooling.adaptive_average.definition(x, sizes) if is_known else _in_bins(x, sizes, average)


def _adaptive_maximum(x: Tensor, sizes: Dims) -> tuple[Tensor, Tensor]:
    if are_known(x.dims[2:] + sizes):
        return pooling.adaptive_maximum.definition(x, sizes)

    def largest(of: Tensor) -> Tensor:
        return _in_bins(of, sizes, lambda rows, inside: reduce_max(where(inside, rows, -math.inf), (x.ndim,)))

    # The index of each first maximum needs a mask of `[..., *bins, *extents]`, which is dead code unless the
    # index is used.
    best, spatial, rank = largest(x), x.dims[2:], len(sizes)
    dims = (*best.dims, *spatial)
    hits = reshape_to(x, (*x.dims[:2], *(1,) * rank, *spatial)) == reshape_to(best, best.dims + (1,) * rank)
    for axis, (count, extent) in enumerate(zip(sizes, spatial), 2):
        hits = hits & _is_in_bin(positions(dims, axis + rank), extent, positions(dims, axis), count)
    return best, as_type(argmax(reshape_to(hits, (*best.dims, product(spatial))), -1), DType.INT32)


WINDOW_REWRITES: dict[str, Callable[..., Any]] = {
    "convolve": _convolve,
    "convolve_transposed": _convolve_transposed,
    "window_max": _window_max,
    "window_sum": _window_sum,
    "window_argmax": _window_argmax,
    "adaptive_average": _adaptive_average,
    "adaptive_maximum": _adaptive_maximum,
}
