"""Formulas inside a kernel: how their operands are loaded and stored, a vector at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, Role
from paddlewheel.backend.common.builder import BOOL, Index, is_float
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, Pointer, dot
from paddlewheel.ir.dtypes import DType

SHORT_AXIS = 4
"""An axis of at most this many elements would waste most of a vector."""

# The bounds of the common activations. A clamp takes fewer instructions if LLVM sees them as constants.
_CLAMP_BOUNDS = ("0.0", "1.0", "6.0", "-3.0")


class Operand(NamedTuple):
    """A tensor as a kernel's argument. Its last axis is the one that vectors run along."""

    start: Any
    """An address, or for `Role.IOTA` a byte offset."""
    strides: tuple[Any, ...]
    dtype: DType
    is_iota: bool = False
    is_table: bool = False
    scalar: Any = None
    """A broadcast scalar's value: a float that the kernel is specialised on, or a preloaded register."""

    @classmethod
    def of(cls, tensor: BufferView, strides: Sequence[int] | None = None) -> Operand:
        """The kernel is specialised on zero strides, and on a last stride of 1, 2 or -1 elements."""
        strides = list(tensor.strides if strides is None else strides)
        if not any(strides[:-1]):  # a scalar, or one value per channel
            strides[:-1] = [Constexpr(0)] * (len(strides) - 1)
        if strides[-1] in (0, size := tensor.layout.itemsize, 2 * size, -size):
            strides[-1] = Constexpr(strides[-1])
        is_iota = tensor.buffer.role is Role.IOTA
        start = tensor.layout.offset if is_iota else tensor.address
        contents = None if tensor.is_table or not is_float(tensor.dtype) else tensor.buffer.contents
        is_bound = (
            isinstance(contents, np.ndarray) and contents.size == 1 and repr(contents.item()) in _CLAMP_BOUNDS
        )
        number = contents.item() if contents is not None and is_bound else None
        return cls(start, tuple(strides), tensor.dtype, is_iota, tensor.is_table, number)

    @property
    def varies_by_row(self) -> bool:
        return not all(isinstance(stride, int) and not stride for stride in self.strides[:-1])

    def preloaded(self, kernel: Kernel) -> Operand:
        """Hoist a scalar's load out of the loops. LLVM cannot tell that their stores do not alias it."""
        is_scalar = all(isinstance(stride, int) and not stride for stride in self.strides)
        if not is_scalar or self.is_iota or self.is_table or self.scalar is not None:
            return self
        return self._replace(scalar=kernel.load(self.start, self.dtype))

    def indexed(self, coordinates: Sequence[Index]) -> Operand:
        """`self[*coordinates]`: the operand without its leading axes."""
        count = len(coordinates)
        return self._replace(start=self.start + dot(coordinates, self.strides), strides=self.strides[count:])

    def prefetch(self, kernel: Kernel, coordinates: Sequence[Index]) -> None:
        if self.varies_by_row and not self.is_iota:
            kernel.prefetch(self.indexed(coordinates).start)

    def load(self, kernel: Kernel, index: Index, lanes: int, mask: Element | None) -> Any:
        """A vector from the one remaining axis, or a scalar if that is broadcast.

        For a table it is a function from byte offsets to elements.
        """
        if isinstance(self.scalar, float):
            return kernel.constant(self.scalar, self.dtype)
        if self.scalar is not None:
            return self.scalar
        (stride,) = self.strides
        at = self.start + index * stride
        if self.is_iota:
            return (kernel.lane_numbers(lanes) * stride + at) >> 3
        if self.is_table:
            return partial(self._look_up, kernel, at, lanes, mask)
        return self._read(kernel, at, lanes, mask)

    def _read(self, kernel: Kernel, at: Pointer, lanes: int, mask: Element | None) -> Element:
        (stride,) = self.strides
        if not isinstance(stride, int):
            return kernel.load(at, self.dtype, lanes, mask, kernel.lane_numbers(lanes) * stride)
        if not stride or lanes == 1:
            return kernel.load(at, self.dtype)
        if stride == self.dtype.itemsize:
            return kernel.load(at, self.dtype, lanes, mask)
        if stride < 0:
            backward = range(lanes - 1, -1, -1)
            mask = None if mask is None else kernel.shuffle(mask, mask, backward)
            vector = kernel.load(at + (lanes - 1) * stride, self.dtype, lanes, mask)
            return kernel.shuffle(vector, vector, backward)
        wanted, none = (kernel.constant(flag, BOOL, lanes) for flag in (True, False))
        every_other = [lane // 2 + lane % 2 * lanes for lane in range(2 * lanes)]
        spread = kernel.shuffle(wanted if mask is None else mask, none, every_other)
        both = kernel.load(at, self.dtype, 2 * lanes, spread)
        return kernel.shuffle(both, both, range(0, 2 * lanes, 2))

    def _look_up(
        self, kernel: Kernel, at: Pointer, lanes: int, mask: Element | None, offsets: Element
    ) -> Element:
        if offsets.lanes == 1:
            return self._read(kernel, at + offsets, lanes, mask)
        return kernel.load(
            at, self.dtype, lanes, mask, kernel.lane_numbers(lanes) * self.strides[0] + offsets
        )

    def store(self, kernel: Kernel, index: Index, value: Element, mask: Element | None) -> None:
        (stride,) = self.strides
        is_adjacent = isinstance(stride, int) and 0 <= stride <= self.dtype.itemsize
        offsets = None if is_adjacent else kernel.lane_numbers(value.lanes) * stride
        kernel.store(self.start + index * stride, value, mask, offsets)


class KernelFormula(BoundFormula):
    """A bound formula whose tensors are operands, and which can write its own code."""

    @classmethod
    def of(cls, body: BoundFormula) -> KernelFormula:
        return cls(*body.map(lambda x: x if isinstance(x, Operand) else Operand.of(x)))

    def indexed(self, coordinates: Sequence[Index]) -> KernelFormula:
        return self.map(lambda operand: operand.indexed(coordinates))

    def preloaded(self, kernel: Kernel) -> KernelFormula:
        return self._replace(inputs=tuple(operand.preloaded(kernel) for operand in self.inputs))

    def run(
        self, kernel: Kernel, index: Index, lanes: int, mask: Element | None, *produced: Element
    ) -> list[Element]:
        """Load, compute and store one vector. Returns the outputs that are to be reduced."""
        loaded = [operand.load(kernel, index, lanes, mask) for operand in self.inputs]
        values = self.formula.evaluate(Scalars(kernel, kernel.status, mask), [*produced, *loaded])
        values = [kernel.splat(value, lanes) for value in values]
        for operand, value in zip(self.outputs, values):
            operand.store(kernel, index, value, mask)
        return values[len(self.outputs) :]

    def run_line(self, kernel: Kernel, start: Index, stop: Index, lanes: int, *produced: Operand) -> None:
        """Loop along the one remaining axis. A long formula takes two vectors at a time, to hide latency."""
        body = self._replace(inputs=(*produced, *self.inputs))
        if self.formula.is_long:
            paired = stop - ((kernel.element(stop) - start) & (2 * lanes - 1))
            for index in kernel.range(start, paired, 2 * lanes):
                body.run(kernel, index, 2 * lanes, None)
            start = paired
        for index, mask in kernel.vector_range(start, stop, lanes, streams=not self.formula.is_long):
            body.run(kernel, index, lanes, mask)
