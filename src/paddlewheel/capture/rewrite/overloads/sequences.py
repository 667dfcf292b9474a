"""Sequences whose length is unknown until a graph runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from paddlewheel.capture.arrays import TensorArray
from paddlewheel.capture.numbers import RecordedNumber, as_number, from_extent
from paddlewheel.capture.tracer import abort_trace, write_protect
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor


@dataclass(frozen=True)
class IndexedSequence:
    """A sequence that a recorded loop can go through, as its `length` and a function of the index."""

    length: Any
    item: Callable[[Any], Any]

    def __iter__(self) -> NoReturn:
        abort_trace("only a `for` statement can go through a sequence whose length depends on a tensor")


class RecordedList(TensorArray):
    """What becomes of a list that a recorded branch or loop appends tensors to."""

    def count(self) -> Any:
        return as_number(self.length())

    def __getitem__(self, index: Any) -> Tensor:
        if isinstance(index, slice):
            abort_trace("a list whose length depends on a tensor cannot be sliced")
        element = super().__getitem__(index)
        write_protect(element)
        return element

    def __setitem__(self, index: Tensor | int, x: Tensor) -> None:
        if not isinstance(x, Tensor) or isinstance(x, RecordedNumber):
            abort_trace("a list whose length depends on a tensor can hold only tensors")
        write_protect(x)
        super().__setitem__(index, x)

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
