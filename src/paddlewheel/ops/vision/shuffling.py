"""Moving the channels of images: into space, among themselves, or along time."""

from __future__ import annotations

import operator

from paddlewheel.ir.dims import Dims, Extent, differ, product
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import move_axis, narrow, reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _as_nchw(x: Tensor, data_format: str) -> Tensor:
    require_rank(x, 4)
    require_choice(data_format, ("NCHW", "NHWC"), "data_format")
    return move_axis(x, data_format.index("C"), 1)


def _divided(size: Extent, parts: int, what: str) -> Extent:
    if parts < 1 or differ(size % parts, 0):
        raise InvalidArgument(f"{size} {what} do not divide into {parts} equal parts")
    return size // parts


def _rearranged(x: Tensor, data_format: str, parts: Dims, *axes: tuple[int, ...]) -> Tensor:
    """Split `x` into `parts`, and make each axis of NCHW from some of them."""
    moved = transpose(reshape_to(x, parts), tuple(part for axis in axes for part in axis))
    joined = reshape_to(moved, tuple(product(parts[part] for part in axis) for axis in axes))
    return move_axis(joined, 1, data_format.index("C"))


@composite()
def pixel_shuffle(x: Tensor, upscale_factor: int = 1, data_format: str = "NCHW") -> Tensor:
    x, factor = _as_nchw(x, data_format), upscale_factor
    if factor < 1:
        raise InvalidArgument(f"`upscale_factor` is {factor}, but must be positive")
    batch, channels, height, width = x.dims
    parts = batch, _divided(channels, factor * factor, "channels"), factor, factor, height, width
    return _rearranged(x, data_format, parts, (0,), (1,), (4, 2), (5, 3))


@composite()
def pixel_unshuffle(x: Tensor, downscale_factor: int = 1, data_format: str = "NCHW") -> Tensor:
    x, factor = _as_nchw(x, data_format), downscale_factor
    rows, columns = _divided(x.dims[2], factor, "rows"), _divided(x.dims[3], factor, "columns")
    parts = *x.dims[:2], rows, factor, columns, factor
    return _rearranged(x, data_format, parts, (0,), (1, 3, 5), (2,), (4,))


@composite()
def channel_shuffle(x: Tensor, groups: int, data_format: str = "NCHW") -> Tensor:
    x = _as_nchw(x, data_format)
    parts = x.dims[0], groups, _divided(x.dims[1], groups, "channels"), *x.dims[2:]
    return _rearranged(x, data_format, parts, (0,), (2, 1), (3,), (4,))


@composite()
def shuffle_channel(x: Tensor, group: int = 1) -> Tensor:
    return channel_shuffle(x, group)


@composite()
def temporal_shift(x: Tensor, seg_num: int, shift_ratio: float = 0.25, data_format: str = "NCHW") -> Tensor:
    """`shift_ratio` of the channels come from the frame before, and as many from the frame after."""
    if not 0 <= shift_ratio <= 0.5:
        raise InvalidArgument(f"`shift_ratio` is {shift_ratio}, but must be in [0, 0.5]")
    x = _as_nchw(x, data_format)
    clips, channels = _divided(x.dims[0], seg_num, "frames"), operator.index(x.dims[1])
    frames = reshape_to(x, (clips, seg_num, channels, product(x.dims[2:])))
    padded = pad(frames, (0, 0, 1, 1, 0, 0, 0, 0))
    cuts = 0, int(channels * shift_ratio), int(channels * 2 * shift_ratio), channels
    parts = [
        narrow(narrow(padded, 1, start, seg_num), 2, first, end - first)
        for start, first, end in zip((0, 2, 1), cuts, cuts[1:])
    ]
    return move_axis(reshape_to(concat(parts, 2), x.dims), 1, data_format.index("C"))


@temporal_shift.typed
def _(x: Tensor, seg_num: int, shift_ratio: float, data_format: str) -> TensorType:
    return x.tensor_type
