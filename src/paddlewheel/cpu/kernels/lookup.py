"""`take` inside a fused loop, and `put`. Their indices first become checked byte offsets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from paddlewheel.core.layout import Layout
from paddlewheel.core.tensor import OPS
from paddlewheel.cpu.builder import FLOAT32, INT64, Element, Index, Pointer, is_signed, unravel
from paddlewheel.cpu.kernels.formula import NARROW, Body, Formula, Operand, ceil_div
from paddlewheel.cpu.kernels.map_reduce import copy, dense, map_reduce
from paddlewheel.cpu.launch import Fixed, Kernel, Launch, Placed, constant, temporary
from paddlewheel.cpu.scalars import Scalars
from paddlewheel.cpu.target import Target

_STRIP = 256  # elements of each row that one task puts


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


def _offsets(x: Placed, indices: Sequence[Placed], axis: int) -> tuple[Iterable[Launch], Placed]:
    """Launches that fail on a bad index, and their result."""
    indexed = np.broadcast_shapes(*(index.shape for index in indices))
    inputs: list[Placed] = []
    for index, size, stride in zip(indices, x.shape[axis:], x.strides[axis:]):
        inputs += index, *(constant(np.array(number, np.int64), INT64) for number in (size, stride))
    offsets = temporary(indexed, INT64)
    formula = Formula(((_offset, tuple(range(len(inputs))), ()),), (len(inputs),))
    return map_reduce(indexed, range(len(indexed)), Body(formula, tuple(inputs), (offsets,))), offsets


def prepare_lookup(
    shape: tuple[int, ...], x: Placed, indices: Sequence[Placed], axis: int
) -> tuple[Iterable[Launch], Placed, Placed]:
    """Launches to run first, then the table and the offsets as operands of a loop over `shape`."""
    end, (launches, offsets) = axis + len(indices), _offsets(x, indices, axis)
    strides = (*x.strides[:axis], *(0,) * len(offsets.shape), *x.strides[end:])
    table = x._replace(layout=x.layout._replace(shape=shape, strides=strides), is_table=True)
    spread = Layout(shape, (*(0,) * axis, *offsets.strides, *(0,) * (len(x.shape) - end)), INT64.itemsize)
    return launches, table.stretched(shape), offsets.laid_out(spread).stretched(shape)


def put_kernel(kernel: Kernel, count: Index, width: Index, offsets: Pointer, body: Body) -> None:
    """The body's tensors are `[outer, index, inner]`. A task visits the indices of its strip in order."""
    outer, strip = unravel(kernel.task, [0, ceil_div(width, _STRIP)])
    for number in kernel.range(0, count):
        old, values, _ = body.moved([outer, number]).tensors
        row = old._replace(start=old.start + offsets.word(number))
        line = body.with_tensors([row, values, row])
        if isinstance(width, int):
            line.run(kernel, 0, width, None)
        else:
            stop = kernel.least((strip + 1) * _STRIP, width)
            line.run_line(kernel, strip * _STRIP, stop, kernel.lanes(FLOAT32))


def put(
    target: Target, out: Placed, x: Placed, indices: Sequence[Placed], values: Placed, axis: int, combine: str
) -> Iterator[Launch]:
    """`out` is row-major."""
    yield from copy(x, out)
    launches, offsets = _offsets(out, indices, axis)
    yield from launches
    parts = out.shape[:axis], offsets.shape, out.shape[axis + len(indices) :]
    values = values.stretched(sum(parts, ()))
    outer, count, width = flat = tuple(map(math.prod, parts))
    if values.layout.reshaped(flat) is None:
        values = yield from dense(values)
    rows = Operand.of(out, (out.buffer.size // outer, 0, out.dtype.itemsize))
    steps: Any = () if combine == "assign" else ((OPS[combine].scalar_form, (0, 1), ()),)
    formula = Formula(steps, (1 + len(steps),))
    body = Body(
        formula, (rows, Operand.of(values.laid_out(values.layout.reshaped(flat) or values.layout))), (rows,)
    )
    arguments = count, Fixed(width) if width <= NARROW else width, offsets.address, body
    yield Launch(put_kernel, outer * ceil_div(width, _STRIP), arguments, [out.buffer])
