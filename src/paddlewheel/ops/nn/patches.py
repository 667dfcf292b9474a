"""`unfold` (im2col) takes the patches under sliding windows out of an image, and `fold` adds them back."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, differ, product
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import extract_slice, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _taps(spatial: Dims, window: Window) -> tuple[Dims, list[Tensor]]:
    """The shape `[*window, *windows]`, and in it the row and the column of each tap in the padded image."""
    dims = (*window.size, *window.output_size(spatial))
    return dims, [
        positions(dims, axis) * window.dilation[axis] + positions(dims, axis + 2) * window.stride[axis]
        for axis in (0, 1)
    ]


@composite()
def unfold(x: Tensor, kernel_sizes: Dims, strides: Dims, paddings: Dims, dilations: Dims) -> Tensor:
    """`paddings` is top, left, bottom, right."""
    require_rank(x, 4)
    dims, taps = _taps(x.dims[2:], Window(kernel_sizes, strides, dilations, paddings[:2], paddings[2:]))
    padded = pad(x, (0, 0, 0, 0, *paddings[::2], *paddings[1::2])) if any(n != 0 for n in paddings) else x
    return reshape_to(take(padded, taps, 2), (x.dims[0], x.dims[1] * product(dims[:2]), product(dims[2:])))


@composite()
def fold(
    x: Tensor, output_sizes: Dims, kernel_sizes: Dims, strides: Dims, paddings: Dims, dilations: Dims
) -> Tensor:
    require_rank(x, 3)
    window = Window(kernel_sizes, strides, dilations, paddings[:2], paddings[2:])
    dims, taps = _taps(output_sizes, window)
    area, count = product(dims[:2]), product(dims[2:])
    if differ(x.dims[1] % area, 0) or differ(x.dims[2], count):
        raise InvalidArgument(
            f"`x` has shape {list(x.dims)}, but must have [batch, channels * {area}, {count}]"
        )
    planes = x.dims[0], x.dims[1] // area
    canvas = full((*planes, *map(sum, zip(output_sizes, window.before, window.after))), 0, x.dtype)
    summed = put(canvas, taps, reshape_to(x, (*planes, *dims)), 2, "add")
    return extract_slice(summed, (0, 0, *window.before), (*planes, *output_sizes), (1,) * 4)
