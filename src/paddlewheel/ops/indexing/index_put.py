"""`x[indices] = value` as a pure op, for any mix of integer tensors and masks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.masks import mask_for
from paddlewheel.ops.indexing.slicing import assignable
from paddlewheel.ops.indexing.take_put import index_dims, put, take
from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _integer_indices(x: Tensor, indices: Sequence[Tensor]) -> list[Tensor]:
    """One integer tensor for each axis that `indices` name."""
    if not indices:
        raise InvalidArgument("needs at least one index")
    places: list[Tensor] = []
    for index in indices:
        is_mask = index.dtype is DType.BOOL and index.ndim
        places += unbind(nonzero(mask_for(index, x.dims, len(places))), 1) if is_mask else [index]
    return places


@composite()
def index_put(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool = False) -> Tensor:
    """`x[indices] = value`, for integer tensors and masks."""
    places = _integer_indices(x, indices)
    value = assignable(value, index_dims(places) + x.dims[len(places) :])
    return put(x, places, as_type(value, x.dtype), 0, "add" if accumulate else "assign")


@composite(internal=True, inline=True)
def index_assign(x: Tensor, indices: Sequence[Tensor], value: Tensor) -> Tensor:
    """`paddle.index_put`. Unlike in `x[indices] = value`, a value that is overwritten gets a gradient too."""
    return index_put(x, indices, value)


@index_assign.gradient
def _(g: Tensor, out: Tensor, x: Tensor, indices: Sequence[Tensor], value: Tensor) -> tuple[Any, ...]:
    places = _integer_indices(x, indices)
    by_value = take(g, places, 0)
    by_value = reshape_to(by_value, (1,) * (value.ndim - by_value.ndim) + by_value.dims)
    return put(g, places, full((), 0, g.dtype), 0, "assign"), None, by_value
