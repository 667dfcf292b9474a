"""The CPU's kernel language: scalars and vectors, memory and loops, written as the text of LLVM IR."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from paddlewheel.backend.common.builder import BOOL, INT32, INT64, BaseBuilder, Index, is_float, is_signed
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer, Variable, type_name
from paddlewheel.ir.dtypes import DType

# For each operator, its instruction on floats, on signed and on unsigned integers.
_INSTRUCTIONS = {
    "+": ("fadd", "add", "add"),
    "-": ("fsub", "sub", "sub"),
    "*": ("fmul", "mul", "mul"),
    "/": ("fdiv", "", ""),
    "//": ("", "sdiv", "udiv"),
    "%": ("", "srem", "urem"),
    "&": ("", "and", "and"),
    "|": ("", "or", "or"),
    "^": ("", "xor", "xor"),
    "<<": ("", "shl", "shl"),
    ">>": ("", "ashr", "lshr"),
    "<": ("fcmp olt", "icmp slt", "icmp ult"),
    "<=": ("fcmp ole", "icmp sle", "icmp ule"),
    ">": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    ">=": ("fcmp oge", "icmp sge", "icmp uge"),
    "==": ("fcmp oeq", "icmp eq", "icmp eq"),
    "!=": ("fcmp une", "icmp ne", "icmp ne"),
}


@cache
def _instruction(symbol: str, dtype: DType) -> str:
    if dtype is BOOL and symbol == "+":  # as in NumPy, True + True is True
        return "or"
    on_floats, on_signed, on_unsigned = _INSTRUCTIONS[symbol]
    return on_floats if is_float(dtype) else on_signed if is_signed(dtype) else on_unsigned


class Builder(BaseBuilder[Element]):
    """One function under construction. Its arguments and its result are all int64, addresses too."""

    def __init__(self, target: Target, arity: int) -> None:
        super().__init__()
        self.target = target
        self.arguments = [Element(self, f"%a{index}", INT64) for index in range(arity)]
        self._entry: list[str] = []
        self._declarations: dict[str, None] = {}
        self._numbers = itertools.count()
        self._loops = 0
        if target.is_arm and "windows" in target.triple:
            # LLVM 22 aborts there if a function saves an odd number of these registers, so save them all.
            saved = ",".join(f"~{{x{number}}}" for number in range(19, 29))
            self._entry.append(f'call void asm sideeffect "", "{saved}"()')

    def module(self, name: str, result: Index) -> str:
        """The text of the finished function, with the declarations of what it calls."""
        returned = self.element(result).typed
        header = f"define i64 @{name}({', '.join(argument.typed for argument in self.arguments)}) nounwind {{"
        return "\n".join([header, *self._entry, *self.lines, f"ret {returned}", "}", *self._declarations])

    def assign(self, instruction: str, on_entry: bool = False) -> str:
        """Append an instruction, or put it in the entry block, and return the name of its result."""
        name = f"%v{next(self._numbers)}"
        (self._entry if on_entry else self.lines).append(f"{name} = {instruction}")
        return name

    def call(self, function: str, result: str, *arguments: str) -> str:
        """Call a function by name, or through a `%pointer`. Each argument is a type and a value."""
        if not function.startswith("%"):
            types = ", ".join(
                argument[: argument.find(">") + 1] if argument[0] == "<" else argument.split()[0]
                for argument in arguments
            )
            function = f"@{function}"
            self._declarations[f"declare {result} {function}({types})"] = None
        instruction = f"call {result} {function}({', '.join(arguments)})"
        if result != "void":
            return self.assign(instruction)
        self.write(instruction)
        return ""

    def intrinsic(self, name: str, *operands: Any) -> Element:
        """An LLVM intrinsic whose operands and result have one type."""
        aligned = self.align(*operands)
        like = aligned[0]
        text = self.call(
            f"llvm.{name}.{_suffix(like.dtype, like.lanes)}",
            type_name(like.dtype, like.lanes),
            *(x.typed for x in aligned),
        )
        return Element(self, text, like.dtype, like.lanes)

    # Values

    def constant(self, value: Any, dtype: DType = INT64, lanes: int = 1) -> Element:
        if is_float(dtype):
            rounded = float(dtype.numpy.type(value))
            text = f"0x{struct.unpack('<Q', struct.pack('<d', rounded))[0]:016X}"
        else:
            width = 1 if dtype is BOOL else dtype.itemsize * 8
            text = str((int(value) + 2 ** (width - 1)) % 2**width - 2 ** (width - 1))
        return Element(self, text if lanes == 1 else f"splat ({type_name(dtype)} {text})", dtype, lanes)

    def binary(self, symbol: str, x: Element, y: Element, result: DType) -> Element:
        text = self.assign(f"{_instruction(symbol, x.dtype)} {x.typed}, {y.text}")
        return Element(self, text, result, x.lanes)

    def negate(self, x: Element) -> Element:
        return Element(self, self.assign(f"fneg {x.typed}"), x.dtype, x.lanes)

    def invert(self, x: Element) -> Element:
        return self.binary("^", x, self.constant(-1, x.dtype, x.lanes), x.dtype)

    def splat(self, x: Element, lanes: int) -> Element:
        if x.lanes == lanes:
            return x
        vector = type_name(x.dtype, lanes)
        first = self.assign(f"insertelement {vector} poison, {x.typed}, i32 0")
        text = self.assign(
            f"shufflevector {vector} {first}, {vector} poison, <{lanes} x i32> zeroinitializer"
        )
        return Element(self, text, x.dtype, lanes)

    def lane_numbers(self, lanes: int, dtype: DType = INT64) -> Element:
        """The vector 0, 1, 2 and so on."""
        if lanes == 1:
            return self.constant(0, dtype)
        return Element(
            self, f"<{', '.join(f'{type_name(dtype)} {lane}' for lane in range(lanes))}>", dtype, lanes
        )

    def shuffle(self, first: Element, second: Element, picks: Sequence[int]) -> Element:
        """Lanes picked by number from the concatenation of `first` and `second`."""
        numbers = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
        return Element(
            self,
            self.assign(f"shufflevector {first.typed}, {second.typed}, {numbers}"),
            first.dtype,
            len(picks),
        )

    def lane(self, x: Element, number: int) -> Element:
        return (
            x
            if x.lanes == 1
            else Element(self, self.assign(f"extractelement {x.typed}, i32 {number}"), x.dtype)
        )

    def transposed(self, rows: list[Element]) -> list[Element]:
        """The columns of a square tile: interleaving its halves log2(lanes) times transposes it."""
        lanes, half = len(rows), len(rows) // 2
        low = [lane // 2 + lane % 2 * lanes for lane in range(lanes)]
        high = [pick + half for pick in low]
        for _ in range(lanes.bit_length() - 1):
            rows = [
                self.shuffle(rows[row], rows[row + half], picks)
                for row in range(half)
                for picks in (low, high)
            ]
        return rows

    def reduce_lanes(self, x: Element, combine: Callable[[Element, Element], Element]) -> Element:
        """A horizontal reduction to a scalar, as a tree of halves."""
        lanes = x.lanes
        while (lanes := lanes // 2) > 1:
            x = combine(self.shuffle(x, x, range(lanes)), self.shuffle(x, x, range(lanes, 2 * lanes)))
        return combine(self.lane(x, 0), self.lane(x, 1))

    def any(self, x: Element) -> Element:
        """Whether any lane is true."""
        if x.lanes == 1:
            return x
        return Element(
            self, self.call(f"llvm.vector.reduce.or.{_suffix(BOOL, x.lanes)}", "i1", x.typed), BOOL
        )

    def where(self, condition: Any, then: Any, otherwise: Any) -> Any:
        condition = self.element(condition)
        if isinstance(then, Pointer):
            return Pointer(self, self.assign(f"select {condition.typed}, {then.typed}, {otherwise.typed}"))
        x, y = self.align(then, otherwise)
        x, y = (self.splat(side, max(side.lanes, condition.lanes)) for side in (x, y))
        return x.derive(f"select {condition.typed}, {x.typed}, {y.typed}")

    def min(self, first: Index, second: Index) -> Element:
        """The signed minimum of two indices."""
        return self.intrinsic("smin", first, second)

    def is_within(self, index: Index, extent: Index) -> Element:
        """`0 <= index < extent`, in one comparison."""
        index, extent = self.align(index, extent)
        return index.derive(f"icmp ult {index.typed}, {extent.text}", BOOL)

    def prefix_mask(self, count: Index, lanes: int) -> Element:
        """A mask of the first `count` lanes; `count` may be negative, or more than there are."""
        return self.lane_numbers(lanes, INT32) < self.min(count, lanes).convert("trunc", INT32)

    # Memory

    def pointer(self, address: Element) -> Pointer:
        return Pointer(self, self.assign(f"inttoptr {address.typed} to ptr"))

    def opaque(self, value: Any) -> Any:
        """The same int64 or pointer, at no cost, but LLVM's loop analysis does not look into its origin."""
        if not isinstance(value, Pointer):
            return self.intrinsic("expect", value, 0)
        return self.pointer(self.opaque(Element(self, self.assign(f"ptrtoint {value.typed} to i64"), INT64)))

    def stack(self, size: int) -> Pointer:
        """`size` bytes on the stack, aligned to a cache line. They are allocated once, not per iteration."""
        return Pointer(self, self.assign(f"alloca [{size} x i8], align 64", on_entry=True))

    def load(
        self,
        at: Pointer,
        dtype: DType,
        lanes: int = 1,
        mask: Element | None = None,
        offsets: Element | None = None,
    ) -> Element:
        """Adjacent elements, or those at a vector of byte `offsets`. Lanes outside `mask` are zero."""
        if dtype is BOOL:
            return self.load(at, DType.UINT8, lanes, mask, offsets) != 0
        if lanes == 1 and offsets is not None:
            at, offsets = at + offsets, None
        vector = type_name(dtype, lanes)
        if mask is None and offsets is None:
            return Element(self, self.assign(f"load {vector}, {at.typed}, align 1"), dtype, lanes)
        name, *where = self._masked(at, dtype, lanes, mask, offsets, "load", "gather")
        return Element(self, self.call(name, vector, *where, f"{vector} zeroinitializer"), dtype, lanes)

    def store(
        self, at: Pointer, value: Element, mask: Element | None = None, offsets: Element | None = None
    ) -> None:
        if value.dtype is BOOL:
            value = value.convert("zext", DType.UINT8)
        if value.lanes == 1 and offsets is not None:
            at, offsets = at + offsets, None
        if mask is None and offsets is None:
            self.write(f"store {value.typed}, {at.typed}, align 1")
        else:
            name, *where = self._masked(at, value.dtype, value.lanes, mask, offsets, "store", "scatter")
            self.call(name, "void", value.typed, *where)

    def _masked(
        self,
        at: Pointer,
        dtype: DType,
        lanes: int,
        mask: Element | None,
        offsets: Element | None,
        adjacent: str,
        scattered: str,
    ) -> tuple[str, ...]:
        """A masked intrinsic's name, address, alignment and mask. Newer LLVMs upgrade this form."""
        active = (self.constant(True, BOOL, lanes) if mask is None else mask).typed
        if offsets is None:
            return f"llvm.masked.{adjacent}.{_suffix(dtype, lanes)}.p0", at.typed, "i32 1", active
        addresses = at + offsets
        name = f"llvm.masked.{scattered}.{_suffix(dtype, lanes)}.v{lanes}p0"
        return name, f"<{lanes} x ptr> {addresses.text}", "i32 1", active

    def prefetch(self, at: Pointer, level: int = 2) -> None:
        """Start to load a line into that level of the cache. Any address will do."""
        self.call("llvm.prefetch.p0", "void", at.typed, "i32 0", f"i32 {4 - level}", "i32 1")

    # Control flow

    def variable(self, initial: Any) -> Variable:
        return Variable(self, initial)

    @contextmanager
    def when(self, condition: Element) -> Iterator[None]:
        then, after = self._label(), self._label()
        self.write(f"br {condition.typed}, label %{then}, label %{after}\n{then}:")
        yield
        self.write(f"br label %{after}\n{after}:")

    @contextmanager
    def loop(self) -> Iterator[Callable[[Element], None]]:
        """Repeats the block. Gives a function that leaves the loop if its argument is true."""
        start, after = self._label(), self._label()
        self._loops += 1

        def leave_if(condition: Element) -> None:
            onward = self._label()
            self.write(f"br {condition.typed}, label %{after}, label %{onward}\n{onward}:")

        self.write(f"br label %{start}\n{start}:")
        yield leave_if
        self.write(f"br label %{start}\n{after}:")

    def range(self, start: Index, stop: Index, step: Index = 1) -> Iterator[Element]:
        return self._count(start, stop, step, may_reduce_strength=True)

    def _count(self, start: Index, stop: Index, step: Index, may_reduce_strength: bool) -> Iterator[Element]:
        """Strength reduction, which turns multiples of a counter into more counters, is LLVM's slowest pass.

        It gains nothing in an outer loop, nor where the counter is the index of adjacent elements. There the
        counter is hidden from it.
        """
        counter = self.variable(start)
        with self.loop() as leave_if:
            index, loops = counter.value, self._loops
            leave_if(index >= stop)
            yield index
            is_visible = may_reduce_strength and loops == self._loops
            counter.value = index + step if is_visible else self.opaque(index + step)

    def vector_range(
        self, start: Index, stop: Index, lanes: int, has_tail: bool = True, streams: bool = False
    ) -> Iterator[tuple[Element, Element | None]]:
        """A loop in steps of `lanes`. Gives the index, and the mask of valid lanes or None for all.

        Without cheap masks the body is written twice: for whole vectors, and for a masked tail. So it is
        if the loop `streams` through memory, where masked loads and stores take up to twice as long.
        """
        if streams or not (has_tail and self.target.has_cheap_masks):
            whole = stop - ((self.element(stop) - start) & (lanes - 1))
            for index in self._count(start, whole, lanes, may_reduce_strength=False):
                yield index, None
            start = whole
        for index in self._count(start, stop, lanes, may_reduce_strength=False) if has_tail else ():
            yield index, self.prefix_mask(stop - index, lanes)

    def _label(self) -> str:
        return f"l{next(self._numbers)}"


@cache
def _suffix(dtype: DType, lanes: int) -> str:
    scalar = f"f{dtype.itemsize * 8}" if is_float(dtype) else type_name(dtype)
    return scalar if lanes == 1 else f"v{lanes}{scalar}"
