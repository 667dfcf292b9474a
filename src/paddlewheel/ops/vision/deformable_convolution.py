"""A convolution whose taps are moved, and perhaps weighted, anew for each output."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, below, differ, product
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.rules import FLOAT_TRAITS, require_rank
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.ops.vision.boxes import require_sizes
from paddlewheel.ops.vision.resampling import sample_at
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(**FLOAT_TRAITS)
def deformable_conv(
    x: Tensor,
    offset: Tensor,
    filter: Tensor,
    mask: Tensor | None,
    strides: Dims,
    paddings: Dims,
    dilations: Dims,
    deformable_groups: int,
    groups: int,
    im2col_step: int = 1,
) -> Tensor:
    """`offset` has `(dy, dx)` for each tap of each deformable group. `im2col_step` is only a tuning hint."""
    require_rank(x, 4)
    require_rank(filter, 4, "filter")
    (batch, channels, *spatial), outputs = x.dims, filter.dims[0]
    if (
        min(groups, deformable_groups) < 1
        or differ(channels, filter.dims[1] * groups)
        or differ(outputs % groups, 0)
        or differ(channels % deformable_groups, 0)
    ):
        raise InvalidArgument(
            f"`x` of shape {list(x.dims)} and a filter of shape {list(filter.dims)} do not make "
            f"{groups} groups and {deformable_groups} deformable groups"
        )
    if any(below(size, 1) for size in spatial):
        raise InvalidArgument(f"`x` of shape {list(x.dims)} has nothing to sample")
    window = Window.padded(x.dims[2:], filter.dims[2:], strides, dilations, paddings, "EXPLICIT")
    grid, taps = window.output_size(x.dims[2:]), product(window.size)
    require_sizes(offset, "offset", batch, 2 * deformable_groups * taps, *grid)

    dims = (batch, deformable_groups, *window.size, *grid)
    moves = unbind(reshape_to(offset, (*dims[:4], 2, *grid)), 4)
    at = []
    for axis, move in enumerate(moves):
        starts = positions(dims, 4 + axis) * window.stride[axis] - window.before[axis]
        moved = as_type(starts + positions(dims, 2 + axis) * window.dilation[axis], move.dtype) + move
        # Offsets start at 0, so many taps lie exactly at -1, in the padding. At -2 they get no gradient.
        at.append(where(moved == -1, -2, moved))
    planes = move_axis(
        reshape_to(x, (batch, deformable_groups, channels // deformable_groups, *spatial)), 2, 0
    )
    columns = sample_at(planes, at, "linear", leading=[positions(dims, 0), positions(dims, 1)])
    if mask is not None:
        require_sizes(mask, "mask", batch, deformable_groups * taps, *grid)
        columns = columns * reshape_to(mask, dims)
    depth = filter.dims[1] * taps
    columns = reshape_to(move_axis(columns, 0, 2), (batch, groups, depth, product(grid)))
    return reshape_to(
        matmul(reshape_to(filter, (groups, outputs // groups, depth)), columns), (batch, outputs, *grid)
    )
