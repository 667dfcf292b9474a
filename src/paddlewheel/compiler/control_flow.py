"""Branches and loops as jumps between native steps. Where sizes change inside one, Python drives it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant, integer, temporary, zero
from paddlewheel.backend.common.steps import Jump, Label, Step
from paddlewheel.compiler.hoisting import hoistable
from paddlewheel.ir.dims import are_known
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation, TensorType, Value, substitute
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.op import Op
from paddlewheel.ops.control.control_flow import if_, while_
from paddlewheel.ops.control.scan import scan_
from paddlewheel.recording.interpreter import is_concrete
from paddlewheel.recording.recorder import Recorder

if TYPE_CHECKING:
    from paddlewheel.compiler.planner import Planner


def is_native_region(operation: Operation) -> bool:
    return operation.op in _PLANS and _has_fixed_sizes(operation)


def region_steps(planner: Planner, operation: Operation) -> list[Step]:
    args = substitute(Value, planner.in_memory, operation.args)
    return list(_PLANS[operation.op](planner, list(map(planner.allocate, operation.results)), *args))


def _has_fixed_sizes(operation: Operation) -> bool:
    inner = (each for region in operation.regions for each in region.operations)
    values = (*operation.results, *(value for region in operation.regions for value in region.arguments))
    is_known = is_concrete(operation) and all(are_known(value.shape) for value in values)
    return is_known and all(map(_has_fixed_sizes, inner))


def _branch(
    planner: Planner,
    outs: Sequence[BufferView],
    condition: BufferView,
    operands: Sequence[BufferView],
    *regions: Block,
) -> Iterator[Step]:
    otherwise, end = Label(), Label([out.buffer for out in outs])
    yield Jump(otherwise, unless=condition)
    endings: list[list[Step]] = [[Jump(end), otherwise], [end]]
    for region, ending in zip(regions, endings):
        planned = planner.plan_region(region, operands, ())
        yield from planned.steps
        for result, out in zip(planned.results, outs):
            yield from planner.backend.copy(result, out)
        yield from ending


def _repeated(
    planner: Planner,
    steps: Sequence[Step],
    condition: BufferView,
    changing: Sequence[BufferView],
    captured: Sequence[BufferView],
) -> Iterator[Step]:
    start, end = Label([view.buffer for view in (condition, *changing)]), Label()
    hoisted = hoistable(steps, {view.buffer for view in captured}, start.writes)
    yield from (*hoisted, start, Jump(end, unless=condition))
    yield from planner.backend.fuse_loop_body([step for step in steps if step not in hoisted], condition)
    yield from (Jump(start), end)


def _loop(
    planner: Planner,
    state: Sequence[BufferView],
    condition: BufferView,
    carried: Sequence[BufferView],
    captured: Sequence[BufferView],
    body: Block,
) -> Iterator[Step]:
    """The condition and the carried values have one buffer each, which the body updates."""
    flag = Value(body.results[0].type)
    continues = temporary(flag.shape, condition.dtype)
    yield from planner.backend.copy(condition.laid_out(Layout((), (), 1, condition.layout.offset)), continues)
    for initial, view in zip(carried, state):
        yield from planner.backend.copy(initial, view)
    body = Block((flag, *body.arguments), body.operations, body.results)
    steps = planner.plan_region(body, [continues, *state, *captured], range(1 + len(state))).steps
    yield from _repeated(planner, steps, continues, state, captured)


@cache
def _counter_step() -> Block:
    """From the condition, the iteration and the trip count to the next condition and iteration."""
    recorder = Recorder(lowers=True)
    with recorder.active(grad_enabled=False, autocast=None):
        given = [recorder.argument(TensorType((), dtype)) for dtype in (DType.BOOL, DType.INT64, DType.INT64)]
        following = given[1] + 1
        return recorder.block(given, [following < given[2], following])


def _scan(
    planner: Planner,
    outs: Sequence[BufferView],
    sequences: Sequence[BufferView],
    carried: Sequence[BufferView],
    captured: Sequence[BufferView],
    body: Block,
) -> Iterator[Step]:
    stacks, state = outs[: len(outs) - len(carried)], outs[len(outs) - len(carried) :]
    continues, iteration, length = (
        temporary((), DType.BOOL),
        temporary((), DType.INT64),
        sequences[0].shape[0],
    )
    yield from planner.backend.copy(zero(iteration.dtype), iteration)
    for initial, view in zip([constant(np.array(length > 0), DType.BOOL), *carried], [continues, *state]):
        yield from planner.backend.copy(initial, view)
    copy_row = planner.backend.copy_row
    rows = [temporary(sequence.shape[1:], sequence.dtype) for sequence in sequences]
    planned = planner.plan_region(body, [*rows, *state, *captured], range(len(rows), len(rows) + len(state)))
    counter = [continues, iteration, integer(length)]
    steps = [
        *(step for source, row in zip(sequences, rows) for step in copy_row(source, row, iteration)),
        *planned.steps,
        *(step for row, stack in zip(planned.results, stacks) for step in copy_row(row, stack, iteration)),
        *planner.plan_region(_counter_step(), counter, range(2)).steps,
    ]
    yield from _repeated(planner, steps, continues, [iteration, *outs], captured)


_PLANS: dict[Op[..., Any], Callable[..., Iterator[Step]]] = {if_: _branch, while_: _loop, scan_: _scan}
