"""The calling convention between plans and kernels.

A kernel is a Python function that writes code for one task. Its arguments are a tree of tuples whose leaves
are of three sorts. A plain `int` is read at run time, and an `Address` becomes a pointer then. Anything else
(a `Fixed` int, a dtype, a formula) is known while the kernel is written, and so selects its machine code.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paddlewheel.core.dtypes import DType
from paddlewheel.core.ir import Array, substitute
from paddlewheel.core.layout import Layout
from paddlewheel.cpu import jit
from paddlewheel.cpu.builder import Builder, Element
from paddlewheel.cpu.target import Target


class Role(enum.Enum):
    ARGUMENT = enum.auto()
    CONSTANT = enum.auto()
    TEMPORARY = enum.auto()
    HOST = enum.auto()
    """Made by an array kernel, between native steps."""
    POSITIONS = enum.auto()
    """No memory: the int64 at an offset is that offset, in elements."""


@dataclass(eq=False)
class Buffer:
    role: Role
    size: int = 0
    contents: Array | None = None
    shared: dict[object, tuple[list[Launch], Placed]] | None = None
    """For a buffer that the plans for all input sizes have in common: see `planned_once`."""


@dataclass(frozen=True)
class Address:
    buffer: Buffer
    offset: int = 0


class Placed(NamedTuple):
    """A tensor as a plan sees it."""

    buffer: Buffer
    layout: Layout
    dtype: DType
    is_table: bool = False
    """A fused loop reads it at offsets from its own position."""

    @property
    def address(self) -> Address:
        return Address(self.buffer, self.layout.offset)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.shape

    @property
    def strides(self) -> tuple[int, ...]:
        return self.layout.strides

    def laid_out(self, layout: Layout) -> Placed:
        return Placed(self.buffer, layout, self.dtype, self.is_table)

    def transposed(self, *order: int) -> Placed:
        return self.laid_out(self.layout.transposed(order))

    def stretched(self, shape: tuple[int, ...]) -> Placed:
        return self.laid_out(self.layout.stretched(shape))

    def narrowed(self, axis: int, start: int, size: int, step: int = 1) -> Placed:
        box = [(start, size, step) if i == axis else (0, extent, 1) for i, extent in enumerate(self.shape)]
        return self.laid_out(self.layout.sliced(*zip(*box)))

    def split(self, axis: int, parts: int) -> Placed:
        """With one axis as two: `parts`, and the elements of each."""
        shape, strides, size = list(self.shape), list(self.strides), self.shape[axis] // parts
        shape[axis : axis + 1], strides[axis : axis + 1] = (
            (parts, size),
            (size * strides[axis], strides[axis]),
        )
        return self.laid_out(self.layout._replace(shape=tuple(shape), strides=tuple(strides)))


def temporary(shape: tuple[int, ...], dtype: DType, order: Sequence[int] | None = None) -> Placed:
    layout = Layout.dense(shape, dtype.itemsize, order)
    size = max((extent * stride for extent, stride in zip(shape, layout.strides)), default=dtype.itemsize)
    return Placed(Buffer(Role.TEMPORARY, size), layout, dtype)


def constant(array: Array, dtype: DType) -> Placed:
    return Placed(
        Buffer(Role.CONSTANT, contents=array), Layout(array.shape, array.strides, array.itemsize), dtype
    )


class Fixed(int):
    """An integer that the kernel is specialised on."""


class Kernel(Builder):
    """A builder for `status = kernel(parameters, bases, task, thread)`."""

    def __init__(self, target: Target) -> None:
        super().__init__(target, 4)
        parameters, bases, self.task, self.thread = self.arguments
        self._parameters, self._bases, self._cursor = self.pointer(parameters), self.pointer(bases), 0
        self.status = self.variable(0)

    def lanes(self, dtype: DType) -> int:
        return self.target.vector_bytes // dtype.itemsize

    def receive(self, leaf: Any) -> Any:
        """The next argument. An address is two words: which of the run's arrays, and an offset into it."""
        if type(leaf) is int:
            return self._next_word()
        if isinstance(leaf, Address):
            return self.pointer(self._bases.word(self._next_word())) + self._next_word()
        return int(leaf) if isinstance(leaf, Fixed) else leaf

    def _next_word(self) -> Element:
        self._cursor += 1
        return self._parameters.word(self._cursor - 1)


class Purpose(NamedTuple):
    """What a step is for, in the user's terms. It holds no IR, which a plan would keep alive."""

    ops: tuple[str, ...] = ()
    operands: tuple[tuple[int, ...], ...] = ()
    result: tuple[int, ...] = ()


NO_PURPOSE = Purpose()
_loaded: dict[object, int] = {}


@dataclass(eq=False)
class Launch:
    """`tasks` calls of a kernel, in any order and on any threads. Results must not depend on which."""

    kernel: Callable[..., None]
    tasks: int
    arguments: tuple[Any, ...]
    writes: list[Buffer]
    can_fail: bool = False
    purpose: Purpose = NO_PURPOSE
    buffers: list[Buffer] = field(init=False)

    def __post_init__(self) -> None:
        self._run_time: list[int | Address] = []
        self._specialisation = _split(self.arguments, self._run_time)
        self.buffers = [leaf.buffer for leaf in self._run_time if type(leaf) is Address]

    def write(self, target: Target) -> Kernel:
        builder = Kernel(target)
        self.kernel(builder, *substitute((int, Address), builder.receive, self.arguments))
        return builder

    def load(self, target: Target) -> int:
        """The address of the kernel's machine code."""
        key = target, self.kernel, self._specialisation
        if key not in _loaded:
            builder = self.write(target)
            _loaded[key] = jit.load(self.kernel.__name__, builder, builder.status.value)
        return _loaded[key]

    def words(self, locate: Callable[[Buffer], tuple[int, int]]) -> list[int]:
        """The run-time arguments, as `Kernel.receive` reads them."""
        words: list[int] = []
        for leaf in self._run_time:
            if isinstance(leaf, Address):
                slot, offset = locate(leaf.buffer)
                words += slot, offset + leaf.offset
            else:
                words.append(leaf)
        return words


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


Arranging = Generator[Launch, None, Placed]
"""The launches that make a tensor, and then its place."""


def planned_once(arrange: Callable[..., Arranging], source: Placed, *settings: Hashable) -> Arranging:
    """`arrange(source, *settings)`, with the very same launches for each plan that shares the source."""
    memo, key = source.buffer.shared, (arrange, source.layout, settings)
    if memo is None:
        return (yield from arrange(source, *settings))
    if key not in memo:
        places: list[Placed] = []

        def launches() -> Iterator[Launch]:
            places.append((yield from arrange(source, *settings)))

        memo[key] = list(launches()), places[0]
        places[0].buffer.shared = {}
    yield from memo[key][0]
    return memo[key][1]
