"""`put` without atomics. A stable sort of the offsets brings equal ones together.

There is a thread for each `[outer, rank, inner]`, where a rank is a position in the sorted order. The thread
at the start of a run of equal offsets combines all the run's values, in order, and the others do nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from paddlewheel.backend.common.buffers import Buffer, BufferView, Role
from paddlewheel.backend.common.builder import INT64
from paddlewheel.backend.common.formula import Formula, copy_loop
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.lookup import checked_offsets, put_formula
from paddlewheel.backend.common.steps import HostStep, Step
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.arrays import DeviceArray
from paddlewheel.backend.cuda.builder import THREADS, Element, Kernel
from paddlewheel.backend.cuda.kernels.map_reduce import dense, map_reduce
from paddlewheel.backend.cuda.kernels.operand import INDEX_32_LIMIT, Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.layout import Layout


def put_kernel(
    kernel: Kernel,
    shape: Sequence[Element],
    fits_32_bits: bool,
    formula: Formula,
    offsets: Operand,
    order: Operand,
    values: Operand,
    out: Operand,
) -> None:
    """`values` is `[outer, index, inner]`, and `out` is `[outer, inner]` before an offset is added."""
    position = kernel.block * THREADS + kernel.thread

    def offset_of(rank: Element) -> Element:
        return offsets.load(kernel, [order.load(kernel, [rank])])

    with kernel.when(position < math.prod(shape)):
        outer, rank, inner = kernel.unravel(position, shape, fits_32_bits)
        offset = offset_of(rank)
        with kernel.when((rank == 0) | (offset_of(kernel.where(rank == 0, 0, rank - 1)) != offset)):
            at = out.at([outer, inner]) + offset
            total = kernel.load(at, out.dtype)
            for later in kernel.range(rank, shape[1]):
                kernel.write(f"if ({offset_of(later) != offset}) break;")
                value = values.load(kernel, [outer, order.load(kernel, [later]), inner])
                kernel.update(total, formula.evaluate(Scalars(kernel), [total, value])[0])
            kernel.store(at, total)


def _stable_order(keys: DeviceArray) -> DeviceArray:
    return DeviceArray.over(keys.as_cupy().argsort())


def put(
    out: BufferView, x: BufferView, indices: Sequence[BufferView], values: BufferView, axis: int, combine: str
) -> Iterator[Step]:
    """`out` is row-major, and may be `x` itself."""
    if out is not x:
        yield from map_reduce(*copy_loop(x, out))
    index_loop, offsets = checked_offsets(out, indices, axis)
    yield from map_reduce(*index_loop)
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
    arguments = flat, math.prod(flat) < INDEX_32_LIMIT, put_formula(combine), *tensors, rows
    yield Launch(put_kernel, ceil_div(math.prod(flat), THREADS), arguments, [out.buffer])
