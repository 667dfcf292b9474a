"""`put`. Sorting the offsets gives each element to one thread, which takes its values in order."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from paddlewheel.backend.common.buffers import Buffer, BufferView, Role
from paddlewheel.backend.common.builder import INT64
from paddlewheel.backend.common.formula import Formula, copying
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.lookup import checked_offsets, combining
from paddlewheel.backend.common.steps import HostStep, Step
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.arrays import DeviceArray
from paddlewheel.backend.cuda.builder import THREADS, Element, Source
from paddlewheel.backend.cuda.kernels.map_reduce import dense, map_reduce
from paddlewheel.backend.cuda.kernels.operand import SHORT, Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.layout import Layout


def put_kernel(
    source: Source,
    shape: Sequence[Element],
    is_short: bool,
    formula: Formula,
    offsets: Operand,
    order: Operand,
    values: Operand,
    out: Operand,
) -> None:
    """`values` is `[outer, index, inner]`, and `out` is `[outer, inner]` before an offset is added."""
    position = source.block * THREADS + source.thread

    def offset_of(turn: Element) -> Element:
        return offsets.load(source, [order.load(source, [turn])])

    with source.when(position < math.prod(shape)):
        outer, turn, inner = source.unravel(position, shape, is_short)
        offset = offset_of(turn)
        with source.when((turn == 0) | (offset_of(source.where(turn == 0, 0, turn - 1)) != offset)):
            at = out.at([outer, inner]) + offset
            total = source.load(at, out.dtype)
            for later in source.range(turn, shape[1]):
                source.write(f"if ({offset_of(later) != offset}) break;")
                value = values.load(source, [outer, order.load(source, [later]), inner])
                source.update(total, formula.evaluate(Scalars(source), [total, value])[0])
            source.store(at, total)


def _stable_order(keys: DeviceArray) -> DeviceArray:
    return DeviceArray.over(keys.as_cupy().argsort())


def put(
    out: BufferView, x: BufferView, indices: Sequence[BufferView], values: BufferView, axis: int, combine: str
) -> Iterator[Step]:
    """`out` is row-major."""
    yield from map_reduce(*copying(x, out))
    checking, offsets = checked_offsets(out, indices, axis)
    yield from map_reduce(*checking)
    parts = out.shape[:axis], offsets.shape, out.shape[axis + len(indices) :]
    outer, count, _ = flat = tuple(map(math.prod, parts))
    offsets = offsets.laid_out(Layout.dense((count,), INT64.itemsize))
    order = BufferView(Buffer(Role.HOST), offsets.layout, INT64)
    yield HostStep("put", _stable_order, [offsets], [order])
    values = values.stretched(sum(parts, ()))
    if values.layout.reshaped(flat) is None:
        values = yield from dense(values)
    tensors = map(
        Operand.of, (offsets, order, values.laid_out(values.layout.reshaped(flat) or values.layout))
    )
    rows = Operand.of(out, (out.buffer.size // outer, out.dtype.itemsize))
    arguments = flat, math.prod(flat) < SHORT, combining(combine), *tensors, rows
    yield Launch(put_kernel, ceil_div(math.prod(flat), THREADS), arguments, [out.buffer])
