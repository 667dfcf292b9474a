"""`propagate`: each edge's message is computed in registers, and combined into the row of its target.

A task owns a range of the result's rows, so no two write one element, and edges need no sorting. Each row
gets its messages in the edges' order, however many tasks there are:

    for each batch of edges:
        check their ends, and list those whose target is in the range
        for each listed edge:
            for each vector of its row:
                out[target] = combine(out[target], message)
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from paddlewheel.backend.common.buffers import BufferView, filled
from paddlewheel.backend.common.builder import INT64, Index
from paddlewheel.backend.common.formula import Formula
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.lookup import put_formula
from paddlewheel.backend.common.scalars import ScalarRules
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import TASK_ELEMENTS, copy
from paddlewheel.backend.cpu.kernels.operand import SHORT_AXIS, KernelFormula, Operand
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element
from paddlewheel.ir.dims import smaller
from paddlewheel.ops.indexing.propagation import EDGE, SOURCE, TARGET, Message, starting_value
from paddlewheel.support.errors import Fault, OutOfRange
from paddlewheel.support.threads import thread_count

_BATCH = 1024  # edges
_AHEAD = 8  # edges between the prefetch of a row and its use
_OUTSIDE = Fault(OutOfRange, "an edge has an end that is no node")


def propagate_kernel(
    kernel: Kernel,
    edges: Index,
    share: Index,
    ends: Sequence[Operand],
    places: str,
    heights: Sequence[Index],
    extents: Sequence[Index],
    body: KernelFormula,
) -> None:
    """`places` and `heights` give each tensor of the body its place and its number of rows."""
    scalars, listed = Scalars(kernel, kernel.status), kernel.stack(8 * (_BATCH + 1))

    def rows_of(edge: Element) -> list[Element]:
        source, target = (scalars.cast(each.load(kernel, edge, 1, None), INT64) for each in ends)
        return [{SOURCE: source, TARGET: target, EDGE: edge}[place] for place in places]

    def at_rows(rows: Sequence[Element]) -> KernelFormula:
        return body.with_tensors([x.indexed([row]) for x, row in zip(body.tensors, rows)])

    for first in kernel.range(0, edges, _BATCH):
        count = kernel.variable(0)
        for edge in kernel.range(first, kernel.min(first + _BATCH, edges)):
            rows = rows_of(edge)
            is_valid = reduce(operator.and_, map(kernel.is_within, rows, heights))
            scalars.require(is_valid, edge, _OUTSIDE)
            is_own = is_valid & kernel.is_within(rows[-1] - kernel.task * share, share)
            listed.set_word(count.value, edge)  # kept or overwritten, as a branch would be mispredicted
            count.value = count.value + scalars.cast(is_own, INT64)
        total = count.value
        for number in kernel.range(0, total):
            if not isinstance(extents[-1], int):
                coming = at_rows(rows_of(listed.word(kernel.min(number + _AHEAD, total - 1))))
                for x in coming.inputs:
                    kernel.prefetch(x.start, 1)
            current = at_rows(rows_of(listed.word(number)))
            for coordinates in kernel.nest([(0, extent) for extent in extents[:-1]]):
                line = current.indexed(coordinates)
                if isinstance(extents[-1], int):
                    for column in range(extents[-1]):
                        line.run(kernel, column, 1, None)
                else:
                    line.run_line(kernel, 0, extents[-1], kernel.lanes(body.outputs[0].dtype))


def _message(m: ScalarRules, *operands: Any) -> Any:
    *rows, message = operands
    return message(rows, m.where)


def propagate(
    target: Target,
    out: BufferView,
    operands: Sequence[BufferView],
    places: str,
    sources: BufferView,
    targets: BufferView,
    count: int,
    combine: str,
    *message: Any,
) -> Iterator[Launch]:
    yield from copy(filled((), starting_value(combine, out.dtype), out.dtype).stretched(out.shape), out)
    tensors = [x.stretched((x.shape[0], *out.shape[1:])) for x in (*operands, out, out)]
    merged = merge_axes(out.shape[1:], [x.strides[1:] for x in tensors], [None] * len(out.shape))
    *outer, width = [size for size, _ in merged] or [1]
    *inputs, result = (
        Operand.of(x, [x.strides[0], *([x.strides[1 + axis] for _, axis in merged] or [0])]) for x in tensors
    )
    old, ((form, _, _),) = len(operands), put_formula(combine).steps
    steps = (_message, tuple(range(old)), (Message(*message),)), (form, (old, old + 1), ())
    body = KernelFormula(Formula(steps, (old + 2,)), tuple(inputs), (result,))
    (edges,) = sources.shape
    # Each task reads all the edges, so more tasks than threads would only add work.
    tasks = smaller(thread_count(), ceil_div(edges * math.prod(out.shape[1:]), TASK_ELEMENTS))
    arguments = (
        edges,
        ceil_div(count, tasks),
        (Operand.of(sources), Operand.of(targets)),
        places + 2 * TARGET,
        tuple(x.shape[0] for x in tensors),
        (*outer, Constexpr(width) if width <= SHORT_AXIS else width),
        body,
    )
    yield Launch(propagate_kernel, tasks, arguments, [out.buffer], can_fail=True)
