"""What recommenders take from here."""

from __future__ import annotations

from paddle._arguments import require_tensor
from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.gather import index_select
from paddlewheel.ops.random.generation import key_from, random_unit
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["shuffle_batch"]


@on_operands_device
def shuffle_batch(x: Tensor, seed: int | Tensor | None = None) -> Tensor:
    """The vectors on the last axis of `x` in a random order. One `seed` always gives the same order."""
    require_tensor("shuffle_batch", x)
    if x.ndim == 0:
        raise InvalidArgument("`x` needs at least one axis", "shuffle_batch")
    count = product(x.dims[:-1])
    key = key_from() if seed is None else full((), seed, DType.UINT64)
    order = random_unit(key, (count,), DType.FLOAT64).argsort()
    return reshape_to(index_select(reshape_to(x, (count, x.dims[-1])), order), x.dims)
