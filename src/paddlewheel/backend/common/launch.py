"""The calling convention between plans and kernels.

A kernel template is a Python function that writes the code for one task. Its arguments are a tree of tuples
whose leaves are of three sorts. A plain `int` is read at run time, and an `Address` becomes a pointer then.
Anything else (a `Constexpr`, a bool, a dtype, a formula) is known while the kernel is written, and so selects
its machine code. A field that is typed `Any` is usually an int while planning, and an element inside the
kernel.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from paddlewheel.backend.common.buffers import Address, Buffer, BufferView
from paddlewheel.backend.profile import Provenance
from paddlewheel.ir.graph import substitute


class Constexpr(int):
    """An integer that the kernel is specialised on. The template receives it as a Python int."""


NO_PROVENANCE = Provenance()


@dataclass(eq=False)
class Launch:
    """`tasks` calls of a kernel, in any order and on any threads. Results must depend on neither."""

    kernel: Callable[..., None]
    tasks: int
    arguments: tuple[Any, ...]
    writes: list[Buffer]
    can_fail: bool = False
    provenance: Provenance = NO_PROVENANCE
    buffers: list[Buffer] = field(init=False)

    def __post_init__(self) -> None:
        self._run_time: list[int | Address] = []
        self.specialisation = self.kernel, _split(self.arguments, self._run_time)
        """The key of the machine code: the template, and its arguments without run-time values."""
        self.buffers = [leaf.buffer for leaf in self._run_time if type(leaf) is Address]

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
            if type(leaf) is int:
                return next_word()
            if isinstance(leaf, Address):
                return next_address()
            return int(leaf) if isinstance(leaf, Constexpr) else leaf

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


Materialisation = Generator[Launch, None, BufferView]
"""A generator that yields the launches that compute a tensor, and returns its view."""


def shared_across_plans(
    materialise: Callable[..., Materialisation], source: BufferView, *settings: Hashable
) -> Materialisation:
    """`materialise(source, *settings)`, memoised if the plans for all input sizes share `source`.

    Those plans then hold the very same launches, so work such as packing a weight is planned and run once.
    """
    memo, key = source.buffer.shared, (materialise, source.layout, settings)
    if memo is None:
        return (yield from materialise(source, *settings))
    if key not in memo:
        views: list[BufferView] = []

        def launches() -> Iterator[Launch]:
            views.append((yield from materialise(source, *settings)))

        memo[key] = list(launches()), views[0]
        if views[0].buffer.shared is None:
            views[0].buffer.shared = {}
    yield from memo[key][0]
    return memo[key][1]
