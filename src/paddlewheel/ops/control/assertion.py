"""Checks that a graph makes as it runs. Those of indices are in `indexing.indices`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ops.elementwise import elementwise
from paddlewheel.ops.rules import REAL
from paddlewheel.support.errors import FailedAssertion, Fault, InvalidArgument
from paddlewheel.tensor.dispatch import primitive, primitive_of_several
from paddlewheel.tensor.tensor import Tensor


@primitive_of_several(internal=True, name="assert", effects=Effect.PRINT)
def assert_(
    cond: Tensor, data: Sequence[Tensor], summarize: int = -1, message: str = "the condition is false"
) -> tuple[TensorType, ...]:
    """Fail unless `cond` holds, and show the first `summarize` elements of each of `data`; -1 means all."""
    return ()


@assert_.kernel
def _(cond: Array, data: Sequence[Array], summarize: int, message: str) -> list[Array]:
    if not cond.all():
        excerpts = [str(x.ravel()[: None if summarize < 0 else summarize].tolist()) for x in data]
        raise FailedAssertion("; ".join([message, *excerpts]))
    return []


_BAD_NUMBER = Fault(FailedAssertion, "its arithmetic on Python numbers raises, or outgrows 64 bits")


def _checked_number(x: Array, is_valid: Array) -> Array:
    if not is_valid.all():
        raise _BAD_NUMBER.error()
    return np.where(is_valid, x, x)  # a new array, of the broadcast shape


checked_number = elementwise(
    "checked_number",
    2,
    _checked_number,
    lambda m, x, is_valid: m.require(is_valid != 0, x, _BAD_NUMBER),
    internal=True,
    input_kinds=REAL,
)
"""`x`, with a check that is fused into the kernels around it, and is dropped if `x` is not needed."""


@primitive(internal=True, gradient_rule=lambda g, out, x, valid, reason: g)
def checked(x: Tensor, valid: Tensor, reason: str) -> TensorType:
    """`x`, after a check at run time that all of `valid` is true. Type rules cannot check elements."""
    return x.tensor_type


@checked.kernel
def _(x: Array, valid: Array, reason: str) -> Array:
    if not valid.all():
        raise InvalidArgument(reason)
    return x.copy()
