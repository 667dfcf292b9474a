"""Where the best elements of each line are: argmax, argmin, top-k for a small k, and sorts of short lines.

For the one best, each lane keeps its own best so far. For several, the leaders stay sorted in registers:

    for each vector of the line:
        for each element that beats the k-th leader:
            insert it, by moving those behind it up a lane
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import INT64, Index
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.lines import (
    Lines,
    key_dtype,
    launch_on_lines,
    load_vector,
    lowest_key,
    narrowed_index,
    order_keys,
    reshaped,
    shifted_up,
    store_indices,
)
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element
from paddlewheel.ir.dtypes import DType

MOST_LEADERS = 64
_FEW_LEADERS = 16


class _Best:
    """In each lane, the greatest key so far and where it first occurred."""

    def __init__(self, kernel: Kernel, dtype: DType, lanes: int) -> None:
        self.kernel = kernel
        self.key, self.place = (
            kernel.variable(kernel.constant(first, dtype, lanes)) for first in (lowest_key(dtype), 0)
        )

    def include(self, keys: Element, places: Element) -> None:
        self.place.value = self.kernel.where(keys > self.key.value, places, self.place.value)
        self.key.value = self.kernel.intrinsic("smax", self.key.value, keys)

    def place_of_all_lanes(self) -> Element:
        kernel, keys = self.kernel, self.key.value
        is_best = keys == kernel.reduce_lanes(keys, partial(kernel.intrinsic, "smax"))
        places = kernel.where(is_best, self.place.value, ~lowest_key(keys.dtype))
        return kernel.reduce_lanes(places, partial(kernel.intrinsic, "smin"))


def best_kernel(kernel: Kernel, lines: Lines, largest: bool, nan: str) -> None:
    x, out, start, stop = lines.of_task(kernel)
    dtype, keys_of = key_dtype(x.dtype), partial(order_keys, kernel, largest=largest, nan=nan)
    lanes = kernel.lanes(dtype)
    if lines.is_across:
        for line, mask in kernel.vector_range(start, stop, 2 * lanes):
            best = _Best(kernel, dtype, 2 * lanes)
            for step, elements in lines.steps_across(kernel, x, line, 2 * lanes, mask):
                best.include(keys_of(elements), narrowed_index(step, dtype))
            store_indices(kernel, out.indexed([0]), line, best.place.value, mask)
        return
    for line in kernel.range(start, stop):
        best = _Best(kernel, dtype, lanes)
        for step, mask in kernel.vector_range(0, lines.length, lanes, streams=True):
            keys = keys_of(load_vector(kernel, x.indexed([line]), step, lanes, mask))
            keys = keys if mask is None else kernel.where(mask, keys, lowest_key(dtype))
            best.include(keys, kernel.lane_numbers(lanes, dtype) + narrowed_index(step, dtype))
        store_indices(kernel, out.indexed([line]), 0, best.place_of_all_lanes(), None)


def arg_extremum(
    largest: bool,
    target: Target,
    out: BufferView,
    x: BufferView,
    axis: int,
    _: bool,
    flatten: bool,
    *__: object,
) -> Iterator[Launch]:
    if flatten:
        x, axis = (yield from reshaped(x, (math.prod(x.shape),))), 0
    axis %= len(x.shape)
    out = yield from reshaped(out, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))
    yield launch_on_lines(best_kernel, x, out, axis, largest, "worst")


class _Leaders:
    """The greatest keys so far in falling order, and their places. Of equal keys the first stays ahead."""

    def __init__(self, kernel: Kernel, dtype: DType, lanes: int) -> None:
        self.kernel, self.lowest = kernel, lowest_key(dtype)
        self.keys, self.places = (
            kernel.variable(kernel.constant(first, dtype, lanes)) for first in (self.lowest, 0)
        )

    def insert(self, key: Element, place: Element) -> None:
        """The lanes from `place` on are still empty, so even the lowest key goes ahead of them."""
        kernel, keys, places = self.kernel, self.keys.value, self.places.value
        ahead, ranks = shifted_up(kernel, keys, 1, ~self.lowest), kernel.lane_numbers(keys.lanes, keys.dtype)
        arriving = kernel.where(ahead >= key, place, shifted_up(kernel, places, 1, 0))
        self.places.value = kernel.where((keys >= key) & (ranks < place), places, arriving)
        self.keys.value = kernel.intrinsic("smax", keys, kernel.intrinsic("smin", ahead, key))


def _true_lanes(kernel: Kernel, flags: Element) -> Iterator[Element]:
    """A loop over the numbers of the lanes that are true."""
    packed = kernel.assign(f"bitcast {flags.typed} to i{flags.lanes}")
    left = kernel.variable(Element(kernel, kernel.assign(f"zext i{flags.lanes} {packed} to i64"), INT64))
    with kernel.loop() as leave_if:
        bits = left.value
        leave_if(bits == 0)
        yield Element(kernel, kernel.call("llvm.cttz.i64", "i64", bits.typed, "i1 true"), INT64)
        left.value = bits & (bits - 1)


def _lane_at(kernel: Kernel, x: Element, number: Element) -> Element:
    """`kernel.lane`, for a number that is known only at run time."""
    return Element(kernel, kernel.assign(f"extractelement {x.typed}, {number.typed}"), x.dtype)


def top_k_kernel(kernel: Kernel, lines: Lines, count: Index, width: int, largest: bool) -> None:
    """`count` is at most `width`, the number of leaders that are kept."""
    x, out, start, stop = lines.of_task(kernel)
    dtype, lanes = key_dtype(x.dtype), kernel.lanes(key_dtype(x.dtype))
    for line in kernel.range(start, stop):
        leaders = _Leaders(kernel, dtype, width)
        bar = kernel.variable(kernel.constant(leaders.lowest, dtype, lanes))
        for step, mask in kernel.vector_range(0, lines.length, lanes, streams=True):
            elements = load_vector(kernel, x.indexed([line]), step, lanes, mask)
            keys = order_keys(kernel, elements, largest, "largest")
            enters = (keys > bar.value) | (step < count)
            enters = enters if mask is None else enters & mask
            with kernel.when(kernel.any(enters)):
                for lane in _true_lanes(kernel, enters):
                    leaders.insert(_lane_at(kernel, keys, lane), narrowed_index(step + lane, dtype))
                bar.value = _lane_at(kernel, leaders.keys.value, count - 1)
        store_indices(kernel, out.indexed([line]), 0, leaders.places.value, kernel.prefix_mask(count, width))


def ranking(target: Target, out: BufferView, x: BufferView, count: int, descending: bool) -> Iterator[Launch]:
    axis, largest = len(x.shape) - 1, bool(descending)
    if count == 1:
        yield launch_on_lines(best_kernel, x, out, axis, largest, "largest")
    else:
        width = Constexpr(_FEW_LEADERS if count <= _FEW_LEADERS else MOST_LEADERS)
        yield launch_on_lines(top_k_kernel, x, out, axis, count, width, largest, may_cross=False)
