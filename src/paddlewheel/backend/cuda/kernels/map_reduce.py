"""Fused elementwise loops, with any number of reductions over one set of axes. Sums have a fixed order."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, temporary
from paddlewheel.backend.common.builder import INT64
from paddlewheel.backend.common.formula import (
    Body,
    Reduction,
    accumulator,
    copying,
    neutral,
    passthrough,
)
from paddlewheel.backend.common.launch import Arranging, Launch
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cuda.builder import THREADS, Element, Source, type_name
from paddlewheel.backend.cuda.kernels.operand import SHORT, Operand, run
from paddlewheel.backend.cuda.scalars import Scalars

ENOUGH_BLOCKS = 512
"""To keep a large GPU busy."""
_WARP = 32
_LEAST_TERMS = 16  # of each thread, before a reduction is worth another block


class Producer(NamedTuple):
    """Computes a formula's first value: `function(source, coordinates, *arguments)`."""

    function: Callable[..., Element]
    arguments: tuple[Any, ...]


class Space(NamedTuple):
    extents: tuple[Any, ...]
    is_short: bool
    producer: Producer | None

    def run(self, source: Source, body: Body, coordinates: Sequence[Element]) -> list[Element]:
        if self.producer is None:
            return run(source, body, coordinates)
        return run(
            source, body, coordinates, self.producer.function(source, coordinates, *self.producer.arguments)
        )


class Teams(NamedTuple):
    """How a block's threads share reductions: `size` of them for each result, and `span` terms in a block."""

    is_reduced: tuple[bool, ...]
    size: Any
    span: Any


def map_kernel(source: Source, space: Space, body: Body) -> None:
    position = source.block * THREADS + source.thread
    with source.when(position < math.prod(space.extents)):
        space.run(source, body, source.unravel(position, space.extents, space.is_short))


def row_kernel(source: Source, row: Element, steps: Sequence[Element], space: Space, body: Body) -> None:
    number = source.load(row, INT64)
    tensors = [x._replace(start=x.start + number * step) for x, step in zip(body.tensors, steps)]
    map_kernel(source, space, body.with_tensors(tensors))


def reduce_kernel(
    source: Source, space: Space, teams: Teams, body: Body, reductions: Sequence[Reduction]
) -> None:
    """Each reduction's `out` is `[part, *kept]`. Neighbouring threads read neighbours on the last axis."""
    kept, reduced = (
        [x for x, flag in zip(space.extents, teams.is_reduced) if flag == wanted] for wanted in (False, True)
    )
    results, count, scalars = math.prod(kept), THREADS // teams.size, Scalars(source)
    if teams.is_reduced[-1]:
        (team, member), apart = source.unravel(source.thread, [count, teams.size], True), 1
    else:
        (member, team), apart = source.unravel(source.thread, [teams.size, count], True), count
    part, group = source.unravel(source.block, [0, ceil_div(results, count)], True)
    result = group * count + team
    place = source.unravel(result, kept, space.is_short)
    dtypes = [accumulator(each.combine, each.out.dtype) for each in reductions]
    totals = [source.variable(neutral(each.combine, dtype), dtype) for each, dtype in zip(reductions, dtypes)]

    def include(reduction: Reduction, total: Element, value: Element) -> None:
        assert reduction.combine.scalar_form is not None
        source.update(total, reduction.combine.scalar_form(scalars, total, scalars.cast(value, total.dtype)))

    with source.when(result < results):
        stop = source.least((part + 1) * teams.span, math.prod(reduced))
        for term in source.range(part * teams.span + member, stop, teams.size):
            sources = iter(place), iter(source.unravel(term, reduced, space.is_short))
            values = space.run(source, body, [next(sources[flag]) for flag in teams.is_reduced])
            for reduction, total, value in zip(reductions, totals, values):
                include(reduction, total, value)

    for dtype in dict.fromkeys(dtypes):
        source.write(f"__shared__ {type_name(dtype)} {dtype.label}_totals[{THREADS}];")
    for reduction, total in zip(reductions, totals):
        shared, half = f"{total.dtype.label}_totals", source.variable(teams.size >> 1, INT64)
        with source.loop() as leave_if:
            leave_if(half == 0)
            source.write(f"{shared}[thread] = {total};")
            source.synchronise()
            with source.when(member < half):
                include(
                    reduction, total, source.assign(f"{shared}[{source.thread + half * apart}]", total.dtype)
                )
            source.synchronise()
            source.update(half, half >> 1)
        with source.when((member == 0) & (result < results)):
            reduction.out.store(source, [part, *place], scalars.cast(total, reduction.out.dtype))


def map_reduce(
    shape: tuple[int, ...],
    order: Sequence[int],
    body: Body,
    reduced: Collection[int] = (),
    reductions: Sequence[Reduction] = (),
    producer: Producer | None = None,
) -> Iterator[Launch]:
    """Run `body` over `shape`, with the last axis of `order` across threads. A producer sees all the axes."""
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
    space, count = Space(extents, math.prod(shape) < SHORT, producer), len(body.tensors)
    bound = body.with_tensors([Operand.of(x) for x in tensors[:count]])
    if reductions:
        kept = [axis for axis, flag in enumerate(flags) if not flag]
        sinks = [each._replace(out=out.transposed(*kept)) for each, out in zip(reductions, tensors[count:])]
        yield from _reduce(space, flags, bound, body.written, sinks)
    else:
        yield Launch(map_kernel, ceil_div(math.prod(shape), THREADS), (space, bound), body.written)


def _reduce(
    space: Space, flags: tuple[bool, ...], body: Body, written: list[Any], reductions: Sequence[Reduction]
) -> Iterator[Launch]:
    """Where there are few results, blocks leave partial ones, and those are reduced in turn."""
    kept = reductions[0].out.shape
    results = math.prod(kept)
    terms = math.prod(space.extents) // results
    if flags[-1]:
        size = min(_power_of_two(ceil_div(terms, 4)), THREADS)
    else:
        size = min(_power_of_two(terms), THREADS // min(_power_of_two(space.extents[-1]), _WARP))
    groups = ceil_div(results, THREADS // size)
    parts = max(min(ENOUGH_BLOCKS // groups, terms // (size * _LEAST_TERMS)), 1)
    shape = (parts, *kept)
    places = [
        temporary(shape, accumulator(each.combine, each.out.dtype))
        if parts > 1
        else each.out.stretched(shape)
        for each in reductions
    ]
    sinks = tuple(each._replace(out=Operand.of(place)) for each, place in zip(reductions, places))
    arguments = space, Teams(flags, size, ceil_div(terms, parts)), body, sinks
    yield Launch(reduce_kernel, parts * groups, arguments, written + [place.buffer for place in places])
    if parts > 1:
        yield from map_reduce(shape, range(len(shape)), passthrough(places), [0], reductions)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def dense(x: BufferView) -> Arranging:
    """A row-major copy."""
    out = temporary(x.shape, x.dtype)
    yield from map_reduce(*copying(x, out))
    return out
