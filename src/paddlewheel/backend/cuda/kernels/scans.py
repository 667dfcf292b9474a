"""Running extrema, their places, and running log-sum-exps. Lines may be long or many.

A line is cut into chunks, with a thread for each:

    reduce each chunk to its total
    scan the totals, in the same way
    scan each chunk, starting from the scanned total before it
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import FLOAT64, INT64
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.builder import Element, Kernel
from paddlewheel.backend.cuda.kernels.grid import grid_launch, thread_per_point
from paddlewheel.backend.cuda.kernels.operand import Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dtypes import DType

_CHUNK = 32

State = Sequence[Element]
"""A value, and in a scan for places also the value's place."""


class Scan(NamedTuple):
    combine: Callable[[Kernel, State, State], State]
    """From an earlier and a later state to that of both. It is associative."""
    dtypes: tuple[DType, ...]
    axis: int


def _leader(kernel: Kernel, earlier: State, later: State, is_as_good: Element) -> State:
    """The last of ties wins, and NaN beats any number."""
    leads = is_as_good | (later[0] != later[0])
    return [kernel.where(leads, new, old) for old, new in zip(earlier, later)]


def _largest(kernel: Kernel, earlier: State, later: State) -> State:
    return _leader(kernel, earlier, later, later[0] >= earlier[0])


def _smallest(kernel: Kernel, earlier: State, later: State) -> State:
    return _leader(kernel, earlier, later, later[0] <= earlier[0])


def _log_sum(kernel: Kernel, earlier: State, later: State) -> State:
    m, (x,), (y,) = Scalars(kernel), earlier, later
    total = m.maximum(x, y) + m.math("log1p", m.math("exp", -m.abs(x - y)))
    return [kernel.where(x == y, x + math.log(2), total)]  # equal infinities have no difference


def _replaced(items: Sequence[Any], axis: int, item: Any) -> tuple[Any, ...]:
    return (*items[:axis], item, *items[axis + 1 :])


def _load(
    kernel: Kernel, scan: Scan, sources: Sequence[Operand], point: Sequence[Element], step: Element
) -> State:
    """Without a source of places, an element's place is `step`."""
    found = [*(x.load(kernel, _replaced(point, scan.axis, step)) for x in sources), step]
    return [kernel.variable(x, dtype) for x, dtype in zip(found, scan.dtypes)]


def _update(kernel: Kernel, state: State, values: State) -> None:
    for variable, value in zip(state, values):
        kernel.update(variable, value)


@thread_per_point
def chunk_totals_kernel(
    kernel: Kernel, point: Sequence[Element], scan: Scan, sources: Sequence[Operand], *totals: Operand
) -> None:
    start = point[scan.axis] * _CHUNK
    state = _load(kernel, scan, sources, point, start)
    for step in kernel.range(start + 1, start + _CHUNK):
        _update(kernel, state, scan.combine(kernel, state, _load(kernel, scan, sources, point, step)))
    for total, value in zip(totals, state):
        total.store(kernel, point, value)


@thread_per_point
def scan_kernel(
    kernel: Kernel,
    point: Sequence[Element],
    scan: Scan,
    length: Element,
    sources: Sequence[Operand],
    totals: Sequence[Operand],
    *results: Operand,
) -> None:
    def store(step: Element) -> None:
        for result, value in zip(results, state[-len(results) :]):
            result.store(kernel, _replaced(point, scan.axis, step), Scalars(kernel).cast(value, result.dtype))

    chunk = point[scan.axis]
    start = chunk * _CHUNK
    state = _load(kernel, scan, sources, point, start)
    if totals:
        with kernel.when(chunk > 0):
            _update(kernel, state, scan.combine(kernel, _load(kernel, scan, totals, point, chunk - 1), state))
    store(start)
    for step in kernel.range(start + 1, kernel.min(start + _CHUNK, length)):
        _update(kernel, state, scan.combine(kernel, state, _load(kernel, scan, sources, point, step)))
        store(step)


def _launches(scan: Scan, sources: Sequence[BufferView], results: Sequence[BufferView]) -> Iterator[Launch]:
    """`results` get the last parts of the state."""
    shape, operands = sources[0].shape, tuple(map(Operand.of, sources))
    length = shape[scan.axis]
    chunks = ceil_div(length, _CHUNK)
    scanned: list[BufferView] = []
    if chunks > 1:
        but_last = _replaced(shape, scan.axis, chunks - 1)  # these chunks are whole
        totals, scanned = ([temporary(but_last, dtype) for dtype in scan.dtypes] for _ in range(2))
        yield grid_launch(chunk_totals_kernel, but_last, (scan, operands), *totals)
        yield from _launches(scan, totals, scanned)
    arguments = scan, length, operands, tuple(map(Operand.of, scanned))
    yield grid_launch(scan_kernel, _replaced(shape, scan.axis, chunks), arguments, *results)


def running_logsumexp(out: BufferView, x: BufferView) -> Iterator[Launch]:
    return _launches(Scan(_log_sum, (FLOAT64,), Constexpr(0)), [x], [out])


def running_extremum(out: BufferView, x: BufferView, axis: int, largest: bool) -> Iterator[Launch]:
    return _launches(Scan(_largest if largest else _smallest, (x.dtype,), Constexpr(axis)), [x], [out])


def running_leader(out: BufferView, x: BufferView, axis: int, largest: bool) -> Iterator[Launch]:
    return _launches(Scan(_largest if largest else _smallest, (x.dtype, INT64), Constexpr(axis)), [x], [out])
