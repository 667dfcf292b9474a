"""A fused chain of elementwise ops, bound to memory. The body of a map, or the epilogue of a product."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from paddlewheel.core.dtypes import DType
from paddlewheel.cpu.builder import BOOL, Element, Index, Pointer, dot, is_float
from paddlewheel.cpu.launch import Buffer, Fixed, Kernel, Placed, Role
from paddlewheel.cpu.scalars import Scalars


@dataclass(frozen=True)
class Formula:
    """Values are numbered: first what the enclosing kernel produces, then the inputs, then each step's."""

    steps: tuple[tuple[Callable[..., Element], tuple[int, ...], tuple[Any, ...]], ...]
    """A scalar form, the numbers of its operands, and its attributes."""
    outputs: tuple[int, ...]
    is_long: bool = False
    """So long that the processor no longer overlaps one vector's chain of steps with the next one's."""

    def evaluate(self, scalars: Scalars, given: Sequence[Element]) -> list[Element]:
        values = list(given)
        for form, operands, attributes in self.steps:
            values.append(form(scalars, *(values[number] for number in operands), *attributes))
        return [values[number] for number in self.outputs]


IDENTITY = Formula((), (0,))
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
    def of(cls, tensor: Placed, strides: Sequence[int] | None = None) -> Operand:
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


class Body(NamedTuple):
    """A formula with its operands: as `Placed` tensors while planning, as `Operand`s inside a kernel."""

    formula: Formula
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]
    """One for each of the formula's first outputs. Any further ones are reduced."""

    @property
    def tensors(self) -> tuple[Any, ...]:
        return self.inputs + self.outputs

    @property
    def written(self) -> list[Buffer]:
        return [tensor.buffer for tensor in self.outputs]

    def with_tensors(self, tensors: Sequence[Any]) -> Body:
        return Body(self.formula, tuple(tensors[: len(self.inputs)]), tuple(tensors[len(self.inputs) :]))

    def map(self, function: Callable[[Any], Any]) -> Body:
        return self.with_tensors([function(tensor) for tensor in self.tensors])

    def moved(self, coordinates: Sequence[Index]) -> Body:
        return self.map(lambda operand: operand.moved(coordinates))

    def preloaded(self, kernel: Kernel) -> Body:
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


def merge_axes(
    shape: Sequence[int], strides: Sequence[Sequence[int]], kinds: Sequence[object]
) -> list[tuple[int, int]]:
    """Join neighbouring axes of one kind that every tensor steps through evenly, and drop those of size 1.

    Gives each joined axis as its size, and the original axis whose strides it has.
    """
    merged: list[tuple[int, int]] = []
    for axis, size in enumerate(shape):
        if size == 1:
            continue
        if merged:
            outer_size, outer = merged[-1]
            if kinds[outer] == kinds[axis] and all(each[outer] == each[axis] * size for each in strides):
                merged[-1] = outer_size * size, axis
                continue
        merged.append((size, axis))
    return merged


def ceil_div(count: Any, size: Any) -> Any:
    return (count + size - 1) // size


def even_block(extent: int, most: int, multiple: int = 1) -> int:
    """The size of the fewest equal blocks of about `most` or less, as a multiple of `multiple`."""
    return ceil_div(ceil_div(extent, ceil_div(extent, max(most, 1))), multiple) * multiple
