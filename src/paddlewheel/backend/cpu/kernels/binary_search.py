"""`searchsorted`, with one value in each lane.

The values are `[row, value]`, and each row has a sequence. A task has a block of one row:

    for each vector of values:
        halve the range without a branch, until one element is left
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import FLOAT32, INT64, Index, is_float
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.lines import load_vector, reshaped, store_indices
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, unravel

_BLOCK = 2048  # values in a task


def _precedes(x: Element, y: Element) -> Element:
    """`x < y`, where NaN is the largest number."""
    return ~(x >= y) & (x == x) if is_float(x.dtype) else x < y


def search_kernel(
    kernel: Kernel,
    length: Index,
    count: Index,
    sequences: Operand,
    values: Operand,
    out: Operand,
    right: bool,
) -> None:
    row, block = unravel(kernel.task, [0, ceil_div(count, _BLOCK)])
    sequence, values, out = (each.indexed([row]) for each in (sequences, values, out))
    lanes = kernel.lanes(FLOAT32)
    for index, mask in kernel.vector_range(block * _BLOCK, kernel.min((block + 1) * _BLOCK, count), lanes):
        wanted = load_vector(kernel, values, index, lanes, mask)
        passed, left = kernel.variable(kernel.constant(0, INT64, lanes)), kernel.variable(length + 1)
        with kernel.loop() as leave_if:  # the answer is one of the `left` numbers from `passed` on
            leave_if(left.value == 1)
            half = left.value >> 1
            further = passed.value + half
            probed = kernel.load(
                sequence.start, sequence.dtype, lanes, None, (further - 1) * sequence.strides[0]
            )
            is_passed = ~_precedes(wanted, probed) if right else _precedes(probed, wanted)
            passed.value = kernel.where(is_passed, further, passed.value)
            left.value -= half
        store_indices(kernel, out, index, passed.value, mask)


def searchsorted(
    target: Target, out: BufferView, sequences: BufferView, values: BufferView, _: bool, right: bool
) -> Iterator[Launch]:
    rows, length = math.prod(sequences.shape[:-1]), sequences.shape[-1]
    count = math.prod(values.shape[len(sequences.shape) - 1 :])
    operands = []
    for tensor, width in (sequences, length), (values, count), (out, count):
        operands.append(Operand.of((yield from reshaped(tensor, (rows, width)))))
    arguments = length, count, *operands, bool(right)
    yield Launch(search_kernel, rows * ceil_div(count, _BLOCK), arguments, [out.buffer])
