"""From integer ids to vectors."""

from __future__ import annotations

import operator

from paddle._arguments import DTypeLike, SizeLike, as_extent, require_tensor
from paddle._keywords import also_named
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.indexing import masks
from paddlewheel.ops.math import reduction
from paddlewheel.ops.nn import embeddings
from paddlewheel.ops.rules import require_rank
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

__all__ = ["embedding", "embedding_renorm_", "one_hot", "sequence_mask"]


def padding_row(padding_idx: int | None, rows: int) -> int:
    """`padding_idx` as the op takes it: counted from the front, and -1 for none."""
    if padding_idx is None:
        return -1
    if not -rows <= padding_idx < rows:
        raise InvalidArgument(
            f"`padding_idx` is {padding_idx}, but must be in [{-rows}, {rows})", "embedding"
        )
    return int(padding_idx) % rows


def embedding_renorm_(x: Tensor, weight: Tensor, max_norm: float, norm_type: float = 2.0) -> Tensor:
    """Shrink, in place, the rows of `weight` that `x` names to a norm of at most `max_norm`."""
    with context.using(grad_enabled=False):
        embeddings.limit_row_norms(x, weight, max_norm, norm_type)
    return weight


@also_named(input="x")
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
    name: str | None = None,
) -> Tensor:
    """The rows of `weight` that `x` names. `padding_idx` gives zeros, and gets no gradient.

    With `max_norm`, rows that are longer are first shrunk in place. With `sparse`, the gradient of `weight`
    is row-sparse, unless `scale_grad_by_freq` is given.
    """
    require_tensor("embedding", weight, "weight")
    require_rank(weight, 2, "weight")
    padding = -1 if padding_idx is None else padding_row(padding_idx, operator.index(weight.dims[0]))
    if max_norm:
        embedding_renorm_(x, weight, max_norm, norm_type)
    if scale_grad_by_freq:
        return embeddings.embedding_with_mean_gradient(x, weight, padding)
    return embeddings.embedding(x, weight, padding, sparse)


@also_named(input="x")
def one_hot(x: Tensor, num_classes: SizeLike = -1, name: str | None = None) -> Tensor:
    """A float32 vector for each id, which is 1 at the id. By default it is as long as the largest needs."""
    classes = as_extent(num_classes)
    return embeddings.one_hot(x, as_extent(reduction.max(x)) + 1 if classes == -1 else classes)


def sequence_mask(
    x: Tensor, maxlen: SizeLike | None = None, dtype: DTypeLike = "int64", name: str | None = None
) -> Tensor:
    """For each length, a vector that starts with so many ones. By default it is as long as the longest."""
    return masks.sequence_mask(x, -1 if maxlen is None else as_extent(maxlen), as_dtype(dtype))
