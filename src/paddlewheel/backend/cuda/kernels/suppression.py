"""Non-maximum suppression of many classes at once, in linear memory. A line holds the boxes of one class.

Greedy suppression has a launch for each tile of `THREADS` boxes, and in it a block for that tile and for each
later one, in each line:

    each box raises its worst overlap by those with the survivors of the previous launch
    in the launch's own tile, the boxes take turns, and each survivor raises those of the boxes after it
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant, temporary
from paddlewheel.backend.common.builder import BOOL, FLOAT64, INT64
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.builder import THREADS, Element, Kernel
from paddlewheel.backend.cuda.kernels.grid import grid_launch, thread_per_point
from paddlewheel.backend.cuda.kernels.operand import Operand
from paddlewheel.backend.cuda.kernels.overlaps import Boxes
from paddlewheel.backend.cuda.scalars import Scalars


class Progress(NamedTuple):
    """What a launch leaves for the next."""

    worst: Any
    """`[line, place]`: the largest overlap with a survivor."""
    vacancies: Any
    """`[line, tile]`: how many more boxes may survive after the tile."""
    thresholds: Any
    """`[line, tile]`: the threshold after the tile."""


def _numbers(*values: float) -> BufferView:
    """In memory, so that other values need no other kernel."""
    return constant(np.array(values, np.float64), FLOAT64)


def greedy_kernel(
    kernel: Kernel,
    sizes: Sequence[Element],
    nan_suppresses: bool,
    numbers: Operand,
    boxes: Boxes,
    scores: Operand,
    progress: Progress,
    out: Operand,
) -> None:
    """`numbers` are the first threshold and its factor."""
    m, (tile, tiles_left, length, limit), dtype = Scalars(kernel), sizes, boxes.coordinates.dtype
    line, ahead = kernel.unravel(kernel.block, [0, tiles_left], True)
    first = (tile + ahead) * THREADS
    exists, place = first + kernel.thread < length, kernel.min(first + kernel.thread, length - 1)
    own, score = boxes.load(kernel, line, place), scores.load(kernel, [line, place])
    is_candidate = exists & (score > -math.inf)
    worst, vacancies = kernel.variable(-math.inf, dtype), kernel.variable(limit, INT64)
    threshold, eta = numbers.load(kernel, [0]), numbers.load(kernel, [1])

    def may_survive() -> Element:
        return is_candidate & (worst <= m.cast(threshold, dtype))

    def compare_with(survivor: Element) -> None:
        overlap = own.iou(boxes.load(kernel, line, survivor))
        higher = (
            m.maximum(worst, overlap) if nan_suppresses else kernel.where(overlap > worst, overlap, worst)
        )
        kernel.update(worst, higher)

    with kernel.when(tile > 0):
        kernel.update(vacancies, progress.vacancies.load(kernel, [line, tile - 1]))
        kernel.update(threshold, progress.thresholds.load(kernel, [line, tile - 1]))
        with kernel.when(exists):
            kernel.update(worst, progress.worst.load(kernel, [line, place]))
        with kernel.when(may_survive() & (vacancies > 0)):
            for earlier in kernel.range((tile - 1) * THREADS, tile * THREADS):
                with kernel.when(out.load(kernel, [line, earlier]) > -math.inf):
                    compare_with(earlier)
    with kernel.when(exists):
        progress.worst.store(kernel, [line, place], worst)

    # All that decides the number of turns is the same in each thread, as a barrier requires.
    kernel.write(f"__shared__ bool verdicts[{THREADS}];")
    has_turns = (ahead == 0) & (vacancies > 0) & (scores.load(kernel, [line, first]) > -math.inf)
    survives = kernel.variable(False, BOOL)
    for turn in kernel.range(0, kernel.where(has_turns, kernel.min(length - first, THREADS), 0)):
        with kernel.when(kernel.thread == turn):
            kernel.update(survives, may_survive() & (vacancies > 0))
            kernel.write(f"verdicts[{turn}] = {survives};")
        kernel.synchronise()
        with kernel.when(kernel.assign(f"verdicts[{turn}]", BOOL)):
            with kernel.when((kernel.thread > turn) & may_survive()):
                compare_with(first + turn)
            kernel.update(vacancies, vacancies - 1)
            kernel.update(threshold, kernel.where((eta < 1) & (threshold > 0.5), threshold * eta, threshold))
    with kernel.when((ahead == 0) & exists):
        out.store(kernel, [line, place], kernel.where(survives, score, -math.inf))
    with kernel.when((ahead == 0) & (kernel.thread == 0)):
        progress.vacancies.store(kernel, [line, tile], vacancies)
        progress.thresholds.store(kernel, [line, tile], threshold)


def surviving_scores(
    out: BufferView,
    boxes: BufferView,
    scores: BufferView,
    threshold: float,
    pixel: bool,
    eta: float,
    limit: int,
    nan_suppresses: bool,
) -> Iterator[Launch]:
    lines, length = scores.shape
    tiles = int(ceil_div(length, THREADS))
    progress = Progress(
        temporary(scores.shape, boxes.dtype),
        temporary((lines, tiles), INT64),
        temporary((lines, tiles), FLOAT64),
    )
    tensors = Operand.of(_numbers(threshold, eta)), Boxes.of(boxes, pixel), Operand.of(scores)
    results = Progress(*map(Operand.of, progress)), Operand.of(out)
    for tile in range(tiles):
        sizes = tile, tiles - tile, length, length if limit < 0 else limit
        arguments = sizes, bool(nan_suppresses), *tensors, *results
        yield Launch(greedy_kernel, lines * (tiles - tile), arguments, [x.buffer for x in (*progress, out)])


def _overlaps_with_better(
    kernel: Kernel, point: Sequence[Element], boxes: Boxes, scores: Operand
) -> Iterator[tuple[Element, Element]]:
    """A loop over the better boxes of the line. Padding has none."""
    line, place = point
    own = boxes.load(kernel, line, place)
    for better in kernel.range(0, kernel.where(scores.load(kernel, point) > -math.inf, place, 0)):
        yield better, Scalars(kernel).cast(own.iou(boxes.load(kernel, line, better)), scores.dtype)


@thread_per_point
def worst_overlap_kernel(
    kernel: Kernel, point: Sequence[Element], boxes: Boxes, scores: Operand, out: Operand
) -> None:
    worst = kernel.variable(0, out.dtype)
    for _, overlap in _overlaps_with_better(kernel, point, boxes, scores):
        kernel.update(worst, kernel.where(overlap > worst, overlap, worst))
    out.store(kernel, point, worst)


@thread_per_point
def decay_kernel(
    kernel: Kernel,
    point: Sequence[Element],
    use_gaussian: bool,
    numbers: Operand,
    boxes: Boxes,
    scores: Operand,
    worst: Operand,
    out: Operand,
) -> None:
    m, least = Scalars(kernel), kernel.variable(1, out.dtype)
    floor, sigma = (m.cast(numbers.load(kernel, [number]), out.dtype) for number in (0, 1))
    for better, overlap in _overlaps_with_better(kernel, point, boxes, scores):
        theirs = worst.load(kernel, [point[0], better])
        if use_gaussian:
            decay = m.math("exp", (theirs * theirs - overlap * overlap) * sigma)
        else:
            decay = (1 - overlap) / (1 - theirs)
        kernel.update(least, kernel.min(decay, least))
    lowered = scores.load(kernel, point) * least
    out.store(kernel, point, kernel.where(lowered > floor, lowered, -math.inf))


def decayed_scores(
    out: BufferView,
    boxes: BufferView,
    scores: BufferView,
    floor: float,
    use_gaussian: bool,
    sigma: float,
    pixel: bool,
) -> Iterator[Launch]:
    worst, shapes = temporary(scores.shape, scores.dtype), Boxes.of(boxes, pixel)
    yield grid_launch(worst_overlap_kernel, out.shape, (shapes, scores), worst)
    arguments = bool(use_gaussian), _numbers(floor, sigma), shapes, scores, worst
    yield grid_launch(decay_kernel, out.shape, arguments, out)
