"""`take` inside a fused loop: its indices first become checked byte offsets, which the loop follows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paddlewheel.core.layout import Layout
from paddlewheel.cpu.builder import INT64, Element, is_signed
from paddlewheel.cpu.kernels.formula import Body, Formula
from paddlewheel.cpu.kernels.map_reduce import map_reduce
from paddlewheel.cpu.launch import Launch, Placed, constant, temporary
from paddlewheel.cpu.scalars import Scalars


def _offset(m: Scalars, *operands: Element) -> Any:
    """From an index, a size and a stride for each axis."""
    total: Any = 0
    for given, size, stride in zip(operands[::3], operands[1::3], operands[2::3]):
        index = m.cast(given, INT64)
        if is_signed(given.dtype):
            index = m.where(index < 0, index + size, index)
        total = total + m.require(m.builder.is_within(index, size), index) * stride
    return total


def fetch(m: Scalars, table: Any, offset: Element) -> Element:
    """The step of a formula that reads a table."""
    return table(offset)


def prepare_lookup(
    shape: tuple[int, ...], x: Placed, indices: Sequence[Placed], axis: int
) -> tuple[Iterable[Launch], Placed, Placed]:
    """Launches that fail on a bad index, then the table and offsets as operands of a loop over `shape`."""
    end = axis + len(indices)
    trailing = len(x.shape) - end
    indexed = shape[axis : len(shape) - trailing]
    inputs: list[Placed] = []
    for index, size, stride in zip(indices, x.shape[axis:], x.strides[axis:]):
        inputs += index, *(constant(np.array(number, np.int64), INT64) for number in (size, stride))
    offsets = temporary(indexed, INT64)
    formula = Formula(((_offset, tuple(range(len(inputs))), ()),), (len(inputs),))
    launches = map_reduce(indexed, range(len(indexed)), Body(formula, tuple(inputs), (offsets,)))
    strides = (*x.strides[:axis], *(0,) * len(indexed), *x.strides[end:])
    table = x._replace(layout=x.layout._replace(shape=shape, strides=strides), is_table=True)
    spread = Layout(shape, (*(0,) * axis, *offsets.strides, *(0,) * trailing), INT64.itemsize)
    return launches, table.stretched(shape), offsets.laid_out(spread).stretched(shape)
