"""Running sums, and running extrema or their places.

Where lines are neighbours in memory, a vector holds one step of several:

    for each vector of lines:
        for each step:
            update the running values, and store them

Otherwise a sum takes a few lines side by side, element by element, since it must add in order. A maximum may
be taken in any order, so it is scanned within each vector of a line.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import FLOAT32, INT64, Index
from paddlewheel.backend.common.formula import accumulator_dtype
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.lines import (
    Lines,
    key_dtype,
    launch_on_lines,
    load_vector,
    lowest_key,
    order_keys,
    reshaped,
    shifted_up,
)
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Variable
from paddlewheel.ops.math.arithmetic import add

_SIDE_BY_SIDE = 4  # lines; each addition waits for the one before it in its line


def cumsum_kernel(kernel: Kernel, lines: Lines, exclusive: bool, together: int) -> None:
    x, out, start, stop = lines.of_task(kernel)
    cast, wide = Scalars(kernel, kernel.status).cast, accumulator_dtype(add, x.dtype)

    def new_total(lanes: int) -> Variable:
        return kernel.variable(kernel.constant(0.0 if exclusive else -0.0, wide, lanes))

    def advance(total: Variable, term: Element, sums: Operand, index: Index, mask: Element | None) -> None:
        before = total.value
        total.value = after = before + cast(term, wide)
        sums.store(kernel, index, cast(before if exclusive else after, x.dtype), mask)

    if lines.is_across:
        lanes = 2 * kernel.lanes(FLOAT32)
        for line, mask in kernel.vector_range(start, stop, lanes):
            total = new_total(lanes)
            for step, terms in lines.steps_across(kernel, x, line, lanes, mask):
                advance(total, terms, out.indexed([step]), line, mask)
        return
    for first in kernel.range(start, stop, together):
        numbers = [kernel.min(first + offset, stop - 1) for offset in range(together)]  # the last may repeat
        group = [(new_total(1), x.indexed([number]), out.indexed([number])) for number in numbers]
        for step in kernel.range(0, lines.length):
            for total, source, sums in group:
                advance(total, source.load(kernel, step, 1, None), sums, step, None)


def cumsum(
    target: Target, out: BufferView, x: BufferView, axis: int, flatten: bool, exclusive: bool, reverse: bool
) -> Iterator[Launch]:
    if flatten:
        x = yield from reshaped(x, (math.prod(x.shape),))
    axis %= len(x.shape)
    if reverse:
        x, out = (each.narrowed(axis, x.shape[axis] - 1, x.shape[axis], -1) for each in (x, out))
    has_batch = any(size != 1 for other, size in enumerate(x.shape) if other != axis)
    together = Constexpr(_SIDE_BY_SIDE if has_batch else 1)
    yield launch_on_lines(cumsum_kernel, x, out, axis, bool(exclusive), together)


def _prefix_maxima(kernel: Kernel, x: Element, lowest: int) -> Element:
    """Each lane's maximum with the lanes before it."""
    for power in range(x.lanes.bit_length() - 1):
        x = kernel.intrinsic("smax", x, shifted_up(kernel, x, 1 << power, lowest))
    return x


def _last_lane(kernel: Kernel, x: Element) -> Element:
    return kernel.shuffle(x, x, [x.lanes - 1] * x.lanes)


def leader_kernel(kernel: Kernel, lines: Lines, largest: bool, gives_places: bool) -> None:
    """It stores the leading elements, or their places."""
    x, out, start, stop = lines.of_task(kernel)
    dtype, lowest = key_dtype(x.dtype), lowest_key(x.dtype)
    lanes, keys_of = kernel.lanes(dtype), partial(order_keys, kernel, largest=largest, nan="best")

    def new_state() -> tuple[Variable, Variable]:
        """The best key so far, and what is stored for it."""
        answer = kernel.constant(0, out.dtype, lanes)
        return kernel.variable(kernel.constant(lowest, dtype, lanes)), kernel.variable(answer)

    if lines.is_across:
        for line, mask in kernel.vector_range(start, stop, lanes):
            best, answer = new_state()
            for step, elements in lines.steps_across(kernel, x, line, lanes, mask):
                keys = keys_of(elements)
                answer.value = kernel.where(
                    keys >= best.value, step if gives_places else elements, answer.value
                )
                best.value = kernel.intrinsic("smax", best.value, keys)
                out.indexed([step]).store(kernel, line, answer.value, mask)
        return
    for line in kernel.range(start, stop):
        source, (best, carried) = x.indexed([line]), new_state()
        for step, mask in kernel.vector_range(0, lines.length, lanes, streams=True):
            keys = keys_of(load_vector(kernel, source, step, lanes, mask))
            answer = kernel.variable(carried.value)
            with kernel.when(kernel.any(keys >= best.value)):  # in most data the lead seldom changes
                maxima = kernel.intrinsic("smax", best.value, _prefix_maxima(kernel, keys, lowest))
                leads = kernel.where(keys == maxima, kernel.lane_numbers(lanes, dtype), -1)
                leaders = _prefix_maxima(kernel, leads, -1)
                found = Scalars(kernel, kernel.status).cast(leaders, INT64) + step
                is_new = leaders >= 0 if mask is None else (leaders >= 0) & mask
                if not gives_places:
                    found = kernel.load(source.start, x.dtype, lanes, is_new, found * source.strides[0])
                answer.value = kernel.where(is_new, found, carried.value)
                best.value, carried.value = _last_lane(kernel, maxima), _last_lane(kernel, answer.value)
            out.indexed([line]).store(kernel, step, answer.value, mask)


def running_best(
    gives_places: bool, target: Target, out: BufferView, x: BufferView, axis: int, largest: bool
) -> Iterator[Launch]:
    yield launch_on_lines(leader_kernel, x, out, axis, bool(largest), gives_places)
