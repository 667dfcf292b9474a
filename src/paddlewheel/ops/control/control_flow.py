"""Branches and loops: ops whose attributes are regions. Their gradients are branches and loops too."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, compress
from typing import Any, TypeAlias

from paddlewheel.ir.dims import UNKNOWN, Extent, are_known, differ, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, Block, Operation, TensorType, Value
from paddlewheel.ir.op import Op
from paddlewheel.ir.symbolic import computed
from paddlewheel.ops.control.regions import Region
from paddlewheel.ops.control.stacks import Stack, append, append_record, growable, read_appended
from paddlewheel.ops.creation.constants import full, or_zeros, zeros_like
from paddlewheel.ops.math.arithmetic import add
from paddlewheel.ops.shape.views import narrow
from paddlewheel.recording.gradients import as_source
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.recording.replay import replay
from paddlewheel.support.errors import InvalidArgument, InvalidType, PaddleError
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.context import context
from paddlewheel.tensor.dispatch import primitive_of_several
from paddlewheel.tensor.tape import attach
from paddlewheel.tensor.tensor import Tensor, item_of

Runner: TypeAlias = Callable[[Sequence[Array]], list[Array]]
"""What a kernel gets in place of a region."""
Specialiser: TypeAlias = Callable[[Block, Sequence[TensorType]], Block]
Gradients: TypeAlias = Sequence[Tensor | None]


def _check_condition(condition: TensorType) -> None:
    if condition.dtype is not DType.BOOL:
        raise InvalidType(f"the condition is {condition.dtype.label}, but must be bool")
    if differ(product(condition.dims), 1):
        raise InvalidArgument(f"the condition has shape {list(condition.dims)}, but must have one element")


def check_arguments(region: Block, operands: Sequence[Tensor]) -> None:
    for argument, x in zip(region.arguments, operands, strict=True):
        if argument.type.dtype is not x.dtype or shapes_differ(argument.shape, x.dims):
            raise InvalidArgument(f"a region takes {argument}, but got {x.dtype.label}{list(x.dims)}")


def _join_types(first: TensorType, second: TensorType, what: str) -> TensorType:
    """The type that covers both: a size in which they differ is unknown."""
    if first.dtype is not second.dtype:
        raise InvalidType(f"{what} must have one dtype, but got {first.dtype.label} and {second.dtype.label}")
    if len(first.dims) != len(second.dims):
        raise InvalidArgument(
            f"{what} must have one rank, but got shapes {list(first.dims)} and {list(second.dims)}"
        )
    dims = tuple(a if isinstance(a, int) and a == b else UNKNOWN for a, b in zip(first.dims, second.dims))
    return TensorType(dims, first.dtype)


def _types(items: Sequence[Tensor | Value]) -> list[TensorType]:
    return [x.type if isinstance(x, Value) else x.tensor_type for x in items]


def _holds(condition: Array) -> bool:
    _check_condition(TensorType.of(condition))
    return condition.item()


def _specialize_if(
    specialise: Specialiser, condition: Tensor, operands: Sequence[Tensor], *regions: Block
) -> tuple[Any, ...]:
    """Specialise both branches to the operands' types. A constant condition leaves only one branch."""
    if (known := condition._data.constant) is not None:
        regions = (regions[0 if computed(bool, known) else 1],) * 2
    specialized = list(regions)
    for index, region in enumerate(regions):
        with suppress(PaddleError):  # sizes that a branch refuses are an error only if it is taken
            specialized[index] = specialise(region, _types(operands))
    return condition, operands, *specialized


@primitive_of_several(internal=True, name="if", specialize_regions=_specialize_if)
def if_(
    condition: Tensor, operands: Sequence[Tensor], then: Block, otherwise: Block
) -> tuple[TensorType, ...]:
    _check_condition(condition.tensor_type)
    check_arguments(then, operands)
    check_arguments(otherwise, operands)
    if len(then.results) != len(otherwise.results):
        raise InvalidArgument(f"the branches give {len(then.results)} and {len(otherwise.results)} results")
    return tuple(
        _join_types(a.type, b.type, "a result of both branches")
        for a, b in zip(then.results, otherwise.results)
    )


@if_.kernel
def _(condition: Array, operands: Sequence[Array], then: Runner, otherwise: Runner) -> list[Array]:
    return [result.copy() for result in (then if _holds(condition) else otherwise)(operands)]


def _specialize_while(
    specialise: Specialiser,
    condition: Tensor,
    carried: Sequence[Tensor],
    captured: Sequence[Tensor],
    body: Block,
) -> tuple[Any, ...]:
    """Specialise the body, making carried sizes unknown until its results fit its arguments."""
    types = _types(carried)
    with suppress(PaddleError):
        while True:
            specialized = specialise(body, types + _types(captured))
            covering = _join_carried_types(types, _types(specialized.results[1:]))
            if covering == types:
                return condition, carried, captured, specialized
            types = covering
    return condition, carried, captured, body


def _join_carried_types(types: Sequence[TensorType], results: Sequence[TensorType]) -> list[TensorType]:
    if len(types) != len(results):
        raise InvalidArgument(f"the body takes {len(types)} loop values, but gives {len(results)}")
    return [_join_types(*pair, "a loop value and its successor") for pair in zip(types, results)]


@primitive_of_several(internal=True, name="while", specialize_regions=_specialize_while, repeats=64)
def while_(
    condition: Tensor, carried: Sequence[Tensor], captured: Sequence[Tensor], body: Block
) -> tuple[TensorType, ...]:
    """The body takes the carried and the captured values, and gives the next condition and carried values."""
    _check_condition(condition.tensor_type)
    _check_condition(body.results[0].type)
    check_arguments(body, (*carried, *captured))
    return tuple(_join_carried_types(_types(body.arguments[: len(carried)]), _types(body.results[1:])))


@while_.kernel
def _(condition: Array, carried: Sequence[Array], captured: Sequence[Array], body: Runner) -> list[Array]:
    while _holds(condition):
        condition, *carried = body([*carried, *captured])
    return [array.copy() for array in carried]


def _call(op: Op[..., Any], *args: Any) -> tuple[Tensor, ...]:
    """Call `if_` or `while_`, and take the results that no gradient can pass through off the tape."""
    with context.using(autocast=None):
        results = op(*args)
        if any(result._tracked for result in results):
            for result, is_tracked in zip(
                results, (_tracked_by_if if op is if_ else _tracked_by_while)(*args)
            ):
                if not is_tracked:
                    attach(result, None)
    return results


def _tracked_results(region: Block, tracked: Sequence[bool]) -> list[bool]:
    """Which results of a region need a gradient, given which of its arguments do."""

    def call(operation: Operation, args: tuple[Any, ...]) -> Any:
        return _call(operation.op, *args) if operation.op in (if_, while_) else operation.op(*args)

    scratch = Recorder()
    with scratch.active(grad_enabled=True):
        inputs = [scratch.argument(value.type, flag) for value, flag in zip(region.arguments, tracked)]
        return [result._tracked for result in replay(region, inputs, call)]


def are_tracked(tensors: Sequence[Tensor]) -> list[bool]:
    """Which of the tensors need a gradient."""
    return [x._tracked and x.dtype.is_inexact for x in tensors]


def _tracked_by_if(condition: Tensor, operands: Sequence[Tensor], *regions: Block) -> list[bool]:
    return list(map(any, zip(*(_tracked_results(region, are_tracked(operands)) for region in regions))))


def _tracked_by_while(
    condition: Tensor, carried: Sequence[Tensor], captured: Sequence[Tensor], body: Block
) -> list[bool]:
    """Which carried values need a gradient after any number of iterations, as a fixed point."""
    tracked = are_tracked(carried)
    while True:
        following = list(map(any, zip(tracked, _tracked_results(body, tracked + are_tracked(captured))[1:])))
        if following == tracked:
            return tracked
        tracked = following


def outer_tensors(captures: Sequence[Capture]) -> list[Tensor]:
    """The distinct tensors outside a region that these captures stand for."""
    return list({id(capture.outer): capture.outer for capture in captures}.values())


@contextmanager
def _training_with(*regions: Region) -> Iterator[None]:
    """An op with an optimizer step inside is one itself, which a clone for testing must leave out."""
    parent = regions[0].parent
    before = parent.training
    parent.training |= any(operation.trains for region in regions for operation in region.operations)
    try:
        yield
    finally:
        parent.training = before


def branch(condition: Tensor, then: Region, otherwise: Region, effects: bool = True) -> list[Tensor]:
    """Record an `if` over two regions."""
    operands = outer_tensors([*then.captures.values(), *otherwise.captures.values()])
    written = outer_tensors(then.written + otherwise.written)
    if len(then.outputs) != len(otherwise.outputs):
        raise InvalidArgument(
            f"the branches give {len(then.outputs)} and {len(otherwise.outputs)} results", "if"
        )
    blocks = [region.close(operands, written, effects) for region in (then, otherwise)]
    count = len(then.outputs)
    with _training_with(then, otherwise):
        results = _call(if_, condition, operands, *blocks)
        for region in (then, otherwise):
            region.apply_effects(written, results[count:])
    return list(results[:count])


def loop(
    condition: Tensor, carried: Sequence[Tensor], body: Callable[..., Sequence[Tensor]], effects: bool = True
) -> list[Tensor]:
    """Record a `while`. `body(*carried)` gives the next condition and carried values.

    Where it changes a size, it is called again with that size unknown.
    """
    types = _join_carried_types(_types(carried), _types(carried))
    while True:
        region = Region(body, types)
        covering = _join_carried_types(types, _types(region.outputs[1:]))
        if covering == types and not region.is_stale:
            break
        types = covering
    written = outer_tensors(region.written)
    captured = outer_tensors([capture for capture in region.captures.values() if not capture.is_written])
    block = region.close(written + captured, written, effects)
    with _training_with(region):
        results = _call(while_, condition, [*carried, *written], captured, block)
        region.apply_effects(written, results[len(carried) :])
    return list(results[: len(carried)])


def pull_back(
    region: Block, inputs: Sequence[Tensor], cotangents: Gradients, wanted: Sequence[bool]
) -> list[Tensor]:
    """The vector-Jacobian product of a region, for the `wanted` inputs. It runs the region again."""
    sources = [as_source(x) if is_wanted else x for x, is_wanted in zip(inputs, wanted)]
    with_cotangents = [
        (y, cotangent) for y, cotangent in zip(replay(region, sources), cotangents) if cotangent is not None
    ]
    sources = [x for x, is_wanted in zip(sources, wanted) if is_wanted]
    found = backpropagate(
        [y for y, _ in with_cotangents],
        [cotangent for _, cotangent in with_cotangents],
        sources,
        create_graph=True,
    )
    return list(map(or_zeros, found, sources))


def expand_by_mask(values: Sequence[Tensor], wanted: Sequence[bool]) -> list[Tensor | None]:
    """`values`, in order, where `wanted` is true, and None elsewhere."""
    remaining = iter(values)
    return [next(remaining) if is_wanted else None for is_wanted in wanted]


@if_.gradient
def _(
    cotangents: Gradients, results: object, condition: Tensor, operands: Sequence[Tensor], *regions: Block
) -> Any:
    """An `if` on the same condition, whose branches are the pullbacks of these."""
    wanted = are_tracked(operands)
    then, otherwise = (Region(partial(pull_back, region, operands, cotangents, wanted)) for region in regions)
    return None, expand_by_mask(branch(condition, then, otherwise, effects=False), wanted)


def _prefix_of(value: Value, block: Block) -> Value:
    """The earliest value of `block` that becomes `value` by nothing but appending."""
    while value in block.producers:
        operation = block.producers[value]
        place = operation.results.index(value)
        if operation.op in (append, append_record):
            value = operation.operands[0]
        elif operation.op is while_ and _only_grows(operation.regions[0], place):
            value = operation.args[1][place]
        elif operation.op is if_:
            origins = {
                dict(zip(region.arguments, operation.args[1])).get(_prefix_of(region.results[place], region))
                for region in operation.regions
            }
            if len(origins) > 1 or (origin := origins.pop()) is None:
                break
            value = origin
        else:
            break
    return value


def _only_grows(body: Block, place: int) -> bool:
    """Whether a loop's body does nothing but append to its carried value number `place`."""
    argument = body.arguments[place]
    return len(argument.shape) == 1 and _prefix_of(body.results[place + 1], body) is argument


class _History:
    """The residuals of a loop: one carried value at each iteration, kept in as little memory as it can."""

    def __init__(self, body: Block, place: int) -> None:
        self._dims, self._dtype = body.arguments[place].type
        self._only_grows = _only_grows(body, place)

    def start(self) -> tuple[Tensor, ...]:
        if self._only_grows:  # such as a tensor array: each state is the start of the last one
            return (growable(DType.INT64),)
        return (growable(self._dtype),) if are_known(self._dims) else Stack.empty(self._dtype)

    def extended(self, kept: Sequence[Tensor], x: Tensor) -> tuple[Tensor, ...]:
        if self._only_grows:
            return (append_record(kept[0], x, x),)
        return (append(kept[0], x),) if are_known(self._dims) else Stack(*kept).pushed(x)

    def state(self, kept: Sequence[Tensor], last: Tensor, iteration: Extent) -> Tensor:
        if self._only_grows:
            return narrow(last, 0, 0, item_of(Stack(last, kept[0]).record(iteration, 1)))
        if are_known(self._dims):
            return read_appended(kept[0], iteration * product(self._dims), self._dims)
        return Stack(*kept).entry(iteration, self._dims)


@while_.gradient
def _(
    cotangents: Gradients,
    results: Sequence[Tensor],
    condition: Tensor,
    carried: Sequence[Tensor],
    captured: Sequence[Tensor],
    body: Block,
) -> Any:
    """Run the loop again to stack each iteration's carried values, then pull back through them in reverse."""
    count = len(carried)
    histories = [_History(body, place) for place in range(count)]
    empty = [history.start() for history in histories]

    def by_history(state: Sequence[Tensor]) -> Iterator[tuple[_History, list[Tensor], Tensor]]:
        kept = iter(state[count:])
        return zip(histories, ([next(kept) for _ in parts] for parts in empty), state)

    def forward_step(iterations: Tensor, *state: Tensor) -> list[Tensor]:
        again, *following = replay(body, [*state[:count], *captured])
        extended = (history.extended(kept, x) for history, kept, x in by_history(state))
        return [again, iterations + 1, *following, *chain(*extended)]

    iterations, *final = loop(
        condition, [full((), 0, DType.INT64), *carried, *chain(*empty)], forward_step, effects=False
    )
    wants_carried, wants_captured = (
        _tracked_by_while(condition, carried, captured, body),
        are_tracked(captured),
    )

    def backward_step(iterations: Tensor, *totals: Tensor) -> list[Tensor]:
        iteration, split = iterations - 1, sum(wants_carried)
        inputs = [history.state(kept, last, item_of(iteration)) for history, kept, last in by_history(final)]
        found = pull_back(
            body,
            [*inputs, *captured],
            [None, *expand_by_mask(totals, wants_carried)],
            wants_carried + wants_captured,
        )
        return [iteration > 0, iteration, *found[:split], *map(add, totals[split:], found[split:])]

    totals = [or_zeros(cotangent, y) for cotangent, y in compress(zip(cotangents, results), wants_carried)]
    totals += map(zeros_like, compress(captured, wants_captured))
    gradients = expand_by_mask(
        loop(iterations > 0, [iterations, *totals], backward_step, effects=False)[1:],
        wants_carried + wants_captured,
    )
    return None, gradients[:count], gradients[count:]
