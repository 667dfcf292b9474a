"""Average and maximum pooling, over windows of a given size or towards a given output size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from paddlewheel.ir.dims import Dims, below, larger, product, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import index_select
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import maximum, minimum
from paddlewheel.ops.math.reduction import first_max, reduce_mean, reduce_sum
from paddlewheel.ops.nn.convolution import as_one_row, convolve, from_one_row, is_channels_last
from paddlewheel.ops.nn.windows import MAX_EXTENT, Window, window_argmax, window_max
from paddlewheel.ops.rules import FLOAT_TRAITS, require_choice, require_rank, with_size
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

Pair = tuple[Tensor, Tensor]


@composite(internal=True, **FLOAT_TRAITS)
def window_sum(x: Tensor, window: Window) -> Tensor:
    """The sum in each window, as a depthwise convolution with ones, whose kernel is tuned.

    It has a type rule, because it can be decomposed only once the number of channels is known.
    """
    channels: Any = x.dims[1]
    return convolve(x, full((channels, min(channels, 1), *window.size), 1, x.dtype), window, max(channels, 1))


@window_sum.typed
def _(x: Tensor, window: Window) -> TensorType:
    return TensorType((*x.dims[:2], *window.output_size(x.dims[2:])), x.dtype)


def _window(x: Tensor, size: Dims, strides: Dims, paddings: Dims, algorithm: str) -> Window:
    return Window.padded(x.dims[2:], size, strides, (1,) * (x.ndim - 2), paddings, algorithm)


def _with_overhang(x: Tensor, window: Window, ceil_mode: bool) -> Window:
    """The window with more padding after each axis, so that one may overhang by less than a stride.

    As in Paddle, that is the first window, which old text models need, or in `ceil_mode` the last. It may
    hold only padding.
    """
    window.check(len(window.size))
    after = []
    for extent, size, stride, _, before, padding in zip(x.dims[2:], *window):
        lacking = larger(size - before - extent - padding, 0) if size != 1 else 0
        after.append(padding + (stride - 1 if ceil_mode or stride == 1 else smaller(lacking, stride - 1)))
    return window._replace(after=tuple(after))


def _starts(pooled: Dims, window: Window) -> list[Tensor]:
    """Where in the input each window begins, by axis."""
    per_axis = enumerate(zip(window.stride, window.before), 2)
    return [positions(pooled, axis) * stride - before for axis, (stride, before) in per_axis]


def _average(x: Tensor, window: Window, ceil_mode: bool, exclusive: bool) -> Tensor:
    """Average pooling. Padding counts unless `exclusive`, an overhang never. An empty window gives 0.

    As in Paddle, the padding that counts after an axis is as wide as that before it.
    """
    roomy = _with_overhang(x, window, ceil_mode)
    total = window_sum(x, roomy)
    counted = (0,) * len(window.size) if exclusive else window.before
    if window.before == counted == roomy.after:
        return total / product(window.size)
    count: Tensor | int = 1
    for start, extent, size, side in zip(_starts(total.dims, window), x.dims[2:], window.size, counted):
        first, limit = maximum(start, -side), extent + side
        count = maximum(minimum(start + size, limit) - first, 1) * count
    return total / count


def _flat_index(taps: Tensor, window: Window, starts: Sequence[Tensor], spatial: Dims) -> Tensor:
    """Where the chosen taps lie in the input's flattened spatial axes; -1 stays."""
    index: Tensor | int = 0
    for axis, (start, extent) in enumerate(zip(starts, spatial)):
        index = start + taps // product(window.size[axis + 1 :]) % window.size[axis] + index * extent
    return cast(where(taps < 0, -1, index), DType.INT32)


def _adaptive_dims(x: Tensor, sizes: Dims) -> Dims:
    if len(sizes) != x.ndim - 2 or any(below(size, 1) or below(MAX_EXTENT, size) for size in sizes):
        raise InvalidArgument(
            f"the output size is {list(sizes)}, but must be {x.ndim - 2} integers in [1, 2**31)"
        )
    if 0 in x.dims[2:]:
        raise InvalidArgument(f"shape {list(x.dims)} has no elements to pool")
    return (*x.dims[:2], *sizes)


def _bounds(bins: Tensor, count: int, extent: int) -> Pair:
    """Where `bins`, of `count` adaptive windows over `extent` elements, start and stop."""
    return bins * extent // count, ((bins + 1) * extent + count - 1) // count


def _as_equal_windows(x: Tensor, sizes: Any) -> tuple[Tensor, Window]:
    """`x` with its adaptive windows side by side, all as wide as the widest, and the window for that.

    Adaptive windows overlap and vary in width. A narrow one repeats its last element.
    """
    widths = []
    for axis, count in enumerate(sizes, 2):
        extent: Any = x.dims[axis]
        width = (extent + 2 * count - math.gcd(extent, count) - 1) // count
        widths.append(width)
        if extent % count:
            slots = iota(count * width)
            start, stop = _bounds(slots // width, count, extent)
            x = index_select(x, minimum(start + slots % width, stop - 1), axis)
    return x, _window(x, tuple(widths), tuple(widths), (), "VALID")


def _adaptive_sums(x: Tensor, axis: int, count: Any) -> Tensor:
    """The sums in `count` adaptive windows along one axis, each read as wide as the widest can be."""
    extent: Any = x.dims[axis]
    width = (extent + 2 * count - 2) // count
    trailing = (1,) * (x.ndim - axis - 1)
    start, stop = _bounds(iota(count), count, extent)
    if isinstance(width, int) and width <= 2:  # too short for a reduction to pay
        second = where(reshape_to(stop - start > 1, (count, *trailing)), take(x, [stop - 1], axis), 0)
        return take(x, [start], axis) + second
    start, stop = (reshape_to(bound, (count, 1)) for bound in (start, stop))
    source = start + iota(width)
    is_inside = reshape_to(source < stop, (count, width, *trailing))
    terms = where(is_inside, take(x, [minimum(source, stop - 1)], axis), 0)
    return reshape_to(reduce_sum(terms, (axis + 1,)), with_size(x.dims, axis, count))


def _adaptive_bounds(x: Tensor, pooled: Any) -> list[Pair]:
    extents: Any = x.dims
    return [_bounds(positions(pooled, axis), pooled[axis], extents[axis]) for axis in range(2, x.ndim)]


def _window_areas(x: Tensor, sizes: Dims) -> Any:
    return math.prod(stop - start for start, stop in _adaptive_bounds(x, _adaptive_dims(x, sizes)))


@composite(internal=True, **FLOAT_TRAITS)
def adaptive_average(x: Tensor, sizes: Dims) -> Tensor:
    _adaptive_dims(x, sizes)
    if sum(extent % count for extent, count in zip(x.dims[2:], sizes)) == 0:  # one guard for all axes
        widths = tuple(extent // count for extent, count in zip(x.dims[2:], sizes))
        return window_sum(x, _window(x, widths, widths, (), "VALID")) / product(widths)
    total = x
    for axis, count in enumerate(sizes, 2):
        total = _adaptive_sums(total, axis, count)
    return total / _window_areas(x, sizes)


@adaptive_average.gradient
def _(g: Tensor, out: Tensor, x: Tensor, sizes: Dims) -> Tensor:
    """The windows that hold an element are themselves an adaptive window, in the pooling back to its size."""
    shares = g / _window_areas(x, sizes)
    for axis in reversed(range(2, x.ndim)):
        shares = _adaptive_sums(shares, axis, x.dims[axis])
    return shares


@adaptive_average.typed
def _(x: Tensor, sizes: Dims) -> TensorType:
    return TensorType(_adaptive_dims(x, sizes), x.dtype)


@composite(internal=True, **FLOAT_TRAITS)
def adaptive_maximum(x: Tensor, sizes: Dims) -> Pair:
    """The maxima, and their flat indices."""
    starts = [start for start, _ in _adaptive_bounds(x, _adaptive_dims(x, sizes))]
    evened, window = _as_equal_windows(x, sizes)
    return window_max(evened, window), _flat_index(window_argmax(evened, window), window, starts, x.dims[2:])


@adaptive_maximum.typed
def _(x: Tensor, sizes: Dims) -> tuple[TensorType, TensorType]:
    dims = _adaptive_dims(x, sizes)
    return TensorType(dims, x.dtype), TensorType(dims, DType.INT32)


def _channels_first(x: Tensor, rank: int, data_format: str) -> tuple[Tensor, int]:
    """`x` as the window ops take it, and the axis on which its channels were."""
    require_rank(x, rank + 2)
    channel = -1 if is_channels_last(data_format, rank) else 1
    return move_axis(x, channel, 1), channel


def _pool(name: str, rank: int) -> Any:
    @composite(name=name, **FLOAT_TRAITS)
    def pool(
        x: Tensor,
        kernel_size: Dims,
        strides: Dims,
        paddings: Dims,
        ceil_mode: bool,
        exclusive: bool,
        data_format: str,
        pooling_type: str,
        global_pooling: bool,
        adaptive: bool,
        padding_algorithm: str,
    ) -> Tensor:
        """If `adaptive`, `kernel_size` is the size of the output."""
        require_choice(pooling_type, ("avg", "max"), "pooling_type")
        x, channel = _channels_first(x, rank, data_format)
        averages = pooling_type == "avg"
        if global_pooling or (adaptive and kernel_size == (1,) * rank):
            out = (reduce_mean if averages else first_max)(x, tuple(range(2, x.ndim)))
        elif adaptive:
            out = adaptive_average(x, kernel_size) if averages else adaptive_maximum(x, kernel_size)[0]
        elif averages:
            out = _average(
                x, _window(x, kernel_size, strides, paddings, padding_algorithm), ceil_mode, exclusive
            )
        else:
            window = _window(x, kernel_size, strides, paddings, padding_algorithm)
            out = window_max(x, _with_overhang(x, window, ceil_mode))
        return move_axis(out, 1, channel)

    return pool


def _max_pool_with_index(name: str, rank: int) -> Any:
    @composite(name=name, **FLOAT_TRAITS)
    def pool(
        x: Tensor,
        kernel_size: Dims,
        strides: Dims = (1,) * rank,
        paddings: Dims = (0,) * rank,
        global_pooling: bool = False,
        adaptive: bool = False,
        ceil_mode: bool = False,
    ) -> Pair:
        """The maxima, and where they lie in the flattened spatial axes."""
        require_rank(x, rank + 2)
        if global_pooling or (adaptive and kernel_size == (1,) * rank):
            index = adaptive_maximum(x, (1,) * rank)[1]
            return first_max(x, tuple(range(2, x.ndim))), index
        if adaptive:
            return adaptive_maximum(x, kernel_size)
        window = _with_overhang(x, _window(x, kernel_size, strides, paddings, "EXPLICIT"), ceil_mode)
        taps = window_argmax(x, window)
        return window_max(x, window), _flat_index(taps, window, _starts(taps.dims, window), x.dims[2:])

    return pool


pool2d = _pool("pool2d", 2)
pool3d = _pool("pool3d", 3)
max_pool2d_with_index = _max_pool_with_index("max_pool2d_with_index", 2)
max_pool3d_with_index = _max_pool_with_index("max_pool3d_with_index", 3)


def _on_one_row(size: Dims, strides: Dims, paddings: Dims) -> tuple[Dims, Dims, Dims]:
    return (1, *size), (1, *strides), (0,) * len(paddings) + paddings


@composite(internal=True, inline=True)
def pool1d(x: Tensor, size: Dims, strides: Dims, paddings: Dims, settings: tuple[Any, ...]) -> Tensor:
    """`settings` are the remaining attributes of `pool2d`."""
    return from_one_row(pool2d(as_one_row(x, 2), *_on_one_row(size, strides, paddings), *settings), 2)


@composite(internal=True, inline=True)
def max_pool1d_with_index(
    x: Tensor,
    size: Dims,
    strides: Dims,
    paddings: Dims,
    global_pooling: bool,
    adaptive: bool,
    ceil_mode: bool,
) -> Pair:
    window = _on_one_row(size, strides, paddings)
    out, index = max_pool2d_with_index(as_one_row(x, 2), *window, global_pooling, adaptive, ceil_mode)
    return from_one_row(out, 2), from_one_row(index, 2)


@composite(internal=True, inline=True)
def adaptive_max_pool(x: Tensor, sizes: Dims) -> Tensor:
    """It records the op with an index, because Paddle's `pool2d` gives wrong maxima when it is adaptive."""
    op = (max_pool1d_with_index, max_pool2d_with_index, max_pool3d_with_index)[len(sizes) - 1]
    return op(x, sizes, (1,) * len(sizes), (0,) * len(sizes), False, True, False)[0]


@composite(**FLOAT_TRAITS)
def lp_pool2d(
    x: Tensor,
    kernel_size: Dims,
    strides: Dims = (1, 1),
    paddings: Dims = (0, 0),
    ceil_mode: bool = False,
    exclusive: bool = True,
    data_format: str = "NCHW",
    pooling_type: str = "lp",
    global_pooling: bool = False,
    adaptive: bool = False,
    padding_algorithm: str = "EXPLICIT",
    norm_type: float = 0.0,
) -> Tensor:
    """`sum(x**norm_type)**(1 / norm_type)` in each window, with a gradient of 0 where the sum is 0.

    Nothing is counted, so `exclusive` has no effect.
    """
    if norm_type == 0:
        raise InvalidArgument("`norm_type` must not be 0")
    if global_pooling or adaptive:
        raise InvalidArgument("there is no global or adaptive form of power pooling")
    x, channel = _channels_first(x, 2, data_format)
    window = _with_overhang(x, _window(x, kernel_size, strides, paddings, padding_algorithm), ceil_mode)
    if math.isinf(norm_type):
        out = window_max(x, window) if norm_type > 0 else -window_max(-x, window)
    elif norm_type == 1:
        out = window_sum(x, window)
    else:
        total = window_sum(x**norm_type, window)
        out = where(total == 0, 0, where(total == 0, 1, total) ** (1 / norm_type))
    return move_axis(out, 1, channel)


@composite(internal=True, inline=True)
def lp_pool1d(
    x: Tensor, size: Dims, strides: Dims, paddings: Dims, settings: tuple[Any, ...], row_axis: int
) -> Tensor:
    """`settings` are the remaining attributes of `lp_pool2d`."""
    out = lp_pool2d(as_one_row(x, row_axis), *_on_one_row(size, strides, paddings), *settings)
    return from_one_row(out, row_axis)
