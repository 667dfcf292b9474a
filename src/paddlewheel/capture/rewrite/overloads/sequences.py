"""Sequences whose length is unknown until a graph runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from paddlewheel.capture.arrays import TensorArray
from paddlewheel.capture.numbers import RecordedNumber, as_number, from_extent, number_to_tensor
from paddlewheel.capture.tracer import abort_trace, can_fall_back, write_protect
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.control.control_flow import loop
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.rules import wrap_axis
from paddlewheel.ops.shape.views import narrow, raveled
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, item_of


@dataclass(frozen=True)
class IndexedSequence:
    """A sequence that a recorded loop can go through, as its `length` and a function of the index."""

    length: Any
    item: Callable[[Any], Any]

    def __iter__(self) -> NoReturn:
        abort_trace("a tensor decides this length, so it needs a `for` statement or a list comprehension")


class RecordedList(TensorArray):
    """What becomes of a list that a recorded branch or loop appends tensors to.

    Where there is no eager mode to fall back on, it may hold recorded numbers instead, such as sizes.
    """

    _holds_numbers: bool | None = None

    def count(self) -> Any:
        return as_number(self.length())

    def __getitem__(self, index: Any) -> Tensor:
        if isinstance(index, slice):
            abort_trace("a list whose length depends on a tensor cannot be sliced")
        element = super().__getitem__(index)
        if self._holds_numbers:
            return as_number(element)
        write_protect(element)
        return element

    def __setitem__(self, index: Tensor | int, x: Tensor) -> None:
        is_number = isinstance(x, RecordedNumber)
        if (
            not isinstance(x, Tensor)
            or (is_number and can_fall_back())
            or self._holds_numbers is (not is_number)
        ):
            abort_trace("a list whose length depends on a tensor can hold only tensors")
        self._holds_numbers = is_number
        x = number_to_tensor(x, x.dtype) if is_number else x
        write_protect(x)
        super().__setitem__(index, x)

    def as_sections_of(self, x: Tensor, axis: int) -> RecordedList:
        """`x` split along `axis` into parts of these sizes."""
        parts, axis = RecordedList(x.dtype), wrap_axis(axis, x.ndim)

        def cut(index: Tensor, start: Tensor) -> list[Tensor]:
            size = TensorArray.__getitem__(self, index)
            parts.append(narrow(x, axis, item_of(start), item_of(size)))
            return [index + 1 < self._length, index + 1, start + raveled(size)[0]]

        loop(self._length > 0, [full((), 0, DType.INT64), full((), 0, DType.INT64)], cut)
        return parts

    def extend(self, tensors: Iterable[Tensor]) -> None:
        for x in tensors:
            self.append(x)

    def __iadd__(self, tensors: Iterable[Tensor]) -> Self:
        self.extend(tensors)
        return self


@dataclass(frozen=True)
class ForwardingPointer:
    """The only item of a list that became `target`, so that code which still holds the list is noticed."""

    target: RecordedList


def length_of(value: Any) -> Any:
    """`len(value)`, which may be a recorded number."""
    if isinstance(value, RecordedList):
        return value.count()
    if isinstance(value, IndexedSequence):
        return value.length
    if isinstance(value, Tensor) and value.ndim:
        return from_extent(value.dims[0])
    if type(value) is list and value and isinstance(value[0], ForwardingPointer):
        abort_trace("another function appends to this list in a branch or a loop that depends on a tensor")
    return len(value)


def indexed_range(start: Any, stop: Any, step: Any) -> IndexedSequence:
    length = -((start - stop) // step)
    return IndexedSequence(length * (length > 0), lambda index: start + index * step)


def as_indexed(value: Any) -> IndexedSequence | None:
    """`value` as an indexed sequence, or None if only Python can go through it."""
    if isinstance(value, IndexedSequence):
        return value
    if isinstance(value, range):
        return indexed_range(value.start, value.stop, value.step)
    if context.recorder is not None and isinstance(value, Tensor | RecordedList):
        return IndexedSequence(length_of(value), value.__getitem__)
    return None


def has_unknown_length(*values: Any) -> bool:
    """Whether a recorded loop can go through each of `values`, and some length is a recorded number."""
    indexed = list(map(as_indexed, values))
    return all(indexed) and any(isinstance(x.length, RecordedNumber) for x in indexed if x)
