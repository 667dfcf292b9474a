"""A check that a graph makes as it runs."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.core.errors import FailedAssertion
from paddlewheel.core.ir import Array, Effect, TensorType
from paddlewheel.core.op import primitive_of_several
from paddlewheel.core.tensor import Tensor


@primitive_of_several(name="assert", effects=Effect.PRINT)
def assert_(
    cond: Tensor, data: Sequence[Tensor], summarize: int = -1, message: str = "the condition is false"
) -> tuple[TensorType, ...]:
    """Fail unless `cond` holds, and show the first `summarize` elements of each of `data`; -1 means all."""
    return ()


@assert_.kernel
def _(cond: Array, data: Sequence[Array], summarize: int, message: str) -> list[Array]:
    if not cond.all():
        shown = [str(x.ravel()[: None if summarize < 0 else summarize].tolist()) for x in data]
        raise FailedAssertion("; ".join([message, *shown]))
    return []
