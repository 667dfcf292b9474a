"""What an embedding may do besides looking rows up."""

from __future__ import annotations

from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.core.views import write
from paddlewheel.ops.creation import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.gather import embedding
from paddlewheel.ops.indexed import put, take
from paddlewheel.ops.normalization import computed_as, vector_norm
from paddlewheel.ops.rules import as_type
from paddlewheel.ops.views import regroup


@composite(inline=True)
def limit_row_norms(ids: Tensor, weight: Tensor, max_norm: float, norm_type: float) -> Tensor:
    """Shrink, in place, those rows of `weight` that `ids` name and that are longer than `max_norm`."""
    rows = computed_as(embedding(ids, weight))
    norms = vector_norm(rows, norm_type, (rows.ndim - 1,))
    limited = where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    return write(weight, put(weight, [ids], as_type(limited, weight.dtype), 0, "assign"))


@composite(widens=True)
def embedding_with_mean_gradient(ids: Tensor, weight: Tensor, padding_idx: int) -> Tensor:
    """A row gets the mean of the gradients of its uses, instead of their sum."""
    return embedding(ids, weight, padding_idx)


@embedding_with_mean_gradient.gradient
def _(g: Tensor, out: Tensor, ids: Tensor, weight: Tensor, padding_idx: int) -> tuple[None, Tensor]:
    uses = put(full(weight.dims[:1], 0, g.dtype), [ids], full(ids.dims, 1, g.dtype), 0, "add")
    column = (*ids.dims, 1)
    shares = where(regroup(ids, column) == padding_idx, 0, g / regroup(take(uses, [ids], 0), column))
    return None, put(full(weight.dims, 0, g.dtype), [ids], shares, 0, "add")
