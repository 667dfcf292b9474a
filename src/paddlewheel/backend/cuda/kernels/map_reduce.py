"""Fused elementwise loops, with any number of reductions over one set of axes. Sums have a fixed order.

Operands may have any strides. A thread handles a pack of neighbours on the last axis, which is one load of up
to 16 bytes. Without reductions, it has one such pack. With them, a group of threads shares each result:

    for each of the block's terms, strided by the size of the group:
        load, evaluate the formula, accumulate
    reduce the group's accumulators: by shuffles inside a warp, then through shared memory

Where the terms span several blocks, another launch reduces their partial results.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import INT64
from paddlewheel.backend.common.formula import (
    BoundFormula,
    Reduction,
    accumulator_dtype,
    copy_loop,
    identity_of,
    passthrough,
)
from paddlewheel.backend.common.launch import Constexpr, Launch, Materialisation
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cuda.builder import THREADS, WARP, Element, Kernel, type_name
from paddlewheel.backend.cuda.kernels.operand import INDEX_32_LIMIT, WIDEST_ACCESS, Lanes, Operand
from paddlewheel.backend.cuda.scalars import Scalars
from paddlewheel.ir.dims import larger, smaller

TARGET_BLOCKS = 1024
"""So many blocks keep a large GPU busy."""
_MIN_TERMS = 4  # of each thread, before a reduction is worth another block
_WORTH_PACKS = 1 << 14  # elements; fewer gain nothing, and their kernel compiles sooner without
_MAX_WIDTH = 8


class Producer(NamedTuple):
    """Computes each lane's first value for a formula: `function(lanes, coordinates, argument, *tensors)`."""

    function: Callable[..., list[Element]]
    argument: Any
    tensors: tuple[Any, ...]


class Domain(NamedTuple):
    """The iteration domain: the extents of the merged axes, of which the last is cut into packs."""

    extents: tuple[Any, ...]
    width: int
    fits_32_bits: bool
    producer: Producer | None

    @property
    def packs(self) -> tuple[Any, ...]:
        """The extents, with the last counted in packs."""
        return (
            self.extents if self.width == 1 else (*self.extents[:-1], ceil_div(self.extents[-1], self.width))
        )

    def lanes(self, kernel: Kernel, pack: Sequence[Element]) -> tuple[Lanes, list[Element]]:
        """The lanes of the pack at these coordinates, and the coordinates of the first."""
        first = pack[-1] * self.width
        return Lanes(kernel, self.width, first, self.extents[-1]), [*pack[:-1], first]

    def run(self, body: BoundFormula, lanes: Lanes, at: Sequence[Element]) -> list[list[Element]]:
        if self.producer is None:
            return lanes.run(body, at)
        function, argument, tensors = self.producer
        return lanes.run(body, at, function(lanes, at, argument, *tensors))


class ThreadGroups(NamedTuple):
    """How a block shares reductions: a group of `size` threads per result, over `span` of its terms."""

    is_reduced: tuple[bool, ...]
    size: int
    span: Any

    @property
    def count(self) -> int:  # type: ignore[override]
        return THREADS // self.size

    @property
    def member_stride(self) -> int:
        """Neighbouring threads read neighbours on the last axis."""
        return 1 if self.is_reduced[-1] else self.count


def map_kernel(kernel: Kernel, domain: Domain, body: BoundFormula) -> None:
    position, packs = kernel.block * THREADS + kernel.thread, domain.packs
    with kernel.when(position < math.prod(packs)):
        domain.run(body, *domain.lanes(kernel, kernel.unravel(position, packs, domain.fits_32_bits)))


def row_kernel(
    kernel: Kernel, row: Element, strides: Sequence[Element], domain: Domain, body: BoundFormula
) -> None:
    """See `Backend.row_kernel`."""
    number = kernel.load(row, INT64)
    tensors = [x._replace(start=x.start + number * step) for x, step in zip(body.tensors, strides)]
    map_kernel(kernel, domain, body.with_tensors(tensors))


def reduce_kernel(
    kernel: Kernel, domain: Domain, groups: ThreadGroups, body: BoundFormula, reductions: Sequence[Reduction]
) -> None:
    """Each reduction's `out` is `[part, *kept]`. If the last axis is kept, each lane has its own totals."""
    packs, joins_lanes = domain.packs, groups.is_reduced[-1]
    kept, reduced = (
        [x for x, flag in zip(packs, groups.is_reduced) if flag == side] for side in (False, True)
    )
    results, scalars = math.prod(kept), Scalars(kernel)
    member = kernel.thread // groups.member_stride % groups.size
    group = kernel.thread // groups.size if joins_lanes else kernel.thread % groups.count
    part, result_block = kernel.unravel(kernel.block, [0, ceil_div(results, groups.count)], True)
    result = result_block * groups.count + group
    out_index = kernel.unravel(result, kept, domain.fits_32_bits)
    accumulators = [_Accumulator(kernel, each, 1 if joins_lanes else domain.width) for each in reductions]

    with kernel.when(result < results):
        stop = kernel.min((part + 1) * groups.span, math.prod(reduced))
        for term in kernel.range(part * groups.span + member, stop, groups.size):
            sources = iter(out_index), iter(kernel.unravel(term, reduced, domain.fits_32_bits))
            lanes, at = domain.lanes(kernel, [next(sources[flag]) for flag in groups.is_reduced])
            for lane, values in enumerate(domain.run(body, lanes, at)):
                with kernel.when(lanes.exists(lane * joins_lanes)):
                    for accumulator, value in zip(accumulators, values):
                        accumulator.include(0 if joins_lanes else lane, value)

    if not reductions:
        return
    for dtype in dict.fromkeys(each.dtype for each in accumulators if _spans_warps(groups)):
        width = len(accumulators[0].totals)
        kernel.write(f"__shared__ {type_name(dtype)} {dtype.label}_totals[{width}][{THREADS}];")
    for accumulator in accumulators:
        accumulator.reduce_group(groups, member)
    with kernel.when((member == 0) & (result < results)):
        outs = [each.out for each in reductions]
        rows = [
            *zip(
                *([scalars.cast(x, out.dtype) for x in each.totals] for each, out in zip(accumulators, outs))
            )
        ]
        lanes, at = (
            (Lanes(kernel, 1, part, part), out_index) if joins_lanes else domain.lanes(kernel, out_index)
        )
        lanes.store(outs, [part, *at], rows)


def _spans_warps(groups: ThreadGroups) -> bool:
    return groups.size > 1 and groups.size * groups.member_stride > WARP


class _Accumulator:
    """A thread's running totals for one reduction."""

    def __init__(self, kernel: Kernel, reduction: Reduction, count: int) -> None:
        self._kernel, self._combine = kernel, reduction.combine.scalar_form
        self.dtype = accumulator_dtype(reduction.combine, reduction.out.dtype)
        identity = identity_of(reduction.combine, self.dtype)
        self.totals = [kernel.variable(identity, self.dtype) for _ in range(count)]

    def include(self, lane: int, value: Element) -> None:
        assert self._combine is not None
        scalars, total = Scalars(self._kernel), self.totals[lane]
        self._kernel.update(total, self._combine(scalars, total, scalars.cast(value, self.dtype)))

    def reduce_group(self, groups: ThreadGroups, member: Element) -> None:
        """Leave the totals of the whole group with its first member. All threads of the block take part."""
        kernel, distance, end = self._kernel, groups.member_stride, groups.size * groups.member_stride
        while distance < min(end, WARP):
            for lane, total in enumerate(self.totals):
                self.include(lane, kernel.shuffle(total, distance))
            distance *= 2
        if not _spans_warps(groups):
            return
        shared = f"{self.dtype.label}_totals"
        for lane, total in enumerate(self.totals):
            kernel.write(f"{shared}[{lane}][thread] = {total};")
        kernel.synchronise()
        with kernel.when(member == 0):
            for other in kernel.range(distance, end, distance):
                for lane in range(len(self.totals)):
                    self.include(lane, kernel.assign(f"{shared}[{lane}][thread + {other}]", self.dtype))
        kernel.synchronise()


class Nest(NamedTuple):
    """A loop over merged axes, with buffer views that have all of them."""

    extents: tuple[int, ...]
    is_reduced: tuple[bool, ...]
    body: BoundFormula
    reductions: Sequence[Reduction]
    producer: Producer | None

    @property
    def tensors(self) -> tuple[BufferView, ...]:
        return *self.body.tensors, *(each.out for each in self.reductions)

    def with_tensors(self, tensors: Sequence[BufferView]) -> Nest:
        count = len(self.body.tensors)
        reductions = [each._replace(out=out) for each, out in zip(self.reductions, tensors[count:])]
        return self._replace(body=self.body.with_tensors(tensors[:count]), reductions=reductions)

    def bound(self) -> tuple[Domain, BoundFormula]:
        """As a kernel's arguments."""
        producer = self.producer
        width = _width(self.extents, [*self.body.tensors, *(producer.tensors if producer else ())])
        operand = partial(Operand.of, packs=width > 1)
        producer = producer and producer._replace(tensors=tuple(map(operand, producer.tensors)))
        fits_32_bits = math.prod(self.extents) < INDEX_32_LIMIT
        return Domain(self.extents, Constexpr(width), fits_32_bits, producer), self.body.map(operand)

    def sinks(self) -> list[Reduction]:
        """The reductions, with results that have only the axes that are kept."""
        kept = [axis for axis, flag in enumerate(self.is_reduced) if not flag]
        return [each._replace(out=each.out.transposed(*kept)) for each in self.reductions]


@dataclass(eq=False)
class Loop(Launch):
    """A launch that is a whole nest, and so can join others; see chaining.py."""

    nest: Nest = field(kw_only=True)


def map_reduce(
    shape: tuple[int, ...],
    order: Sequence[int],
    body: BoundFormula,
    reduced: Collection[int] = (),
    reductions: Sequence[Reduction] = (),
    producer: Producer | None = None,
) -> Iterator[Launch]:
    """Run `body` over `shape`, with the last axis of `order` across threads. A producer's axes stay apart."""
    if 0 in shape:
        return
    sizes, kinds = [shape[axis] for axis in order], [axis in reduced for axis in order]
    tensors = [
        x.stretched(shape).transposed(*order) for x in (*body.tensors, *(each.out for each in reductions))
    ]
    axes = (
        list(zip(sizes, range(len(sizes))))
        if producer
        else merge_axes(sizes, [x.strides for x in tensors], kinds)
    )
    extents, flags = (
        tuple(size for size, _ in axes) or (1,),
        tuple(kinds[axis] for _, axis in axes) or (False,),
    )
    nest = Nest(extents, flags, body, reductions, producer).with_tensors([x.merged(axes) for x in tensors])
    if reductions:
        yield from _reduce(nest)
    else:
        domain, bound = nest.bound()
        yield Loop(
            map_kernel, ceil_div(math.prod(domain.packs), THREADS), (domain, bound), body.written, nest=nest
        )


def _width(extents: Sequence[int], tensors: Sequence[BufferView]) -> int:
    """The elements in a pack. What is broadcast, such as a bias, stays in the cache and does not count."""
    if math.prod(extents) < _WORTH_PACKS:
        return 1
    full = (x for x in tensors if all(stride or size == 1 for size, stride in zip(x.shape, x.strides)))
    sizes = [x.dtype.itemsize for x in full if x.strides[-1] == x.dtype.itemsize]
    width = min(WIDEST_ACCESS // max(sizes, default=WIDEST_ACCESS), _MAX_WIDTH)
    return width if extents[-1] >= 2 * width else 1


def _group_size(joins_lanes: bool, results: int, terms: int, is_packed: bool) -> int:
    """There are few choices, since each is another kernel."""
    if terms <= (4 if joins_lanes else 16):
        return 1
    if joins_lanes:
        if terms <= WARP:
            return 8
        # A warp needs no shared memory, but it takes many results to keep the GPU busy with one each.
        most_turns = 32 if results >= 4 * TARGET_BLOCKS else 8 if results >= TARGET_BLOCKS else 2
        return WARP if terms <= most_turns * WARP else THREADS
    if results >= THREADS * TARGET_BLOCKS:
        return 1
    # Neighbouring results are read together: at least 32 bytes of each row.
    return THREADS // (8 if is_packed or results < WARP * TARGET_BLOCKS // 4 else WARP)


def reduction_arguments(
    nest: Nest, size: int, parts: int = 1, outs: Sequence[BufferView] = ()
) -> tuple[Any, ...]:
    """For `reduce_kernel`. `outs` take the place of the results, with a first axis for the parts."""
    (domain, body), sinks = nest.bound(), nest.sinks()
    terms = math.prod(x for x, flag in zip(domain.packs, nest.is_reduced) if flag)
    outs = outs or [each.out.stretched((1, *each.out.shape)) for each in sinks]
    packs = domain.width > 1 and not nest.is_reduced[-1] and parts == 1
    bound = tuple(each._replace(out=Operand.of(out, packs=packs)) for each, out in zip(sinks, outs))
    return domain, ThreadGroups(nest.is_reduced, Constexpr(size), ceil_div(terms, parts)), body, bound


def _reduce(nest: Nest) -> Iterator[Launch]:
    """Where there are few results, blocks leave partial ones, and those are reduced in turn."""
    (domain, _), flags, sinks = nest.bound(), nest.is_reduced, nest.sinks()
    results, terms = (
        math.prod(x for x, flag in zip(domain.packs, flags) if flag == side) for side in (False, True)
    )
    size = _group_size(flags[-1], results, terms, domain.width > 1)
    blocks = ceil_div(results, THREADS // size)
    if 2 * blocks > TARGET_BLOCKS or terms < 4 * size * _MIN_TERMS:
        written = nest.body.written + [each.out.buffer for each in sinks]
        yield Loop(reduce_kernel, blocks, reduction_arguments(nest, size), written, nest=nest)
        return
    # At most so many that one block can reduce them, and at least two, which spares a guard.
    parts = larger(smaller(TARGET_BLOCKS // blocks, terms // (size * _MIN_TERMS)), 2)
    kept, rank = sinks[0].out.shape, len(sinks[0].out.shape)
    partials = [temporary((*kept, parts), accumulator_dtype(each.combine, each.out.dtype)) for each in sinks]
    arguments = reduction_arguments(nest, size, parts, [x.transposed(rank, *range(rank)) for x in partials])
    yield Launch(reduce_kernel, parts * blocks, arguments, nest.body.written + [x.buffer for x in partials])
    totals = [
        each._replace(out=each.out.stretched((1, *kept)).transposed(*range(1, rank + 1), 0)) for each in sinks
    ]
    yield from map_reduce((*kept, parts), range(rank + 1), passthrough(partials), [rank], totals)


def dense(x: BufferView, order: Sequence[int] | None = None) -> Materialisation:
    """A copy without gaps: row-major, or with its axes in this order in memory."""
    out = temporary(x.shape, x.dtype, order)
    yield from map_reduce(*copy_loop(x, out))
    return out
