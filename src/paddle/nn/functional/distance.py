"""How far apart vectors are."""

from __future__ import annotations

from paddle._arguments import as_axis, require_tensor, require_tensors
from paddle._keywords import also_named
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.triangle_indices import triu_indices
from paddlewheel.ops.indexing.gather import index_select
from paddlewheel.ops.linalg import distances, vector_norms
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = ["cosine_similarity", "pairwise_distance", "pdist"]


@also_named(dim="axis")
def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The dot product along `axis` over the product of the lengths, or over `eps` where that is larger."""
    return distances.cosine_similarity(x1, x2, as_axis(axis), eps)


@also_named(x1="x", x2="y", eps="epsilon")
def pairwise_distance(
    x: Tensor,
    y: Tensor,
    p: float = 2.0,
    epsilon: float = 1e-6,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The `p`-norm of `x - y + epsilon` along the last axis."""
    require_tensors("pairwise_distance", x=x, y=y)
    return vector_norms.p_norm(x - y + epsilon, float(p), -1, 0.0, keepdim)


def pdist(x: Tensor, p: float = 2.0, name: str | None = None) -> Tensor:
    """The `p`-norm distance from each row of a matrix to each later one."""
    require_tensor("pdist", x)
    if x.ndim != 2 or p < 0:
        raise InvalidArgument(f"needs a matrix and `p` >= 0, but got shape {list(x.dims)} and {p}", "pdist")
    with on_device_of(x):
        pairs = triu_indices(x.dims[0], x.dims[0], 1, DType.INT64)
    return vector_norms.p_norm(index_select(x, pairs[0]) - index_select(x, pairs[1]), float(p))
