"""Paddle's ops that read elements at positions held in tensors."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.dims import below, differ
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.indexing.indices import as_index, checked_index, index_list
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.rules import require_rank, wrap_axis
from paddlewheel.ops.shape.concat_split import stack, unbind
from paddlewheel.ops.shape.manipulation import existing_axis, unsqueeze
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite()
def gather(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    return take(x, [index_list(index)], existing_axis(x, axis))


@composite()
def index_select(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    if not index.ndim:
        require_rank(index, 1, "index")
    return gather(x, index, axis)


def coordinate_operands(x: Tensor, index: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
    """The operands of `take` or `put` for an index whose last axis holds coordinates.

    If that axis is empty, each entry selects all of `x`.
    """
    if not index.ndim or below(x.ndim, index.dims[-1]):
        raise InvalidArgument(
            f"`index` has shape {list(index.dims)}, but its last axis must hold at most {x.ndim} coordinates"
        )
    if index.dims[-1] == 0:
        return unsqueeze(x, (0,)), (full(index.dims[:-1], 0, index.dtype),)
    return x, unbind(index, -1)


@composite()
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    return take(*coordinate_operands(x, index), 0)


def along_axis_indices(arr: Tensor, indices: Tensor, axis: int) -> list[Tensor]:
    """An index for every axis: `indices` on `axis`, and each element's own position on the others."""
    require_rank(indices, arr.ndim, "indices")
    axis = wrap_axis(axis, arr.ndim)
    if any(
        below(size, used) and other != axis for other, (size, used) in enumerate(zip(arr.dims, indices.dims))
    ):
        raise InvalidArgument(
            f"`indices` of shape {list(indices.dims)} may exceed shape {list(arr.dims)} on axis {axis} only"
        )
    return [indices if other == axis else positions(indices.dims, other) for other in range(max(arr.ndim, 1))]


@composite()
def take_along_axis(arr: Tensor, indices: Tensor, axis: int) -> Tensor:
    return take(reshape_to(arr, arr.dims or (1,)), along_axis_indices(arr, indices, axis), 0)


@composite()
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    """`out[i, j] = x[i, index[i, j]]`."""
    require_rank(x, 2)
    if index.ndim != 2 or differ(index.dims[0], x.dims[0]):
        raise InvalidArgument(f"`index` has shape {list(index.dims)}, but must have shape [{x.dims[0]}, n]")
    return take_along_axis(x, checked_index(as_index(index), x.dims[1]), 1)


@composite()
def multiplex(inputs: Sequence[Tensor], index: Tensor) -> Tensor:
    """Row `i` of the result is row `i` of `inputs[index[i]]`."""
    candidates = stack(inputs)
    if candidates.ndim < 3 or index.ndim != 2:
        raise InvalidArgument(
            f"needs inputs of at least 2 axes and an index of shape [n, 1], but got shapes "
            f"{list(candidates.dims[1:])} and {list(index.dims)}"
        )
    chosen = checked_index(as_index(index_list(index)), len(inputs))
    return take(candidates, [chosen, iota(index.dims[0])], 0)
