"""What the kernels that walk along one axis share: tensors as batches of lines, and keys that order them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import INT32, INT64, Index, is_float
from paddlewheel.backend.common.launch import Launch, Materialisation
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import TASK_ELEMENTS, dense
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, unravel
from paddlewheel.ir.dtypes import DType

_STRIP = 64  # the fewest lines in a task whose vectors run across them
_AHEAD = 8  # steps; the hardware prefetcher misses so long a stride


class Lines(NamedTuple):
    """A kernel's input and output as `[*batch, step]`. A task has `block` lines of the batch's last axis."""

    batch: tuple[Any, ...]
    block: Any
    length: Any
    is_across: bool
    """Neighbours in memory belong to neighbouring lines, so a vector holds one step of several lines. The
    operands are then `[*batch[:-1], step, line]`."""
    x: Operand
    out: Operand

    def of_task(self, kernel: Kernel) -> tuple[Operand, Operand, Index, Index]:
        """The input and the output as matrices, and the bounds of the task's lines in them."""
        *outer, number = unravel(kernel.task, [*self.batch[:-1], ceil_div(self.batch[-1], self.block)])
        start = number * self.block
        stop = kernel.min(start + self.block, self.batch[-1])
        return self.x.indexed(outer), self.out.indexed(outer), start, stop

    def steps_across(
        self, kernel: Kernel, x: Operand, line: Index, lanes: int, mask: Element | None
    ) -> Iterator[tuple[Element, Element]]:
        """A loop over the steps of `lanes` lines. Gives each step's number and its elements."""
        for step in kernel.range(0, self.length):
            for offset in range(0, lanes * x.dtype.itemsize, 64):
                kernel.prefetch(x.indexed([step + _AHEAD, line]).start + offset)
            yield step, load_vector(kernel, x.indexed([step]), line, lanes, mask)


def launch_on_lines(
    template: Callable[..., None],
    x: BufferView,
    out: BufferView,
    axis: int,
    *settings: Any,
    may_cross: bool = True,
) -> Launch:
    """A launch of `template(kernel, lines, *settings)`. `out` has the shape of `x`, except on `axis`."""
    others = [other for other in range(len(x.shape)) if other != axis]
    both = [each.transposed(*others, axis) for each in (x, out)]
    merged = merge_axes(both[0].shape[:-1], [each.strides for each in both], [0] * len(others))
    strides = [[each.strides[kept] for _, kept in merged] or [0] for each in both]
    is_across = bool(may_cross and strides[0][-1] == x.layout.itemsize)
    for own, each in zip(strides, both):
        own.insert(len(own) - is_across, each.strides[-1])
    batch, length = tuple(size for size, _ in merged) or (1,), x.shape[axis]
    multiple = _STRIP if is_across else 4
    block = ceil_div(TASK_ELEMENTS, length * multiple) * multiple
    lines = Lines(batch, block, length, is_across, *map(Operand.of, both, strides))
    tasks = math.prod(batch[:-1]) * ceil_div(batch[-1], block)
    return Launch(template, tasks, (lines, *settings), [out.buffer])


def reshaped(x: BufferView, shape: tuple[int, ...]) -> Materialisation:
    """A view if the strides allow one, or else a copy."""
    if (layout := x.layout.reshaped(shape)) is None:
        return (yield from reshaped((yield from dense(x)), shape))
    return x.laid_out(layout)


def load_vector(kernel: Kernel, line: Operand, index: Index, lanes: int, mask: Element | None) -> Element:
    """`Operand.load`, with a broadcast element in every lane."""
    return kernel.splat(line.load(kernel, index, lanes, mask), lanes)


def key_dtype(dtype: DType) -> DType:
    return INT64 if dtype.itemsize == 8 else INT32


def lowest_key(dtype: DType) -> int:
    return int(np.iinfo(key_dtype(dtype).numpy).min)


def order_keys(kernel: Kernel, x: Element, largest: bool, nan: str) -> Element:
    """Signed integers that are greatest for the `largest` elements of `x`, or else for the smallest.

    A NaN is the `"largest"` number, or the `"best"` whichever way, or ties with the `"worst"` infinity.
    """
    dtype, lowest = key_dtype(x.dtype), lowest_key(x.dtype)
    if not is_float(x.dtype):
        keys = Scalars(kernel, kernel.status).cast(x, dtype)
        keys = keys ^ lowest if x.dtype in (DType.UINT32, DType.UINT64) else keys
        return keys if largest else ~keys
    signed = x + 0.0 if largest else 0.0 - x  # both turn -0 into 0
    if nan == "worst":
        signed = kernel.where(signed > -math.inf, signed, -math.inf)
    bits = signed.bitcast(dtype)
    keys = kernel.where(bits < 0, bits ^ ~lowest, bits)
    return (
        keys
        if nan == "worst"
        else kernel.where(x != x, ~lowest if largest or nan == "best" else lowest, keys)
    )


def narrowed_index(index: Element, dtype: DType) -> Element:
    """An int64 index in the dtype of the keys, so that both fill as many registers."""
    return index if dtype is INT64 else index.convert("trunc", dtype)


def store_indices(kernel: Kernel, line: Operand, at: Index, indices: Element, mask: Element | None) -> None:
    line.store(kernel, at, Scalars(kernel, kernel.status).cast(indices, line.dtype), mask)


def shifted_up(kernel: Kernel, x: Element, distance: int, fill: int) -> Element:
    """Each lane gets what the one `distance` before it holds, and the first ones get `fill`."""
    before = kernel.constant(fill, x.dtype, x.lanes)
    return kernel.shuffle(before, x, range(x.lanes - distance, 2 * x.lanes - distance))
