"""Indexing by tensors, for `take` inside a fused loop and for `put`: indices become checked byte offsets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView, integer, temporary
from paddlewheel.backend.common.builder import is_signed
from paddlewheel.backend.common.formula import BoundFormula, Formula
from paddlewheel.backend.common.scalars import ScalarRules
from paddlewheel.ir.dims import broadcast
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.math.arithmetic import add, maximum, minimum, multiply
from paddlewheel.support.errors import Fault, OutOfRange

_OUTSIDE = Fault(OutOfRange, "index {} is out of range for an axis of size {}")
_COMBINERS = {op.name: op for op in (add, multiply, maximum, minimum)}

IndexLoop = tuple[tuple[int, ...], range, BoundFormula]
"""The arguments of `map_reduce` for a loop that computes offsets, and fails on a bad index."""


def _offset(m: ScalarRules, *operands: Any) -> Any:
    """The byte offset, from an index, a size and a stride for each axis.

    A bad index counts as 0, because a GPU runs on after the failure and must stay in bounds.
    """
    total: Any = 0
    for given, size, stride in zip(operands[::3], operands[1::3], operands[2::3]):
        index = m.cast(given, DType.INT64)
        if is_signed(given.dtype):
            index = m.where(index < 0, index + size, index)
        is_valid = (index >= 0) & (index < size)
        total = total + m.require(is_valid, m.where(is_valid, index, 0), _OUTSIDE, given, size) * stride
    return total


def fetch(m: ScalarRules, table: Any, offset: Any) -> Any:
    """The step of a formula that gathers from a table. A table operand loads as a function of the offset."""
    return table(offset)


def put_formula(combine: str) -> Formula:
    """The formula `(old element, value) -> new element` for one of `put`'s ways to combine."""
    steps: Any = () if combine == "assign" else ((_COMBINERS[combine].scalar_form, (0, 1), ()),)
    return Formula(steps, (1 + len(steps),))


def checked_offsets(x: BufferView, indices: Sequence[BufferView], axis: int) -> tuple[IndexLoop, BufferView]:
    """The loop that turns `indices` into byte offsets into `x`, and the tensor that it writes."""
    indexed: Any = broadcast(*(index.shape for index in indices))
    inputs: list[BufferView] = []
    for index, size, stride in zip(indices, x.shape[axis:], x.strides[axis:]):
        inputs += index, integer(size), integer(stride)
    offsets = temporary(indexed, DType.INT64)
    formula = Formula(((_offset, tuple(range(len(inputs))), ()),), (len(inputs),))
    return (indexed, range(len(indexed)), BoundFormula(formula, tuple(inputs), (offsets,))), offsets


def prepare_lookup(
    shape: tuple[int, ...], x: BufferView, indices: Sequence[BufferView], axis: int
) -> tuple[IndexLoop, BufferView, BufferView]:
    """The loop to run first, then the table and the offsets as operands of a loop over `shape`."""
    end, (index_loop, offsets) = axis + len(indices), checked_offsets(x, indices, axis)
    strides = (*x.strides[:axis], *(0,) * len(offsets.shape), *x.strides[end:])
    table = x._replace(layout=x.layout._replace(shape=shape, strides=strides), is_table=True)
    spread = Layout(shape, (*(0,) * axis, *offsets.strides, *(0,) * (len(x.shape) - end)), 8)
    return index_loop, table.stretched(shape), offsets.laid_out(spread).stretched(shape)
