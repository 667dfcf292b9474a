"""Embeddings, with their options for norms and gradients, and one-hot encoding."""

from __future__ import annotations

from paddlewheel.ir.dims import Extent, below
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_compute_dtype, as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.rows import lookup_rows
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.linalg.vector_norms import stable_p_norm
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


@composite(internal=True, inline=True)
def limit_row_norms(ids: Tensor, weight: Tensor, max_norm: float, norm_type: float) -> Tensor:
    """Shrink, in place, those rows of `weight` that `ids` name and that are longer than `max_norm`."""
    rows = as_compute_dtype(embedding(ids, weight))
    norms = stable_p_norm(rows, norm_type, (rows.ndim - 1,))
    limited = where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    return write(weight, put(weight, [ids], as_type(limited, weight.dtype), 0, "assign"))


@composite(internal=True, widens=True)
def embedding_with_mean_gradient(ids: Tensor, weight: Tensor, padding_idx: int) -> Tensor:
    """`embedding` in which a row gets the mean of the gradients of its uses, instead of their sum."""
    return embedding(ids, weight, padding_idx)


@embedding_with_mean_gradient.gradient
def _(g: Tensor, out: Tensor, ids: Tensor, weight: Tensor, padding_idx: int) -> tuple[None, Tensor]:
    uses = put(full(weight.dims[:1], 0, g.dtype), [ids], full(ids.dims, 1, g.dtype), 0, "add")
    column = (*ids.dims, 1)
    shares = where(reshape_to(ids, column) == padding_idx, 0, g / reshape_to(take(uses, [ids], 0), column))
    return None, put(full(weight.dims, 0, g.dtype), [ids], shares, 0, "add")


@composite()
def embedding(x: Tensor, weight: Tensor, padding_idx: int = -1, sparse: bool = False) -> Tensor:
    """The id `padding_idx`, unless it is -1, gives zeros. With `sparse`, the gradient is row-sparse."""
    require_rank(weight, 2, "weight")
    ids = checked_index(as_index(x, "x"), weight.dims[0])
    rows = lookup_rows(weight, ids) if sparse else take(weight, [ids], 0)
    return rows if padding_idx == -1 else where(unsqueeze(ids, (-1,)) == padding_idx, 0, rows)


@composite()
def one_hot(x: Tensor, num_classes: Extent) -> Tensor:
    if below(num_classes, 1):
        raise InvalidArgument(f"`num_classes` is {num_classes}, but must be positive")
    classes = checked_index(as_index(x, "x"), num_classes)
    return as_type(unsqueeze(classes, (-1,)) == iota(num_classes), DType.FLOAT32)
