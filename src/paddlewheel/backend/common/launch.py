"""The calling convention between plans and kernels.

A kernel is a Python function that writes code for one task. Its arguments are a tree of tuples whose leaves
are of three sorts. A plain `int` is read at run time, and an `Address` becomes a pointer then. Anything else
(a `Fixed` int, a dtype, a formula) is known while the kernel is written, and so selects its machine code.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from paddlewheel.backend.common.buffers import Address, Buffer, BufferView
from paddlewheel.backend.profile import Provenance
from paddlewheel.ir.graph import substitute


class Fixed(int):
    """An integer that the kernel is specialised on."""


NO_PURPOSE = Provenance()


@dataclass(eq=False)
class Launch:
    """`tasks` calls of a kernel, in any order and on any threads. Results must not depend on which."""

    kernel: Callable[..., None]
    tasks: int
    arguments: tuple[Any, ...]
    writes: list[Buffer]
    can_fail: bool = False
    provenance: Provenance = NO_PURPOSE
    buffers: list[Buffer] = field(init=False)

    def __post_init__(self) -> None:
        self._run_time: list[int | Address] = []
        self.specialisation = self.kernel, _split(self.arguments, self._run_time)
        """Launches that have the same one share their code."""
        self.buffers = [leaf.buffer for leaf in self._run_time if type(leaf) is Address]

    def words(self, locate: Callable[[Buffer], tuple[int, int]]) -> list[int]:
        """The run-time arguments, in order. An address is two: a slot of the run's arrays, and an offset."""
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
            if type(leaf) is int:
                return next_word()
            if isinstance(leaf, Address):
                return next_address()
            return int(leaf) if isinstance(leaf, Fixed) else leaf

        return substitute((int, Address), receive, self.arguments)


def _split(arguments: tuple[Any, ...], run_time: list[int | Address]) -> tuple[Any, ...]:
    """Move the run-time leaves to a list, leaving their types in the tree."""
    tree: list[Any] = []
    for leaf in arguments:
        kind = type(leaf)
        if kind is int or kind is Address:
            run_time.append(leaf)
            tree.append(kind)
        else:
            tree.append(_split(leaf, run_time) if isinstance(leaf, tuple) else leaf)
    return tuple(tree)


Arranging = Generator[Launch, None, BufferView]
"""The launches that make a tensor, and then its place."""


def planned_once(arrange: Callable[..., Arranging], source: BufferView, *settings: Hashable) -> Arranging:
    """`arrange(source, *settings)`, with the very same launches for each plan that shares the source."""
    memo, key = source.buffer.shared, (arrange, source.layout, settings)
    if memo is None:
        return (yield from arrange(source, *settings))
    if key not in memo:
        places: list[BufferView] = []

        def launches() -> Iterator[Launch]:
            places.append((yield from arrange(source, *settings)))

        memo[key] = list(launches()), places[0]
        if places[0].buffer.shared is None:
            places[0].buffer.shared = {}
    yield from memo[key][0]
    return memo[key][1]
