"""A fused chain of elementwise ops, bound to memory. The body of a loop, or the epilogue of a product."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from paddlewheel.backend.common.buffers import Buffer, BufferView, memory_order
from paddlewheel.backend.common.scalars import fits_registers
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.op import Op
from paddlewheel.ops.math.arithmetic import add, maximum, multiply


@dataclass(frozen=True)
class Formula:
    """Values are numbered: first what the enclosing kernel produces, then the inputs, then each step's."""

    steps: tuple[tuple[Callable[..., Any], tuple[int, ...], tuple[Any, ...]], ...]
    """A scalar form, the numbers of its operands, and its attributes."""
    outputs: tuple[int, ...]
    is_long: bool = False
    """So long that the processor no longer overlaps one vector's chain of steps with the next one's."""

    @property
    def is_short(self) -> bool:
        """Such as a bias and a clamp, which a kernel can afford to write out many times."""
        return len(self.steps) <= 4 and not self.is_long

    def evaluate(self, scalars: Any, given: Sequence[Any]) -> list[Any]:
        values = list(given)
        for form, operands, attributes in self.steps:
            values.append(form(scalars, *(values[number] for number in operands), *attributes))
        return [values[number] for number in self.outputs]


IDENTITY = Formula((), (0,))


class Body(NamedTuple):
    """A formula with its operands: `BufferView` tensors while planning, a back end's own inside a kernel."""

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

    def with_tensors(self, tensors: Sequence[Any]) -> Self:
        count = len(self.inputs)
        return type(self)(self.formula, tuple(tensors[:count]), tuple(tensors[count:]))

    def map(self, function: Callable[[Any], Any]) -> Self:
        return self.with_tensors([function(tensor) for tensor in self.tensors])


class Reduction(NamedTuple):
    combine: Op[..., Any]
    out: Any
    """Its reduced axes count the tasks' blocks, so that each task has a place of its own."""


def accumulator(combine: Op[..., Any], dtype: DType) -> DType:
    return DType.FLOAT64 if combine is add and dtype is DType.FLOAT32 else dtype


def neutral(combine: Op[..., Any], dtype: DType) -> float:
    if combine in (add, multiply):
        return int(combine is multiply)
    low, high = (
        (0, 1) if dtype is DType.BOOL else (-math.inf, math.inf) if dtype.is_inexact else _limits(dtype)
    )
    return low if combine is maximum else high


def _limits(dtype: DType) -> tuple[int, int]:
    return np.iinfo(dtype.numpy).min, np.iinfo(dtype.numpy).max


def passthrough(inputs: Sequence[BufferView]) -> Body:
    """A formula that only hands each of its inputs to a reduction."""
    return Body(Formula((), tuple(range(len(inputs)))), tuple(inputs), ())


def copying(source: BufferView, destination: BufferView) -> tuple[tuple[int, ...], tuple[int, ...], Body]:
    """The arguments of `map_reduce` for a copy."""
    if not fits_registers(destination.dtype):
        source, destination = _as_integers(source), _as_integers(destination)
    return destination.shape, memory_order(destination), Body(IDENTITY, (source,), (destination,))


def adding_up(parts: BufferView, total: BufferView) -> tuple[Any, ...]:
    """The arguments of `map_reduce` for a sum over the first axis."""
    kept = total.stretched((1, *total.shape))
    return parts.shape, range(len(parts.shape)), Body(IDENTITY, (parts,), ()), [0], [Reduction(add, kept)]


def _as_integers(x: BufferView) -> BufferView:
    """The same bytes as a dtype that kernels can move, along one more axis."""
    shape, strides, itemsize, offset = x.layout
    dtype = DType.UINT8 if itemsize == 1 else DType.INT64
    return BufferView(
        x.buffer,
        Layout((*shape, itemsize // dtype.itemsize), (*strides, dtype.itemsize), dtype.itemsize, offset),
        dtype,
    )
