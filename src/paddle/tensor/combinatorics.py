"""Membership, combinations, and the choice of elements and rows."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import as_axis, require_tensor, require_tensors
from paddle._keywords import also_named
from paddlewheel.ir.dims import product
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.creation.ranges import meshgrid
from paddlewheel.ops.indexing import gather, take_put
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.math.arithmetic import maximum, minimum
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.search import combinatorics as ops
from paddlewheel.ops.search import sets
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = ["cartesian_prod", "combinations", "isin", "multiplex", "take"]


@also_named(elements="x", test_elements="test_x")
def isin(
    x: Tensor, test_x: Tensor, assume_unique: bool = False, invert: bool = False, name: str | None = None
) -> Tensor:
    """Whether each element occurs in `test_x`, or with `invert` not. The hint `assume_unique` is unused."""
    found = sets.isin(x, test_x)
    return ~found if invert else found


def cartesian_prod(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """One row for each way to choose an element of every vector. A single vector stays one."""
    grids = meshgrid(tuple(x))
    for vector in x:
        require_rank(vector, 1)
    if len(grids) == 1:
        return reshape_to(x[0], x[0].dims)
    return reshape_to(stack(grids, -1), (product(grids[0].dims), len(grids)))


def combinations(x: Tensor, r: int = 2, with_replacement: bool = False, name: str | None = None) -> Tensor:
    """One row for each way to choose `r` elements of a vector. For `r=0` the result is empty."""
    require_tensor("combinations", x)
    require_rank(x, 1)
    with on_device_of(x):
        if r == 0:
            return full((0,), 0, x.dtype)
        return take_put.take(x, [ops.combination_indices(x.dims[0], as_axis(r), bool(with_replacement))], 0)


def multiplex(inputs: Tensor | Sequence[Tensor], index: Tensor, name: str | None = None) -> Tensor:
    """Row `i` of the result is row `i` of `inputs[index[i, 0]]`."""
    return gather.multiplex(tuple(inputs), index)


@also_named(input="x")
def take(x: Tensor, index: Tensor, mode: str = "raise", name: str | None = None) -> Tensor:
    """The elements at flat positions. One out of range is an error, or is wrapped or clipped into it."""
    require_tensors("take", x=x, index=index)
    require_choice(mode, ("raise", "wrap", "clip"), "mode")
    size, index = product(x.dims), as_index(index)
    if mode != "raise":
        index = index % size if mode == "wrap" else maximum(minimum(index, size - 1), 0)
    return take_put.take(reshape_to(x, (size,)), [index], 0)
