"""Moving the elements of images: between channels and space, and out of windows and back."""

from __future__ import annotations

from paddle._arguments import ShapeLike, SizeLike, as_axis, as_dims, per_axis, require_tensors
from paddle._keywords import also_named
from paddlewheel.ir.dims import Dims, below
from paddlewheel.ops.nn import patches, unpooling
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.manipulation import squeeze, unsqueeze
from paddlewheel.ops.vision import shuffling
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "channel_shuffle",
    "fold",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
    "pixel_shuffle",
    "pixel_unshuffle",
    "temporal_shift",
    "unfold",
]

Sizes = SizeLike | ShapeLike
singular_keywords = also_named(
    input="x",
    output_size="output_sizes",
    kernel_size="kernel_sizes",
    stride="strides",
    padding="paddings",
    dilation="dilations",
)


def pixel_shuffle(
    x: Tensor, upscale_factor: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """Turn each `upscale_factor ** 2` channels into a square of pixels."""
    return shuffling.pixel_shuffle(x, as_axis(upscale_factor), data_format)


def pixel_unshuffle(
    x: Tensor, downscale_factor: int, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """The inverse of `pixel_shuffle`."""
    return shuffling.pixel_unshuffle(x, as_axis(downscale_factor), data_format)


def channel_shuffle(x: Tensor, groups: int, data_format: str = "NCHW", name: str | None = None) -> Tensor:
    """Split the channels into `groups`, and take one from each in turn."""
    return shuffling.channel_shuffle(x, as_axis(groups), data_format)


def temporal_shift(
    x: Tensor, seg_num: int, shift_ratio: float = 0.25, name: str | None = None, data_format: str = "NCHW"
) -> Tensor:
    """In clips of `seg_num` frames, take `shift_ratio` of the channels from the frame before, and as many
    from the frame after."""
    return shuffling.temporal_shift(x, as_axis(seg_num), float(shift_ratio), data_format)


def _window(kernel_sizes: Sizes, strides: Sizes, paddings: Sizes, dilations: Sizes) -> tuple[Dims, ...]:
    sides = as_dims(paddings)
    if len(sides) not in (1, 2, 4):
        raise InvalidArgument(f"`paddings` is {paddings}, but must be one integer, 2 or 4")
    size, stride = per_axis(kernel_sizes, 2, "kernel_sizes"), per_axis(strides, 2, "strides")
    return size, stride, sides * (4 // len(sides)), per_axis(dilations, 2, "dilations")


def unfold(
    x: Tensor,
    kernel_sizes: Sizes,
    strides: Sizes = 1,
    paddings: Sizes = 0,
    dilations: Sizes = 1,
    name: str | None = None,
) -> Tensor:
    """Each window of the images as a column, in `[batch, channels * window, windows]`.

    Four `paddings` are top, left, bottom and right.
    """
    return patches.unfold(x, *_window(kernel_sizes, strides, paddings, dilations))


@singular_keywords
def fold(
    x: Tensor,
    output_sizes: Sizes,
    kernel_sizes: Sizes,
    strides: Sizes = 1,
    paddings: Sizes = 0,
    dilations: Sizes = 1,
    name: str | None = None,
) -> Tensor:
    """Put columns back where `unfold` takes them from, and add them where they overlap."""
    window = _window(kernel_sizes, strides, paddings, dilations)
    return patches.fold(x, per_axis(output_sizes, 2, "output_sizes"), *window)


def _max_unpool(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    size: Sizes | None,
    rank: int,
) -> Tensor:
    require_tensors(f"max_unpool{rank}d", x=x, indices=indices)
    require_rank(x, rank + 2)
    window = per_axis(kernel_size, rank, "kernel_size")
    steps, sides = (
        window if stride is None else per_axis(stride, rank, "stride"),
        per_axis(padding, rank, "padding"),
    )
    usual = tuple(
        (n - 1) * step + span - 2 * side for n, span, step, side in zip(x.dims[2:], window, steps, sides)
    )
    sizes = usual if size is None else as_dims(size)
    if len(sizes) not in (rank, rank + 2) or any(
        below(given, near - step) or below(near + step, given)
        for given, near, step in zip(sizes[-rank:], usual, steps)
    ):
        raise InvalidArgument(f"`output_size` is {list(sizes)}, but must be within a stride of {list(usual)}")
    if rank == 1:
        rows = unsqueeze(x, (2,)), unsqueeze(indices, (2,))
        return squeeze(
            unpooling.unpool(*rows, (1, *window), (1, *steps), (0, *sides), (1, sizes[-1]), "NCHW"), (2,)
        )
    op, layout = (unpooling.unpool, "NCHW") if rank == 2 else (unpooling.unpool3d, "NCDHW")
    return op(x, indices, window, steps, sides, sizes[-rank:], layout)


def max_unpool1d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    data_format: str = "NCL",
    output_size: Sizes | None = None,
    name: str | None = None,
) -> Tensor:
    """Put maxima back among zeros, at the `indices` that `max_pool1d` gave with them."""
    require_choice(data_format, ("NCL",), "data_format")
    return _max_unpool(x, indices, kernel_size, stride, padding, output_size, 1)


def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    data_format: str = "NCHW",
    output_size: Sizes | None = None,
    name: str | None = None,
) -> Tensor:
    """Put maxima back among zeros, at the `indices` that `max_pool2d` gave with them."""
    require_choice(data_format, ("NCHW",), "data_format")
    return _max_unpool(x, indices, kernel_size, stride, padding, output_size, 2)


def max_unpool3d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    data_format: str = "NCDHW",
    output_size: Sizes | None = None,
    name: str | None = None,
) -> Tensor:
    """Put maxima back among zeros, at the `indices` that `max_pool3d` gave with them."""
    require_choice(data_format, ("NCDHW",), "data_format")
    return _max_unpool(x, indices, kernel_size, stride, padding, output_size, 3)
