"""Max unpooling: putting pooled maxima back where they were found, among zeros."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, product, shapes_differ
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _plane_indices(indices: Tensor, spatial: Dims) -> list[Tensor]:
    """Indices for `take` and `put`: the plane of each of `indices`, and its index in the flattened plane."""
    flat = product(indices.dims[:2]), product(indices.dims[2:])
    return [
        positions(flat, 0),
        checked_index(reshape_to(as_index(indices, "indices"), flat), product(spatial)),
    ]


def _unpooled(x: Tensor, indices: Tensor, output_size: Dims, rank: int) -> Tensor:
    require_rank(x, rank + 2)
    if shapes_differ(indices.dims, x.dims) or len(output_size) < rank:
        raise InvalidArgument(
            f"needs `indices` of shape {list(x.dims)} and an `output_size` of {rank} sizes, "
            f"but got shape {list(indices.dims)} and {list(output_size)}"
        )
    spatial = output_size[-rank:]
    places = _plane_indices(indices, spatial)
    zeros = full((places[1].dims[0], product(spatial)), 0, x.dtype)
    return reshape_to(put(zeros, places, reshape_to(x, places[1].dims), 0, "assign"), (*x.dims[:2], *spatial))


def _unpool_gradient(g: Tensor, out: Tensor, x: Tensor, indices: Tensor, *settings: object) -> Tensor:
    """Overlapping windows may name one place twice. As in Paddle, each gets that place's gradient."""
    planes = reshape_to(g, (product(g.dims[:2]), product(g.dims[2:])))
    return reshape_to(take(planes, _plane_indices(indices, g.dims[2:]), 0), x.dims)


@composite(gradient_rule=_unpool_gradient)
def unpool(
    x: Tensor, indices: Tensor, ksize: Dims, strides: Dims, padding: Dims, output_size: Dims, data_format: str
) -> Tensor:
    """Zeros of `output_size`, with `x` at `indices`. `ksize`, `strides` and `padding` are not needed."""
    require_choice(data_format, ("NCHW",), "data_format")
    return _unpooled(x, indices, output_size, 2)


@composite(gradient_rule=_unpool_gradient)
def unpool3d(
    x: Tensor,
    indices: Tensor,
    ksize: Dims,
    strides: Dims,
    paddings: Dims,
    output_size: Dims,
    data_format: str,
) -> Tensor:
    require_choice(data_format, ("NCDHW",), "data_format")
    return _unpooled(x, indices, output_size, 3)
