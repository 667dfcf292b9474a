"""Tensors inside a kernel: how their elements are loaded and stored, singly or several at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, Role
from paddlewheel.backend.common.builder import BOOL
from paddlewheel.backend.common.formula import BoundFormula
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.backend.cuda.builder import Element, Kernel, type_name
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dtypes import DType

INDEX_32_LIMIT = 2**31
"""Counts below it are unravelled in 32 bits, with room for the threads past their end."""
WIDEST_ACCESS = 16
"""The bytes that a thread can load or store with one instruction."""


class Operand(NamedTuple):
    """A tensor as a kernel's argument."""

    start: Any
    """An address, or for `Role.IOTA` a byte offset."""
    strides: tuple[Any, ...]
    dtype: DType
    is_iota: bool = False
    is_table: bool = False
    is_packed: bool = False
    """Its last axis is contiguous, and `Lanes` moves several elements of it at once."""

    @classmethod
    def of(cls, tensor: BufferView, strides: Sequence[int] | None = None, packs: bool = False) -> Operand:
        is_iota = tensor.buffer.role is Role.IOTA
        start = tensor.layout.offset if is_iota else tensor.address
        steps = [stride or Constexpr(0) for stride in (tensor.strides if strides is None else strides)]
        is_packed = packs and not (is_iota or tensor.is_table) and steps[-1] == tensor.dtype.itemsize
        if is_packed:
            steps[-1] = Constexpr(tensor.dtype.itemsize)
        return cls(start, tuple(steps), tensor.dtype, is_iota, tensor.is_table, is_packed)

    def at(self, coordinates: Sequence[Any]) -> Element:
        """The address of an element. Broadcast axes, whose stride is a constant 0, write no code."""
        pairs = zip(coordinates, self.strides, strict=True)
        return sum((index * stride for index, stride in pairs if not _is_zero(stride)), self.start)

    def load(self, kernel: Kernel, coordinates: Sequence[Any]) -> Any:
        """An element. For a table it is a function from a byte offset to an element."""
        return self.load_from(kernel, self.at(coordinates))

    def load_from(self, kernel: Kernel, at: Element) -> Any:
        if self.is_table:
            return lambda offset: kernel.load(at + offset, self.dtype)
        return at >> 3 if self.is_iota else kernel.load(at, self.dtype)

    def store(self, kernel: Kernel, coordinates: Sequence[Any], value: Element) -> None:
        kernel.store(self.at(coordinates), value)


def _is_zero(stride: Any) -> bool:
    return isinstance(stride, int) and stride == 0


class Lanes:
    """The `width` neighbours on the last axis that one thread handles, from `first` on, up to `extent`.

    The kernel decides as it runs whether they all exist and are aligned, so one plan serves any size and any
    view. Lanes past the end repeat the last element, and are not stored.
    """

    def __init__(self, kernel: Kernel, width: int, first: Element, extent: Element) -> None:
        self.kernel, self.width = kernel, width
        self._count = kernel.min(extent - first, width) if width > 1 else kernel.constant(1)

    def exists(self, lane: int) -> Element:
        return self._count > lane

    def load(self, operands: Sequence[Operand], coordinates: Sequence[Any]) -> list[tuple[Any, ...]]:
        """For each lane, the element of each operand. `coordinates` are those of the first lane."""
        kernel, starts = self.kernel, [operand.at(coordinates) for operand in operands]
        packs = {n: self._declare(operand) for n, operand in enumerate(operands) if operand.is_packed}
        self._move(packs, starts, "{pack} = {memory};", "{pack}.load_some({at}, {count});")
        columns: list[list[Any]] = []
        for number, (operand, at) in enumerate(zip(operands, starts)):
            if number in packs:
                lanes = (f"{packs[number]}.lanes[{lane}]" for lane in range(self.width))
                columns.append([kernel.assign(lane, operand.dtype) for lane in lanes])
            elif self.width == 1 or _is_zero(stride := operand.strides[-1]):
                columns.append([operand.load_from(kernel, at)] * self.width)
            else:
                steps = (kernel.min(self._count - 1, lane) for lane in range(self.width))
                columns.append([operand.load_from(kernel, at + step * stride) for step in steps])
        return [tuple(column[lane] for column in columns) for lane in range(self.width)]

    def store(
        self, operands: Sequence[Operand], coordinates: Sequence[Any], values: Sequence[Sequence[Element]]
    ) -> None:
        """`values` has, for each lane, an element for each operand."""
        kernel, starts = self.kernel, [operand.at(coordinates) for operand in operands]
        packs = {n: self._declare(operand) for n, operand in enumerate(operands) if operand.is_packed}
        for lane, row in enumerate(values):
            for number, (operand, at, value) in enumerate(zip(operands, starts, row)):
                if number in packs:
                    kernel.write(f"{packs[number]}.lanes[{lane}] = {value};")
                elif lane == 0:
                    kernel.store(at, value)
                else:
                    with kernel.when(self.exists(lane)):
                        kernel.store(at + lane * operand.strides[-1], value)
        self._move(packs, starts, "{memory} = {pack};", "{pack}.store_some({at}, {count});")

    def run(
        self, body: BoundFormula, coordinates: Sequence[Any], produced: Sequence[Element] = ()
    ) -> list[list[Element]]:
        """Load, compute and store. Gives each lane's outputs that are to be reduced."""
        rows, scalars = self.load(body.inputs, coordinates), Scalars(self.kernel)
        if produced:
            rows = [
                (scalars.cast(first, body.produced or first.dtype), *row)
                for first, row in zip(produced, rows)
            ]
        values = [body.formula.evaluate(scalars, row) for row in rows]
        self.store(body.outputs, coordinates, values)
        return [row[len(body.outputs) :] for row in values]

    def _declare(self, operand: Operand) -> str:
        name, stored = self.kernel.name(), DType.UINT8 if operand.dtype is BOOL else operand.dtype
        self.kernel.write(f"Pack<{type_name(stored)}, {self.width}> {name};")
        return name

    def _move(self, packs: dict[int, str], starts: Sequence[Element], whole: str, in_part: str) -> None:
        """One branch for all packs, so that their loads are in flight together."""
        if not packs:
            return
        misfits = (f"({starts[number]} & (alignof(decltype({pack})) - 1))" for number, pack in packs.items())
        for opening, statement in (
            (f"if ({self._count} == {self.width} && !({' | '.join(misfits)})) {{", whole),
            ("} else {", in_part),
        ):
            self.kernel.write(opening)
            for number, pack in packs.items():
                memory = f"*global<decltype({pack})>({starts[number]})"
                self.kernel.write(
                    statement.format(pack=pack, memory=memory, at=starts[number], count=self._count)
                )
        self.kernel.write("}")
