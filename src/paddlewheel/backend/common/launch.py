"""The calling convention between plans and kernels.

A kernel template is a Python function that writes the code for one task. Its arguments are a tree of tuples
whose leaves are of three sorts. An `int` or a `SymInt` is read at run time, and an `Address` becomes a
pointer then. Anything else (a `Constexpr`, a bool, a dtype, a formula) is known while the kernel is written,
and so selects its machine code. A field that is typed `Any` is usually an int while planning, and an element
inside the kernel.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

from paddlewheel.backend.common.buffers import Address, Buffer, BufferView
from paddlewheel.backend.profile import Provenance
from paddlewheel.ir.symbolic import SymInt, varies


class Constexpr(int):
    """An integer that the kernel is specialised on. The template receives it as a Python int."""


NO_PROVENANCE = Provenance()
_PLACEHOLDERS: dict[type, type] = {int: int, SymInt: int, Address: Address}


@dataclass(eq=False)
class Launch:
    """`tasks` calls of a kernel, in any order and on any threads. Results must depend on neither."""

    kernel: Callable[..., None]
    tasks: int
    arguments: tuple[Any, ...]
    writes: list[Buffer]
    can_fail: bool = False
    provenance: Provenance = NO_PROVENANCE
    unpacked: Buffer | None = None
    """A matrix that it reads as it lies, where a larger product would pack it."""
    may_hoist: bool = True
    """If not, it runs each time even if its operands are stable, as its result is too large to keep."""
    is_light: int = 0
    """If 1, one thread runs all tasks: moving their data between cores would take longer than they do."""
    flushes_subnormals: bool = False
    """Whether it may take subnormal numbers for zero."""
    checked_op: str = ""
    """If it can fail, the ops that an error is to name."""
    buffers: list[Buffer] = field(init=False)

    def __post_init__(self) -> None:
        self._run_time: list[int | Address] = []
        self.specialisation = self.kernel, _split(self.arguments, self._run_time), self.flushes_subnormals
        """The key of the machine code: the template, and its arguments without run-time values."""
        self.buffers = [leaf.buffer for leaf in self._run_time if type(leaf) is Address]

    @property
    def varies(self) -> bool:
        """Whether it depends on symbolic sizes."""
        numbers = [leaf.offset if type(leaf) is Address else leaf for leaf in self._run_time]
        buffers = [(buffer.size, buffer.contents) for buffer in self.buffers]
        return varies([self.tasks, self.is_light, numbers, buffers])

    def words(self, locate: Callable[[Buffer], tuple[int, int]]) -> list[int]:
        """The run-time arguments as int64s. An address is two: a slot of the run's arrays, and an offset."""
        words: list[int] = []
        for leaf in self._run_time:
            if isinstance(leaf, Address):
                slot, offset = locate(leaf.buffer)
                words += slot, offset + leaf.offset
            else:
                words.append(leaf)
        return words

    def bind(self, next_word: Callable[[], Any], next_address: Callable[[], Any]) -> tuple[Any, ...]:
        """The arguments as the kernel function sees them. The callbacks emit the reads of `words`."""

        def receive(leaf: Any) -> Any:
            if _PLACEHOLDERS.get(type(leaf)) is int:
                return next_word()
            if isinstance(leaf, Address):
                return next_address()
            return int(leaf) if isinstance(leaf, Constexpr) else leaf

        return _mapped(receive, self.arguments)


def _mapped(function: Callable[[Any], Any], tree: tuple[Any, ...]) -> tuple[Any, ...]:
    items = [_mapped(function, item) if isinstance(item, tuple) else function(item) for item in tree]
    return tree._make(items) if hasattr(tree, "_make") else tuple(items)


def _split(arguments: tuple[Any, ...], run_time: list[int | Address]) -> tuple[Any, ...]:
    """Move the run-time leaves to a list, leaving their types in the tree."""
    tree: list[Any] = []
    for leaf in arguments:
        kind = type(leaf)
        if kind in _PLACEHOLDERS:
            run_time.append(leaf)
            tree.append(_PLACEHOLDERS[kind])
        else:
            tree.append(_split(leaf, run_time) if isinstance(leaf, tuple) else leaf)
    return tuple(tree)


Materialisation = Generator[Launch, None, BufferView]
"""A generator that yields the launches that compute a tensor, and returns its view."""
