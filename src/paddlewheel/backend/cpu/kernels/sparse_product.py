"""Products of a sparse matrix and a dense one, `x`, whose rows are contiguous.

A task has a band of the result's rows, and adds each row's terms in the order of the entries. In CSR:

    for each row of the band:
        for each strip of a few vectors:
            for each entry of the row:
                sums += value * x[column, strip]

In COO the entries are in any order, so each task looks at them all:

    for each entry whose row is in the band:
        out[row] += value * x[column]
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import INT64, Index
from paddlewheel.backend.common.launch import Constexpr, Launch
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cpu.kernel import Kernel
from paddlewheel.backend.cpu.kernels.map_reduce import dense
from paddlewheel.backend.cpu.kernels.operand import Operand
from paddlewheel.backend.cpu.scalars import Scalars
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer
from paddlewheel.ir.dims import larger, smaller
from paddlewheel.support.threads import thread_count

_WORTH_A_TASK = 1 << 16  # multiply-adds
_NARROW = 8  # elements
_STRIPS = 1, 2, 4, 8  # in vectors
_AHEAD = 12  # entries; the hardware cannot foresee which rows of `x` they read
_LINE = 64  # bytes


class SparseProduct(NamedTuple):
    """The argument of both kernels."""

    rows: Operand
    """The row of each entry in COO, or the offset of each row in CSR."""
    columns: Operand
    values: Operand
    x: Operand
    out: Operand
    entries: Any
    height: Any
    depth: Any
    width: Any
    """A `Constexpr` if it is short. A row is then one vector of that length, and needs no mask."""
    band: Any

    @property
    def is_narrow(self) -> bool:
        return isinstance(self.width, int)

    def lanes(self, kernel: Kernel) -> int:
        return self.width if self.is_narrow else kernel.lanes(self.x.dtype)

    def band_of_task(self, kernel: Kernel) -> tuple[Element, Element]:
        return kernel.task * self.band, kernel.min((kernel.task + 1) * self.band, self.height)

    def upcoming(self, kernel: Kernel, indices: Operand, entry: Element) -> Element:
        """The index of a later entry, unchecked."""
        return _index(kernel, indices, kernel.min(entry + _AHEAD, self.entries - 1))

    def term(self, kernel: Kernel, entry: Element) -> tuple[Element, Pointer]:
        """An entry's value in each lane, and its row of `x`."""
        column = _checked(kernel, _index(kernel, self.columns, entry), self.depth)
        value = kernel.splat(self.values.load(kernel, entry, 1, None), self.lanes(kernel))
        return value, self.x.indexed([column]).start


def _index(kernel: Kernel, indices: Operand, place: Index) -> Element:
    return Scalars(kernel, kernel.status).cast(indices.load(kernel, kernel.element(place), 1, None), INT64)


def _checked(kernel: Kernel, index: Element, bound: Index) -> Element:
    kernel.fail_unless(kernel.is_within(index, bound))
    return index


def csr_kernel(kernel: Kernel, product: SparseProduct, vectors: int) -> None:
    dtype, lanes = product.x.dtype, product.lanes(kernel)
    span, step = vectors * lanes, lanes * dtype.itemsize

    def sum_strip(row: Element, bounds: list[Element], start: Index, is_tail: bool) -> None:
        left, skip = product.width - start, start * dtype.itemsize
        masks = [kernel.prefix_mask(left - n * lanes, lanes) if is_tail else None for n in range(vectors)]
        sums = [kernel.variable(kernel.constant(0, dtype, lanes)) for _ in masks]
        for entry in kernel.range(*bounds):
            if not product.is_narrow:
                upcoming = product.x.indexed([product.upcoming(kernel, product.columns, entry)]).start + skip
                for line in range(0, vectors * step, _LINE):
                    kernel.prefetch(upcoming + line, level=1)
            value, source = product.term(kernel, entry)
            for n, (total, mask) in enumerate(zip(sums, masks)):
                loaded = kernel.load(source + skip + n * step, dtype, lanes, mask)
                total.value = kernel.intrinsic("fmuladd", value, loaded, total.value)
        for n, (total, mask) in enumerate(zip(sums, masks)):
            kernel.store(product.out.indexed([row]).start + skip + n * step, total.value, mask)

    kernel.fail_unless(_index(kernel, product.rows, 0) == 0)
    kernel.fail_unless(_index(kernel, product.rows, product.height) == product.entries)
    for row in kernel.range(*product.band_of_task(kernel)):
        stop = _checked(kernel, _index(kernel, product.rows, row + 1), product.entries + 1)
        bounds = [_checked(kernel, _index(kernel, product.rows, row), stop + 1), stop]
        if product.is_narrow:
            sum_strip(row, bounds, 0, False)
            continue
        whole = product.width & -span
        for start in kernel.range(0, whole, span):
            sum_strip(row, bounds, start, False)
        with kernel.when(whole < product.width):
            sum_strip(row, bounds, whole, True)


def coo_kernel(kernel: Kernel, product: SparseProduct) -> None:
    dtype, lanes, (first, stop) = product.x.dtype, product.lanes(kernel), product.band_of_task(kernel)

    def along_a_row() -> Iterator[tuple[Index, Element | None]]:
        for index, mask in [(0, None)] if product.is_narrow else kernel.vector_range(0, product.width, lanes):
            yield index * dtype.itemsize, mask

    for row in kernel.range(first, stop):
        for offset, mask in along_a_row():
            kernel.store(product.out.indexed([row]).start + offset, kernel.constant(0, dtype, lanes), mask)
    for entry in kernel.range(0, product.entries):
        row = _checked(kernel, _index(kernel, product.rows, entry), product.height)
        with kernel.when(kernel.is_within(row - first, stop - first)):
            (value, source), target = product.term(kernel, entry), product.out.indexed([row]).start
            later = [
                matrix.indexed([product.upcoming(kernel, indices, entry)]).start
                for matrix, indices in ((product.x, product.columns), (product.out, product.rows))
                if not product.is_narrow
            ]
            for offset, mask in along_a_row():
                for start in later:
                    kernel.prefetch(start + offset)
                old, loaded = (kernel.load(start + offset, dtype, lanes, mask) for start in (target, source))
                kernel.store(target + offset, kernel.intrinsic("fmuladd", value, loaded, old), mask)


def _in_bands(
    out: BufferView, parts: tuple[BufferView, ...], x: BufferView, most_tasks: int
) -> Generator[Launch, None, tuple[SparseProduct, int]]:
    """The kernel's argument, and the number of tasks."""
    (height, width), (entries,) = out.shape, parts[-1].shape
    if width != 1 and x.strides[1] != x.dtype.itemsize:
        x = yield from dense(x)
    tasks = smaller(ceil_div((entries + height) * larger(width, 8), _WORTH_A_TASK), most_tasks)
    band, (rows, columns, values) = ceil_div(height, tasks), map(Operand.of, parts)
    sizes = entries, height, x.shape[0], Constexpr(width) if width <= _NARROW else width, band
    product = SparseProduct(rows, columns, values, Operand.of(x), Operand.of(out), *sizes)
    return product, ceil_div(height, band)


def csr_product(
    target: Target,
    out: BufferView,
    offsets: BufferView,
    columns: BufferView,
    values: BufferView,
    x: BufferView,
) -> Iterator[Launch]:
    product, tasks = yield from _in_bands(out, (offsets, columns, values), x, out.shape[0])
    size = 0 if out.shape[1] <= _NARROW else out.shape[1] * out.dtype.itemsize
    vectors = next((count for count in _STRIPS if size <= count * target.vector_bytes), _STRIPS[-1])
    yield Launch(csr_kernel, tasks, (product, Constexpr(vectors)), [out.buffer], can_fail=True)


def coo_product(
    target: Target,
    out: BufferView,
    rows: BufferView,
    columns: BufferView,
    values: BufferView,
    x: BufferView,
    height: int,
) -> Iterator[Launch]:
    # Every task reads all of `rows`, which pays only as far as the entries are wide.
    most_tasks = smaller(thread_count(), ceil_div(out.shape[1], 4))
    product, tasks = yield from _in_bands(out, (rows, columns, values), x, most_tasks)
    yield Launch(coo_kernel, tasks, (product,), [out.buffer], can_fail=True)
