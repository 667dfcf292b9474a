"""Fused elementwise loops, with any number of reductions over one set of axes. Sums have a fixed order.

Operands may have any strides. Without reductions, each thread computes one element. With them, a group of
threads in a block shares each result:

    for each of the block's terms, strided by the size of the group:
        load, evaluate the formula, accumulate
    reduce the group's accumulators as a tree, through shared memory

Where the terms span several blocks, another launch reduces their partial results.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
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
from paddlewheel.backend.common.launch import Launch, Materialisation
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cuda.builder import THREADS, Element, Kernel, type_name
from paddlewheel.backend.cuda.kernels.operand import INDEX_32_LIMIT, Operand, run
from paddlewheel.backend.cuda.scalars import Scalars

TARGET_BLOCKS = 512
"""So many blocks keep a large GPU busy."""
_WARP = 32
_MIN_TERMS = 16  # of each thread, before a reduction is worth another block


class Producer(NamedTuple):
    """Computes a formula's first value: `function(kernel, coordinates, *arguments)`."""

    function: Callable[..., Element]
    arguments: tuple[Any, ...]


class Domain(NamedTuple):
    """The iteration domain: the extents of the merged axes."""

    extents: tuple[Any, ...]
    fits_32_bits: bool
    producer: Producer | None

    def run(self, kernel: Kernel, body: BoundFormula, coordinates: Sequence[Element]) -> list[Element]:
        if self.producer is None:
            return run(kernel, body, coordinates)
        return run(
            kernel, body, coordinates, self.producer.function(kernel, coordinates, *self.producer.arguments)
        )


class ThreadGroups(NamedTuple):
    """How a block shares reductions: a group of `size` threads per result, over `span` of its terms."""

    is_reduced: tuple[bool, ...]
    size: Any
    span: Any


def map_kernel(kernel: Kernel, domain: Domain, body: BoundFormula) -> None:
    position = kernel.block * THREADS + kernel.thread
    with kernel.when(position < math.prod(domain.extents)):
        domain.run(kernel, body, kernel.unravel(position, domain.extents, domain.fits_32_bits))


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
    """Each reduction's `out` is `[part, *kept]`. Neighbouring threads read neighbours on the last axis."""
    kept, reduced = (
        [x for x, flag in zip(domain.extents, groups.is_reduced) if flag == wanted]
        for wanted in (False, True)
    )
    results, count, scalars = math.prod(kept), THREADS // groups.size, Scalars(kernel)
    if groups.is_reduced[-1]:
        (group, member), member_stride = kernel.unravel(kernel.thread, [count, groups.size], True), 1
    else:
        (member, group), member_stride = kernel.unravel(kernel.thread, [groups.size, count], True), count
    part, result_block = kernel.unravel(kernel.block, [0, ceil_div(results, count)], True)
    result = result_block * count + group
    out_index = kernel.unravel(result, kept, domain.fits_32_bits)
    dtypes = [accumulator_dtype(each.combine, each.out.dtype) for each in reductions]
    totals = [
        kernel.variable(identity_of(each.combine, dtype), dtype) for each, dtype in zip(reductions, dtypes)
    ]

    def include(reduction: Reduction, total: Element, value: Element) -> None:
        assert reduction.combine.scalar_form is not None
        kernel.update(total, reduction.combine.scalar_form(scalars, total, scalars.cast(value, total.dtype)))

    with kernel.when(result < results):
        stop = kernel.min((part + 1) * groups.span, math.prod(reduced))
        for term in kernel.range(part * groups.span + member, stop, groups.size):
            sources = iter(out_index), iter(kernel.unravel(term, reduced, domain.fits_32_bits))
            values = domain.run(kernel, body, [next(sources[flag]) for flag in groups.is_reduced])
            for reduction, total, value in zip(reductions, totals, values):
                include(reduction, total, value)

    for dtype in dict.fromkeys(dtypes):
        kernel.write(f"__shared__ {type_name(dtype)} {dtype.label}_totals[{THREADS}];")
    for reduction, total in zip(reductions, totals):
        shared, half = f"{total.dtype.label}_totals", kernel.variable(groups.size >> 1, INT64)
        with kernel.loop() as leave_if:
            leave_if(half == 0)
            kernel.write(f"{shared}[thread] = {total};")
            kernel.synchronise()
            with kernel.when(member < half):
                include(
                    reduction,
                    total,
                    kernel.assign(f"{shared}[{kernel.thread + half * member_stride}]", total.dtype),
                )
            kernel.synchronise()
            kernel.update(half, half >> 1)
        with kernel.when((member == 0) & (result < results)):
            reduction.out.store(kernel, [part, *out_index], scalars.cast(total, reduction.out.dtype))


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
    tensors = [x.merged(axes) for x in tensors]
    domain, count = Domain(extents, math.prod(shape) < INDEX_32_LIMIT, producer), len(body.tensors)
    bound = body.with_tensors([Operand.of(x) for x in tensors[:count]])
    if reductions:
        kept = [axis for axis, flag in enumerate(flags) if not flag]
        sinks = [each._replace(out=out.transposed(*kept)) for each, out in zip(reductions, tensors[count:])]
        yield from _reduce(domain, flags, bound, body.written, sinks)
    else:
        yield Launch(map_kernel, ceil_div(math.prod(shape), THREADS), (domain, bound), body.written)


def _reduce(
    domain: Domain,
    flags: tuple[bool, ...],
    body: BoundFormula,
    written: list[Any],
    reductions: Sequence[Reduction],
) -> Iterator[Launch]:
    """Where there are few results, blocks leave partial ones, and those are reduced in turn."""
    kept = reductions[0].out.shape
    results = math.prod(kept)
    terms = math.prod(domain.extents) // results
    if flags[-1]:
        size = min(_power_of_two(ceil_div(terms, 4)), THREADS)
    else:
        size = min(_power_of_two(terms), THREADS // min(_power_of_two(domain.extents[-1]), _WARP))
    result_blocks = ceil_div(results, THREADS // size)
    parts = max(min(TARGET_BLOCKS // result_blocks, terms // (size * _MIN_TERMS)), 1)
    shape = (parts, *kept)
    partials = [
        temporary(shape, accumulator_dtype(each.combine, each.out.dtype))
        if parts > 1
        else each.out.stretched(shape)
        for each in reductions
    ]
    sinks = tuple(each._replace(out=Operand.of(partial)) for each, partial in zip(reductions, partials))
    arguments = domain, ThreadGroups(flags, size, ceil_div(terms, parts)), body, sinks
    yield Launch(
        reduce_kernel, parts * result_blocks, arguments, written + [partial.buffer for partial in partials]
    )
    if parts > 1:
        yield from map_reduce(shape, range(len(shape)), passthrough(partials), [0], reductions)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def dense(x: BufferView) -> Materialisation:
    """A row-major copy."""
    out = temporary(x.shape, x.dtype)
    yield from map_reduce(*copy_loop(x, out))
    return out
