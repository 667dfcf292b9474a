"""Decides which of a call's sizes and strides become symbols: those that have been seen to vary."""

from __future__ import annotations

import operator
from typing import Any, TypeAlias

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.expressions import SIGNATURE, Expression, call
from paddlewheel.ir.guards import environment
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import SymInt, example, varies

Path: TypeAlias = tuple[int, ...]
"""The indices that lead to a number in a signature."""
History: TypeAlias = dict[Path, int | None]
"""The value that a number has had in all calls that were planned, or None if it has had several."""


class PlainSizes:
    """Reads the entries of a signature for a plan that serves this one call."""

    def __init__(self, signature: tuple[Any, ...], history: History) -> None:
        self.signature, self._history = signature, history

    def layout(self, index: int, itemsize: int, declared: Dims = ()) -> Layout:
        """For an entry that starts with a shape and strides. `declared` is the shape that the block expects.

        Strides that address nothing, on an axis of size 1 or in an empty tensor, are as if it were dense.
        """
        shape, given = self.signature[index][:2]
        sizes = self._shape(index, shape, declared)
        if 0 in shape:
            return Layout.dense(sizes, itemsize)
        strides: list[Any] = [None] * len(shape)
        step: Any = itemsize
        for axis in sorted(range(len(shape)), key=lambda axis: (abs(given[axis]), -axis)):
            if shape[axis] != 1:
                strides[axis] = self._stride((index, 1, axis), given[axis], step)
                step = strides[axis] * sizes[axis] if given[axis] else step
        step = itemsize
        for axis in reversed(range(len(shape))):
            strides[axis] = step if strides[axis] is None else strides[axis]
            step = strides[axis] * sizes[axis]
        return Layout(sizes, tuple(strides), itemsize)

    def attribute(self, index: int) -> Any:
        """For an entry that has a position, and then an int or a tuple of them."""
        value = self.signature[index][1]
        if isinstance(value, int):
            return self._number((index, 1), value)
        return tuple([self._number((index, 1, place), item) for place, item in enumerate(value)])

    def fix(self, index: int, start: int = 0) -> None:
        """Note that the plan depends on all of an entry from `start` on."""

    def _shape(self, index: int, shape: tuple[int, ...], declared: Dims) -> tuple[int, ...]:
        return tuple([self._number((index, 0, axis), size) for axis, size in enumerate(shape)])

    def _stride(self, path: Path, stride: int, dense: int) -> int:
        return stride if stride == dense else self._number(path, stride)

    def _number(self, path: Path, value: int, may_share: bool = True) -> int:
        if self._history.setdefault(path, value) != value:
            self._history[path] = None
        return value


class SymbolicSizes(PlainSizes):
    """Reads them for a family of calls, and leaves the guards under which the reading holds.

    -1, 0 and 1 stay plain, since they decide what broadcasts. Equal sizes share a symbol.
    """

    def __init__(self, signature: tuple[Any, ...], history: History) -> None:
        super().__init__(signature, history)
        self._symbols: dict[int, Any] = {}
        self._pending: list[tuple[Path, Any]] = []

    def layout(self, index: int, itemsize: int, declared: Dims = ()) -> Layout:
        layout = super().layout(index, itemsize, declared)
        # A stride that addresses nothing may vary too: that of `tokens[:, -1:]` grows with each token.
        if varies(layout) or layout.strides != self.signature[index][1]:
            if len(self.signature[index]) > 2:  # else the key has the rank, the dtype and the device
                environment().pinned(call(len, _item(index, 0)))
                self.fix(index, 2)
            self._require_pending()
        else:  # one comparison does for a whole parameter
            self._pending.clear()
            self.fix(index)
        return layout

    def shape(self, index: int) -> tuple[int, ...]:
        """For an entry that starts with a shape, of which nothing else matters."""
        sizes = self._shape(index, self.signature[index][0], ())
        self._require_pending()
        return sizes

    def attribute(self, index: int) -> Any:
        value = super().attribute(index)
        self._require_pending()
        return value

    def fix(self, index: int, start: int = 0) -> None:
        entry = call(operator.getitem, _item(index), slice(start, None)) if start else _item(index)
        environment().pinned(call(operator.eq, entry, self.signature[index][start:]))

    def _shape(self, index: int, shape: tuple[int, ...], declared: Dims) -> tuple[int, ...]:
        sizes: list[Any] = list(declared or [None] * len(shape))
        for axis, size in enumerate(sizes):
            if isinstance(size, int):
                self._pending.append(((index, 0, axis), size))
            else:
                sizes[axis] = self._number((index, 0, axis), shape[axis])
        return tuple(sizes)

    def _stride(self, path: Path, stride: int, dense: int) -> int:
        if stride != example(dense):
            return self._number(path, stride, may_share=False)
        self._pending.append((path, dense))
        return dense

    def _number(self, path: Path, value: int, may_share: bool = True) -> int:
        super()._number(path, value)
        number: Any = value
        if abs(value) > 1 and (self._history[path] is None or settings.all_sizes_vary):
            bound = {"low": 2} if value > 0 else {"high": -2}
            number = SymInt(call(operator.getitem, _item(*path[:-1]), path[-1], **bound))
            number = self._symbols.setdefault(value, number) if may_share else number
        self._pending.append((path, number))
        return number

    def _require_pending(self) -> None:
        """Guard that each number of the signature is what it was read as."""
        for path, number in self._pending:
            actual = _item(*path)
            if not isinstance(number, SymInt):
                environment().require(actual, number, number)
            elif (symbol := number.expression).operands == actual.operands:
                environment().require(actual, *((2, None) if symbol.low > 0 else (None, -2)))
            else:
                environment().pinned(call(operator.eq, actual, symbol))
        self._pending.clear()


def _item(*path: int) -> Expression:
    item = SIGNATURE
    for index in path:
        item = call(operator.getitem, item, index)
    return item
