"""The views of images, filters and stacks of matrices that both back ends' products take."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.backend.common.buffers import BufferView


def channels_last(tensor: BufferView) -> BufferView:
    """`[batch, channel, *spatial]` indexed as `[batch, *spatial, channel]`."""
    return tensor.transposed(*channels_last_order(len(tensor.shape)))


def channels_last_order(rank: int) -> tuple[int, ...]:
    return (0, *range(2, rank), 1)


def grouped(x: BufferView, groups: int) -> BufferView:
    """`[*pixel, channel]` as `[group, *pixel, channel]`."""
    rank = len(x.shape)
    return x.split(rank - 1, groups).transposed(rank - 1, *range(rank - 1), rank)


def is_depthwise(filter_shape: Sequence[int], groups: int) -> bool:
    """Whether each group has one input channel and one output channel."""
    return filter_shape[0] == groups > 1 and filter_shape[1] == 1


def taps_first(filter: BufferView) -> BufferView:
    """A depthwise filter as `[*tap, channel]`. A tap is a position inside the window."""
    layout = filter.layout.transposed((*range(2, len(filter.shape)), 0))
    return filter.laid_out(layout)


def grouped_filter(filter: BufferView, groups: int, is_transposed: bool) -> BufferView:
    """A filter as `[group, column, *tap, channel]`: columns are the result's, and channels are summed."""
    columns, channels = (2, 1) if is_transposed else (1, 2)
    return filter.split(0, groups).transposed(0, columns, *range(3, len(filter.shape) + 1), channels)


def stack_rank_of(y: BufferView) -> int:
    """How many leading batch axes of a matmul are independent products, given its broadcast right factor.

    The other batch axes share one right-hand matrix, so they are just more rows.
    """
    return max((axis + 1 for axis in range(len(y.shape) - 2) if y.strides[axis]), default=0)
