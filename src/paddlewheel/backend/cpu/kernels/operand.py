"""Formulas inside a kernel: how their operands are loaded and stored, a vector at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, Role
from paddlewheel.backend.common.builder import BOOL, Index, is_float
from paddlewheel.backend.common.formula import Body
from paddlewheel.backend.common.launch import Fixed
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.values import Element, Pointer, dot
from paddlewheel.ir.dtypes import DType

NARROW = 4  # elements; an axis no longer than this would waste most of a vector

# Where the common activations clamp. That takes fewer instructions once LLVM sees the number.
_BOUNDS = ("0.0", "1.0", "6.0", "-3.0")


class Operand(NamedTuple):
    """A tensor as a kernel's argument. Its last axis is the one that vectors run along."""

    start: Any
    """An address, or for `Role.POSITIONS` an offset."""
    strides: tuple[Any, ...]
    dtype: DType
    is_position: bool = False
    is_table: bool = False
    only_value: Any = None
    """Of a broadcast scalar: a number that the kernel is specialised on, or a register."""

    @classmethod
    def of(cls, tensor: BufferView, strides: Sequence[int] | None = None) -> Operand:
        strides = list(tensor.strides if strides is None else strides)
        if not any(strides[:-1]):  # a scalar, or one value per channel
            strides[:-1] = [Fixed(0)] * (len(strides) - 1)
        if strides[-1] in (0, tensor.layout.itemsize, 2 * tensor.layout.itemsize):
            strides[-1] = Fixed(strides[-1])
        is_position = tensor.buffer.role is Role.POSITIONS
        start = tensor.layout.offset if is_position else tensor.address
        contents = None if tensor.is_table or not is_float(tensor.dtype) else tensor.buffer.contents
        is_bound = contents is not None and contents.size == 1 and repr(contents.item()) in _BOUNDS
        number = contents.item() if contents is not None and is_bound else None
        return cls(start, tuple(strides), tensor.dtype, is_position, tensor.is_table, number)

    @property
    def varies_by_row(self) -> bool:
        return not all(isinstance(stride, int) and not stride for stride in self.strides[:-1])

    def preloaded(self, kernel: Kernel) -> Operand:
        """With a scalar in a register. LLVM cannot tell that the stores of a loop leave it alone."""
        is_scalar = all(isinstance(stride, int) and not stride for stride in self.strides)
        if not is_scalar or self.is_position or self.is_table or self.only_value is not None:
            return self
        return self._replace(only_value=kernel.load(self.start, self.dtype))

    def moved(self, coordinates: Sequence[Index]) -> Operand:
        """With the leading axes indexed away."""
        count = len(coordinates)
        return self._replace(start=self.start + dot(coordinates, self.strides), strides=self.strides[count:])

    def prefetch(self, kernel: Kernel, coordinates: Sequence[Index]) -> None:
        if self.varies_by_row and not self.is_position:
            kernel.prefetch(self.moved(coordinates).start)

    def load(self, kernel: Kernel, index: Index, lanes: int, mask: Element | None) -> Any:
        """From the one remaining axis: a scalar if that is broadcast; for a table, a function of offsets."""
        if isinstance(self.only_value, float):
            return kernel.constant(self.only_value, self.dtype)
        if self.only_value is not None:
            return self.only_value
        (stride,) = self.strides
        at = self.start + index * stride
        if self.is_position:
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
        is_adjacent = isinstance(stride, int) and stride <= self.dtype.itemsize
        offsets = None if is_adjacent else kernel.lane_numbers(value.lanes) * stride
        kernel.store(self.start + index * stride, value, mask, offsets)


class Loop(Body):
    """A body whose tensors are operands."""

    @classmethod
    def of(cls, body: Body) -> Loop:
        return cls(*body.map(lambda x: x if isinstance(x, Operand) else Operand.of(x)))

    def moved(self, coordinates: Sequence[Index]) -> Loop:
        return self.map(lambda operand: operand.moved(coordinates))

    def preloaded(self, kernel: Kernel) -> Loop:
        return self._replace(inputs=tuple(operand.preloaded(kernel) for operand in self.inputs))

    def run(
        self, kernel: Kernel, index: Index, lanes: int, mask: Element | None, *produced: Element
    ) -> list[Element]:
        """One vector's worth: load, compute, store. Returns the outputs that are to be reduced."""
        loaded = [operand.load(kernel, index, lanes, mask) for operand in self.inputs]
        values = self.formula.evaluate(Scalars(kernel, kernel.status, mask), [*produced, *loaded])
        values = [kernel.splat(value, lanes) for value in values]
        for operand, value in zip(self.outputs, values):
            operand.store(kernel, index, value, mask)
        return values[len(self.outputs) :]

    def run_line(self, kernel: Kernel, start: Index, stop: Index, lanes: int, *produced: Operand) -> None:
        """Along the one remaining axis."""
        body = self._replace(inputs=(*produced, *self.inputs))
        if self.formula.is_long:
            paired = stop - ((kernel.element(stop) - start) & (2 * lanes - 1))
            for index in kernel.range(start, paired, 2 * lanes):
                body.run(kernel, index, 2 * lanes, None)
            start = paired
        for index, mask in kernel.vectors(start, stop, lanes):
            body.run(kernel, index, lanes, mask)
