"""Attention over a sparse set of pairs."""

from __future__ import annotations

import math

from paddle._arguments import require_tensor, require_tensors
from paddle.tensor.sparse_methods import as_sparse
from paddlewheel.ir.dims import Dims, shapes_differ
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import sqrt
from paddlewheel.ops.rules import require_rank
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.ops.sparse import arithmetic, layouts, matrices
from paddlewheel.ops.sparse.patterns import filled
from paddlewheel.support.errors import InvalidArgument, names_its_errors
from paddlewheel.tensor.sparse import with_values
from paddlewheel.tensor.tensor import Tensor

__all__ = ["attention"]


@names_its_errors
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_mask: Tensor,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Scaled dot-product attention of `[batch, heads, time, features]`, at the entries of `sparse_mask`.

    That is `[batch * heads, queries, keys]`. A zero in `key_padding_mask`, which is `[batch, keys]`, or in
    `attn_mask`, which is `[queries, keys]`, hides a pair as well. A query that sees no key gives zeros.
    """
    require_tensors("attention", query=query, key=key, value=value)
    for label, operand in ("query", query), ("key", key), ("value", value):
        require_rank(operand, 4, label)
    (batch, heads, queries, features), keys = query.dims, key.dims[2]
    pairs = as_sparse("attention", sparse_mask, "sparse_mask")
    _require_shape(key, (batch, heads, keys, features), "key")
    _require_shape(value, (batch, heads, keys, value.dims[3]), "value")
    _require_shape(pairs, (batch * heads, queries, keys), "sparse_mask")
    query, key, value = (reshape_to(x, (batch * heads, *x.dims[2:])) for x in (query, key, value))
    query = query / sqrt(filled((), features, query))
    scores = matrices.masked_product(query, move_axis(key, -1, -2), pairs)._values
    if key_padding_mask is not None or attn_mask is not None:
        head, row, column = layouts.coordinates_of(pairs)
        for label, mask, size, index in (
            ("key_padding_mask", key_padding_mask, batch, head // heads),
            ("attn_mask", attn_mask, queries, row),
        ):
            if mask is not None:
                _require_shape(mask, (size, keys), label)
                scores = where(take(mask, [index, column], 0) == 0, -math.inf, scores)
    out = matrices.times_dense(arithmetic.softmax(with_values(pairs, scores), -1), value)
    return reshape_to(out, (batch, heads, *out.dims[1:]))


def _require_shape(x: Tensor, dims: Dims, name: str) -> None:
    require_tensor("attention", x, name)
    if shapes_differ(x.dims, dims):
        raise InvalidArgument(f"`{name}` has shape {list(x.dims)}, but must have shape {list(dims)}")
