"""`scan`: a loop along the first axis of sequences.

Its gradient is a scan backwards, and so takes time linear in their length, unlike that of a `while` that
indexes them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, differ, shapes_differ
from paddlewheel.ir.graph import Array, Block, TensorType
from paddlewheel.ops.control.control_flow import (
    Gradients,
    Runner,
    Specialiser,
    are_tracked,
    expand_by_mask,
    outer_tensors,
    pull_back,
)
from paddlewheel.ops.control.regions import Region
from paddlewheel.ops.creation.constants import or_zeros, zeros_like
from paddlewheel.ops.math.arithmetic import add
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.recording.replay import replay
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.dispatch import primitive_of_several
from paddlewheel.tensor.tensor import Tensor

Tensors = Sequence[Tensor]


def _body_types(sequences: Tensors, *others: Tensor) -> list[TensorType]:
    return [TensorType(x.dims[1:], x.dtype) for x in sequences] + [x.tensor_type for x in others]


def _specialize_scan(
    specialise: Specialiser, sequences: Tensors, carried: Tensors, captured: Tensors, body: Block
) -> tuple[Any, ...]:
    return sequences, carried, captured, specialise(body, _body_types(sequences, *carried, *captured))


@primitive_of_several(internal=True, name="scan", specialize_regions=_specialize_scan, repeats=64)
def scan_(
    sequences: Sequence[Tensor], carried: Sequence[Tensor], captured: Sequence[Tensor], body: Block
) -> tuple[TensorType, ...]:
    """The body takes a step of each sequence, the carried values and the captured ones. It gives outputs,
    which are stacked, and then the next carried values."""
    length = sequences[0].dims[0]
    if any(differ(x.dims[0], length) for x in sequences):
        raise InvalidArgument(f"the sequences have lengths {[x.dims[0] for x in sequences]}, but need one")
    count = len(body.results) - len(carried)
    given = _body_types(sequences, *carried, *captured) + [x.tensor_type for x in carried]
    for value, (dims, dtype) in zip((*body.arguments, *body.results[count:]), given, strict=True):
        if value.type.dtype is not dtype or shapes_differ(value.shape, dims):
            raise InvalidArgument(
                f"a step has {value.type.dtype.label}{list(value.shape)}, not {dtype.label}{list(dims)}"
            )
    stacked = (
        TensorType((length, *(size if isinstance(size, int) else UNKNOWN for size in y.shape)), y.type.dtype)
        for y in body.results[:count]
    )
    return (*stacked, *(x.tensor_type for x in carried))


@scan_.kernel
def _(
    sequences: Sequence[Array], carried: Sequence[Array], captured: Sequence[Array], body: Runner
) -> list[Array]:
    length = len(sequences[0])
    first = [x[0, ...] if length else np.zeros(x.shape[1:], x.dtype) for x in sequences]
    results = body([*first, *carried, *captured])  # even for no steps, to learn the outputs' shapes
    stacks = [np.empty((length, *y.shape), y.dtype) for y in results[: len(results) - len(carried)]]
    for time in range(length):
        if time:
            results = body([*(x[time, ...] for x in sequences), *carried, *captured])
        for stack, y in zip(stacks, results):
            stack[time] = y
        carried = results[len(stacks) :]
    return stacks + [x.copy() for x in carried]


def scan(
    step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]],
    sequences: Tensors,
    carried: Tensors,
    reverse: bool = False,
    effects: bool = True,
) -> tuple[list[Tensor], list[Tensor]]:
    """Record a `scan` of `step(steps, carried)`, which gives outputs and the next carried values."""

    def body(*inputs: Tensor) -> list[Tensor]:
        outputs, following = step(inputs[: len(sequences)], inputs[len(sequences) :])
        return [*outputs, *following]

    def in_order(tensors: Tensors) -> list[Tensor]:
        return [flip(x, (0,)) if reverse else x for x in tensors]

    region = Region(body, _body_types(sequences, *carried))
    written = outer_tensors(region.written)
    captured = outer_tensors([capture for capture in region.captures.values() if not capture.is_written])
    block = region.close(written + captured, written, effects)
    with context.using(autocast=None):
        results = scan_(in_order(sequences), [*carried, *written], captured, block)
        end = len(region.outputs)
        region.apply_effects(written, results[end:])
        return in_order(results[: end - len(carried)]), list(results[end - len(carried) : end])


@scan_.gradient
def _(
    cotangents: Gradients,
    results: Tensors,
    sequences: Tensors,
    carried: Tensors,
    captured: Tensors,
    body: Block,
) -> Any:
    """Run the scan again to stack each step's carried values, then pull back through the steps in reverse."""
    count = len(results) - len(carried)

    def forward_step(steps: Tensors, state: Tensors) -> tuple[Tensors, Tensors]:
        return state, replay(body, [*steps, *state, *captured])[count:]

    history, _ = scan(forward_step, sequences, carried, effects=False)
    wanted, wants_captured = are_tracked(sequences), are_tracked(captured)
    wants_carried, has_cotangent = (
        [x.dtype.is_inexact for x in carried],
        [cotangent is not None for cotangent in cotangents[:count]],
    )
    given, stacked, carried_count = len(sequences) + len(carried), sum(wanted), sum(wants_carried)

    def backward_step(steps: Tensors, totals: Tensors) -> tuple[Tensors, Tensors]:
        step_cotangents = expand_by_mask(steps[given:], has_cotangent) + expand_by_mask(totals, wants_carried)
        found = pull_back(
            body, [*steps[:given], *captured], step_cotangents, wanted + wants_carried + wants_captured
        )
        by_steps, others = found[:stacked], found[stacked:]
        return by_steps, [*others[:carried_count], *map(add, totals[carried_count:], others[carried_count:])]

    totals = [
        or_zeros(cotangent, x) for cotangent, x in compress(zip(cotangents[count:], carried), wants_carried)
    ]
    totals += map(zeros_like, compress(captured, wants_captured))
    backwards = [
        *sequences,
        *history,
        *(cotangent for cotangent in cotangents[:count] if cotangent is not None),
    ]
    by_sequences, totals = scan(backward_step, backwards, totals, reverse=True, effects=False)
    return (
        expand_by_mask(by_sequences, wanted),
        expand_by_mask(totals, wants_carried),
        expand_by_mask(totals[carried_count:], wants_captured),
    )
