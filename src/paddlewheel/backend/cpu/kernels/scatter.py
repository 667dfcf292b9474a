"""`put`: values combined into rows at checked offsets.

The result is `[outer, indexed, inner]`. A task has one outer index and a strip of the inner axis, so no two
tasks write one element:

    for each index, in order:
        for each vector of the strip:
            out[outer, index, inner] = combine(out[outer, index, inner], value)
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import FLOAT32, Index
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.lookup import checked_offsets, put_formula
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import copy, dense, map_reduce
from paddlewheel.backend.cpu.kernels.operand import SHORT_AXIS, KernelFormula, Operand
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Pointer, unravel

_STRIP = 256  # elements of each row that one task puts


def put_kernel(kernel: Kernel, count: Index, width: Index, offsets: Pointer, body: KernelFormula) -> None:
    """The body's tensors are `[outer, index, inner]`. A task visits the indices of its strip in order."""
    outer, strip = unravel(kernel.task, [0, ceil_div(width, _STRIP)])
    for number in kernel.range(0, count):
        old, values, _ = body.indexed([outer, number]).tensors
        row = old._replace(start=old.start + offsets.word(number))
        line = body.with_tensors([row, values, row])
        if isinstance(width, int):
            line.run(kernel, 0, width, None)
        else:
            stop = kernel.min((strip + 1) * _STRIP, width)
            line.run_line(kernel, strip * _STRIP, stop, kernel.lanes(FLOAT32))


def put(
    target: Target,
    out: BufferView,
    x: BufferView,
    indices: Sequence[BufferView],
    values: BufferView,
    axis: int,
    combine: str,
) -> Iterator[Launch]:
    """`out` is row-major, and may be `x` itself."""
    if out is not x:
        yield from copy(x, out)
    index_loop, offsets = checked_offsets(out, indices, axis)
    yield from map_reduce(*index_loop)
    parts = out.shape[:axis], offsets.shape, out.shape[axis + len(indices) :]
    values = values.stretched(sum(parts, ()))
    outer, count, width = flat = tuple(map(math.prod, parts))
    if values.layout.reshaped(flat) is None:
        values = yield from dense(values)
    rows = Operand.of(out, (out.buffer.size // outer, 0, out.dtype.itemsize))
    body = KernelFormula(
        put_formula(combine),
        (rows, Operand.of(values.laid_out(values.layout.reshaped(flat) or values.layout))),
        (rows,),
    )
    arguments = count, Constexpr(width) if width <= SHORT_AXIS else width, offsets.address, body
    yield Launch(put_kernel, outer * ceil_div(width, _STRIP), arguments, [out.buffer])
