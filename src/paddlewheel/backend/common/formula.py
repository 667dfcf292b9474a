"""Formulas: fused chains of elementwise ops, as the body of a loop or the epilogue of a product."""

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
    """Straight-line scalar code, independent of shapes and of the back end.

    Its values are numbered: first what the enclosing kernel produces (such as a product's sum), then the
    inputs, then the result of each step.
    """

    steps: tuple[tuple[Callable[..., Any], tuple[int, ...], tuple[Any, ...]], ...]
    """For each step an op's scalar form, the numbers of its operands, and its attributes."""
    outputs: tuple[int, ...]
    """The numbers of the values that are stored or reduced."""
    is_long: bool = False
    """Its dependency chain, as in `exp`, is too long for the processor to overlap two iterations."""

    @property
    def is_short(self) -> bool:
        """Whether a kernel can afford to unroll it many times, as with a bias and a clamp."""
        return len(self.steps) <= 4 and not self.is_long

    def evaluate(self, scalars: Any, given: Sequence[Any]) -> list[Any]:
        """Write the code of the steps through a back end's `scalars`, and return the outputs."""
        values = list(given)
        for form, operands, attributes in self.steps:
            values.append(form(scalars, *(values[number] for number in operands), *attributes))
        return [values[number] for number in self.outputs]


IDENTITY = Formula((), (0,))


class BoundFormula(NamedTuple):
    """A formula with its tensors: buffer views while planning, and a back end's `Operand`s in a kernel."""

    formula: Formula
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]
    """Where the formula's first outputs are stored. Any further ones are reduced."""
    produced: DType | None = None
    """For an epilogue, the dtype of the result that it takes."""

    @property
    def tensors(self) -> tuple[Any, ...]:
        return self.inputs + self.outputs

    @property
    def written(self) -> list[Buffer]:
        return [tensor.buffer for tensor in self.outputs]

    def with_tensors(self, tensors: Sequence[Any]) -> Self:
        count = len(self.inputs)
        return type(self)(self.formula, tuple(tensors[:count]), tuple(tensors[count:]), self.produced)

    def map(self, function: Callable[[Any], Any]) -> Self:
        return self.with_tensors([function(tensor) for tensor in self.tensors])


class Reduction(NamedTuple):
    """Folds one output of a formula into `out`, with the scalar form of the op `combine`."""

    combine: Op[..., Any]
    out: Any
    """In a kernel, it has an entry for each task along the reduced axes, so tasks never share one."""


def accumulator_dtype(combine: Op[..., Any], dtype: DType) -> DType:
    """float32 sums accumulate in float64, so that they are rounded once."""
    return DType.FLOAT64 if combine is add and dtype is DType.FLOAT32 else dtype


def identity_of(combine: Op[..., Any], dtype: DType) -> float:
    """The identity element of a sum, a product, a maximum or a minimum."""
    if combine in (add, multiply):
        return int(combine is multiply)
    low, high = (
        (0, 1) if dtype is DType.BOOL else (-math.inf, math.inf) if dtype.is_inexact else _limits(dtype)
    )
    return low if combine is maximum else high


def _limits(dtype: DType) -> tuple[int, int]:
    return np.iinfo(dtype.numpy).min, np.iinfo(dtype.numpy).max


def passthrough(inputs: Sequence[BufferView]) -> BoundFormula:
    """A formula that only hands each of its inputs to a reduction."""
    return BoundFormula(Formula((), tuple(range(len(inputs)))), tuple(inputs), ())


def copy_loop(
    source: BufferView, destination: BufferView
) -> tuple[tuple[int, ...], tuple[int, ...], BoundFormula]:
    """The arguments of `map_reduce` for a copy."""
    if not fits_registers(destination.dtype):
        source, destination = _as_integers(source), _as_integers(destination)
    return destination.shape, memory_order(destination), BoundFormula(IDENTITY, (source,), (destination,))


def sum_loop(parts: BufferView, total: BufferView) -> tuple[Any, ...]:
    """The arguments of `map_reduce` for a sum over the first axis."""
    kept = total.stretched((1, *total.shape))
    return (
        parts.shape,
        range(len(parts.shape)),
        BoundFormula(IDENTITY, (parts,), ()),
        [0],
        [Reduction(add, kept)],
    )


def _as_integers(x: BufferView) -> BufferView:
    """The same bytes as integers, along one more axis, so that kernels can copy any dtype."""
    shape, strides, itemsize, offset = x.layout
    dtype = DType.UINT8 if itemsize == 1 else DType.INT64
    return BufferView(
        x.buffer,
        Layout((*shape, itemsize // dtype.itemsize), (*strides, dtype.itemsize), dtype.itemsize, offset),
        dtype,
    )
