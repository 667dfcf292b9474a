"""Sampling a batch on a grid of points. A point is `(x, y[, z])`, and each axis spans -1 to 1."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, Extent, below, differ, larger, product, shapes_differ
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.arithmetic import abs, clip
from paddlewheel.ops.rules import FLOAT_TRAITS, require_choice
from paddlewheel.ops.shape.concat_split import stack, unbind
from paddlewheel.ops.shape.views import broadcast_to, move_axis, reshape_to
from paddlewheel.ops.vision.resampling import sample_at
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _position(coordinate: Tensor, size: Extent, padding_mode: str, align_corners: bool) -> Tensor:
    """A coordinate from -1 to 1 as a position in pixels, after the padding mode has been applied."""
    if padding_mode == "reflection":
        coordinate = 1 - abs((coordinate + 1) % 4 - 2)
    at = (coordinate + 1) / 2 * (size - 1) if align_corners else ((coordinate + 1) * size - 1) / 2
    return at if padding_mode == "zeros" else clip(at, 0, size - 1)


@composite(**FLOAT_TRAITS)
def grid_sample(
    x: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> Tensor:
    require_choice(mode, ("bilinear", "nearest"), "mode")
    require_choice(padding_mode, ("zeros", "border", "reflection"), "padding_mode")
    rank = x.ndim - 2
    if (
        rank not in (2, 3)
        or grid.ndim != x.ndim
        or differ(grid.dims[0], x.dims[0])
        or differ(grid.dims[-1], rank)
    ):
        raise InvalidArgument(
            f"shapes {list(x.dims)} and {list(grid.dims)} must be [N, C, H, W] and [N, h, w, 2], "
            "or [N, C, D, H, W] and [N, d, h, w, 3]"
        )
    if any(below(size, 1) for size in x.dims[2:]):
        raise InvalidArgument(f"`x` of shape {list(x.dims)} has nothing to sample")
    coordinates = unbind(reshape_to(grid, (*grid.dims[:-1], rank)), -1)[::-1]
    at = [_position(each, size, padding_mode, align_corners) for each, size in zip(coordinates, x.dims[2:])]
    filter = "linear" if mode == "bilinear" else mode
    return move_axis(sample_at(move_axis(x, 1, 0), at, filter, leading=[positions(grid.dims[:-1], 0)]), 0, 1)


@composite(**FLOAT_TRAITS)
def affine_grid(input: Tensor, output_shape: Dims = (), align_corners: bool = True) -> Tensor:
    """The regular grid of a batch of `output_shape`, moved by one matrix for each of its members."""
    spatial, rank = output_shape[2:], len(output_shape) - 2
    if rank not in (2, 3) or shapes_differ(input.dims, (output_shape[0], rank, rank + 1)):
        raise InvalidArgument(
            f"the matrices have shape {list(input.dims)} and the output {list(output_shape)}, but these must "
            "be [N, 2, 3] and [N, C, H, W], or [N, 3, 4] and [N, C, D, H, W]"
        )
    coordinates = [full(spatial, 1, input.dtype)]
    for axis, size in enumerate(spatial):
        doubled = as_type(2 * positions(spatial, axis) - (size - 1), input.dtype)
        coordinates.append(broadcast_to(doubled / (larger(size - 1, 1) if align_corners else size), spatial))
    points = reshape_to(stack(coordinates[::-1], -1), (product(spatial), rank + 1))
    return reshape_to(matmul(points, input, False, True), (input.dims[0], *spatial, rank))
