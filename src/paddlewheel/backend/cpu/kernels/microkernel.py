"""The micro-kernel of all products, as in BLIS: a tile of sums in registers, over weights packed in panels.

    for k in depth:
        sums[row, :] += x[row, k] * panel[k, :]     # unrolled over the tile's rows and vectors

A panel is `[depth, tile.width]` and contiguous. Each row of `x` is read through a pointer of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import FLOAT32, Index
from paddlewheel.backend.common.launch import Constexpr, Materialisation
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import dense
from paddlewheel.backend.cpu.kernels.packing import copy_to_panels
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer, Variable
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.symbolic import varies

MAX_DEPTH = 256
"""The depth of a block (BLIS's KC). That much of a panel stays in the cache while a task's rows pass by."""

_MIN_SUMS = 14  # to hide the latency of their additions
_WORTH_FEWER_ROWS = 0.95
_WIDE = 16  # vectors

# Rows and vectors, by the number of registers; and the time that each tile takes for a row of its pixels.
_TILES = {32: [(6, 4), (8, 3), (8, 2), (8, 1)], 16: [(6, 2), (4, 3), (8, 1)]}
_TILE_COSTS = {(6, 4): 4.1, (8, 3): 3.1, (8, 2): 2.1, (8, 1): 1.4, (6, 2): 2.1, (4, 3): 3.2}


class Tile(NamedTuple):
    """The register tile: `rows` by `vectors` accumulators, each of `lanes` elements."""

    rows: int
    vectors: int
    lanes: int
    dtype: DType
    is_paired: bool = False
    """Each float32 of the factors really holds two bfloat16 that are neighbours in depth."""

    @classmethod
    def choose(cls, target: Target, dtype: DType, columns: int) -> Tile:
        """The tile that wastes least on padding; wider ones need fewer loads for each multiplication."""
        is_paired, dtype = dtype.is_narrow, dtype.wide
        lanes = target.vector_bytes // dtype.itemsize
        if varies(columns):  # a narrow tile wastes little at any width, and the widest one on a wide matrix
            columns = lanes * (2 if columns < _WIDE * lanes else _WIDE)
        rows, vectors = min(
            _TILES[target.vector_registers], key=lambda s: ceil_div(columns, s[1] * lanes) * _TILE_COSTS[s]
        )
        return cls(Constexpr(rows), Constexpr(vectors), Constexpr(lanes), dtype, is_paired)

    def fitted(self, total: int) -> Tile:
        """The tile for `total` rows in all. With one row fewer, the last tile may waste much less."""
        lower = self.rows - 1
        if total == 1:
            return self._replace(rows=Constexpr(1))
        pays = (
            not varies(total)
            and ceil_div(total, lower) * lower < _WORTH_FEWER_ROWS * ceil_div(total, self.rows) * self.rows
        )
        return self._replace(rows=Constexpr(lower)) if pays and lower * self.vectors >= _MIN_SUMS else self

    @property
    def max_rows(self) -> int:
        """The most rows in a strip, so that its running sums stay in the first-level cache."""
        return 96 // self.rows * self.rows

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    @property
    def row_bytes(self) -> int:
        return self.width * self.dtype.itemsize

    @property
    def unroll(self) -> int:
        """Steps of depth in one iteration. A small tile's arithmetic does not hide the loop's overhead."""
        return 4 if self.rows * self.vectors <= 12 else 1

    @property
    def prefetch_bytes(self) -> int:
        """How many bytes of later weights each step of depth prefetches."""
        return 32 if self.unroll > 1 and self.rows > 1 else 64

    def zeros(self, kernel: Kernel) -> list[list[Variable]]:
        zero = kernel.constant(0, self.dtype, self.lanes)
        return [[kernel.variable(zero) for _ in range(self.vectors)] for _ in range(self.rows)]

    def pointers(self, row: Pointer) -> list[Pointer]:
        """The address of each vector in a row of the tile."""
        return [row + vector * self.lanes * self.dtype.itemsize for vector in range(self.vectors)]

    def multiply_add(
        self, kernel: Kernel, sums: list[list[Variable]], left: Sequence[Pointer], right: Pointer
    ) -> None:
        """Add the outer product of one element from each of `left` and the row at `right`."""
        vectors = [kernel.load(at, self.dtype, self.lanes) for at in self.pointers(right)]
        for row, at in zip(sums, left):
            factor = kernel.splat(kernel.load(at, self.dtype), self.lanes)
            for total, vector in zip(row, vectors):
                if self.is_paired:
                    total.value = _add_pairs(kernel, factor, vector, total.value)
                else:
                    total.value = kernel.intrinsic("fmuladd", factor, vector, total.value)

    def accumulate(
        self,
        kernel: Kernel,
        sums: list[list[Variable]],
        rows: Sequence[Pointer],
        stride: Index,
        block: Pointer,
        depth: Element,
        top: Element,
    ) -> None:
        """The micro-kernel: add the products of `depth` elements of each row with a block of a panel.

        `top` is the tile's first row in its strip.
        """
        block, *rows = map(kernel.opaque, (block, *rows))  # analysing them can double the compile time
        # Each tile of a strip prefetches its own part of the next blocks, which may be in main memory.
        ahead = block + depth * (self.row_bytes + (top // self.rows & 7) * self.prefetch_bytes)

        def step(channel: Element) -> None:
            left = [row + channel * stride for row in rows]
            self.multiply_add(kernel, sums, left, block + channel * self.row_bytes)

        unrolled = depth & -self.unroll
        for channel in kernel.range(0, unrolled, self.unroll):
            for offset in range(self.unroll):
                if offset * self.prefetch_bytes % 64 == 0:
                    kernel.prefetch(ahead + (channel + offset) * self.prefetch_bytes)
                step(channel + offset)
        for channel in kernel.range(unrolled, depth) if self.unroll > 1 else ():
            step(channel)

    def add_stored(
        self, kernel: Kernel, sums: list[list[Variable]], rows: Sequence[Pointer], is_first: Element
    ) -> None:
        """Add what earlier blocks left in memory. Starting each block from zero keeps long sums accurate."""
        with kernel.when(~is_first):
            for totals, row in zip(sums, rows):
                for total, at in zip(totals, self.pointers(row)):
                    total.value += kernel.load(at, self.dtype, self.lanes)

    def store(self, kernel: Kernel, sums: list[list[Variable]], rows: Sequence[Pointer]) -> None:
        for totals, row in zip(sums, rows):
            for total, at in zip(totals, self.pointers(row)):
                kernel.store(at, total.value)

    def flush(
        self, kernel: Kernel, sums: list[list[Variable]], rows: Sequence[Pointer], is_first: Element
    ) -> None:
        """Add the sums to those in memory, or for the first block overwrite them."""
        self.add_stored(kernel, sums, rows, is_first)
        self.store(kernel, sums, rows)


def _add_pairs(kernel: Kernel, x: Element, y: Element, total: Element) -> Element:
    pairs = (f"<32 x bfloat> {kernel.assign(f'bitcast {side.typed} to <32 x bfloat>')}" for side in (x, y))
    text = kernel.call("llvm.x86.avx512bf16.dpbf16ps.512", "<16 x float>", total.typed, *pairs)
    return Element(kernel, text, FLOAT32, total.lanes)


def paired(x: BufferView) -> Materialisation:
    """View bfloat16 as half as many float32 on the last axis, for a tile that `is_paired`."""
    if x.strides[-1] != x.layout.itemsize:
        x = yield from dense(x)
    shape, strides, itemsize, offset = x.layout
    layout = Layout((*shape[:-1], shape[-1] // 2), (*strides[:-1], 2 * itemsize), 2 * itemsize, offset)
    return BufferView(x.buffer, layout, FLOAT32)


def pack(weights: BufferView, stack_rank: int, tile: Tile) -> Materialisation:
    """`[*stack, column, *depth]` as `[*stack, panel, *depth, column]`, with zeros to fill the last panel."""
    stack, (columns, *depth) = weights.shape[:stack_rank], weights.shape[stack_rank:]
    packed = temporary((*stack, ceil_div(columns, tile.width), *depth, tile.width), tile.dtype)
    yield copy_to_panels(weights, packed, stack_rank)
    return packed
