"""Branches and loops: ops whose attributes are regions. Their gradients are branches and loops too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from paddlewheel.core.autodiff import backpropagate
from paddlewheel.core.dims import UNKNOWN, differ, product, shapes_differ
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument, InvalidType, PaddleError
from paddlewheel.core.gradients import as_source
from paddlewheel.core.ir import Array, Block, TensorType, Value
from paddlewheel.core.op import primitive_of_several
from paddlewheel.core.recorder import Capture
from paddlewheel.core.replay import replay
from paddlewheel.core.tensor import Tensor, item_of
from paddlewheel.ops.creation import full, zeros_like
from paddlewheel.ops.regions import Region
from paddlewheel.ops.stacks import Stack

Runner: TypeAlias = Callable[[Sequence[Array]], list[Array]]
"""What a kernel gets in place of a region."""
Specialiser: TypeAlias = Callable[[Block, Sequence[TensorType]], Block]
Gradients: TypeAlias = Sequence[Tensor | None]


def _check_condition(condition: TensorType) -> None:
    if condition.dtype is not DType.BOOL:
        raise InvalidType(f"the condition is {condition.dtype.label}, but must be bool")
    if differ(product(condition.dims), 1):
        raise InvalidArgument(f"the condition has shape {list(condition.dims)}, but must have one element")


def _check_arguments(region: Block, operands: Sequence[Tensor]) -> None:
    for argument, x in zip(region.arguments, operands, strict=True):
        if argument.type.dtype is not x.dtype or shapes_differ(argument.shape, x.dims):
            raise InvalidArgument(f"a region takes {argument}, but got {x.dtype.label}{list(x.dims)}")


def _either(first: TensorType, second: TensorType, what: str) -> TensorType:
    """The type that covers both."""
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


def _refit_if(
    specialise: Specialiser, condition: Tensor, operands: Sequence[Tensor], *regions: Block
) -> tuple[Any, ...]:
    if (known := condition._data.constant) is not None:
        regions = (regions[0 if known.item() else 1],) * 2
    refitted = list(regions)
    for index, region in enumerate(regions):
        with suppress(PaddleError):  # sizes that a branch refuses are an error only if it is taken
            refitted[index] = specialise(region, _types(operands))
    return condition, operands, *refitted


@primitive_of_several(name="if", refit=_refit_if)
def if_(
    condition: Tensor, operands: Sequence[Tensor], then: Block, otherwise: Block
) -> tuple[TensorType, ...]:
    _check_condition(condition.tensor_type)
    _check_arguments(then, operands)
    _check_arguments(otherwise, operands)
    if len(then.results) != len(otherwise.results):
        raise InvalidArgument(f"the branches give {len(then.results)} and {len(otherwise.results)} results")
    return tuple(
        _either(a.type, b.type, "a result of both branches") for a, b in zip(then.results, otherwise.results)
    )


@if_.kernel
def _(condition: Array, operands: Sequence[Array], then: Runner, otherwise: Runner) -> list[Array]:
    return [result.copy() for result in (then if _holds(condition) else otherwise)(operands)]


def _refit_while(
    specialise: Specialiser,
    condition: Tensor,
    carried: Sequence[Tensor],
    captured: Sequence[Tensor],
    body: Block,
) -> tuple[Any, ...]:
    types = _types(carried)
    with suppress(PaddleError):
        while True:
            refitted = specialise(body, types + _types(captured))
            covering = _covering(types, _types(refitted.results[1:]))
            if covering == types:
                return condition, carried, captured, refitted
            types = covering
    return condition, carried, captured, body


def _covering(types: Sequence[TensorType], results: Sequence[TensorType]) -> list[TensorType]:
    if len(types) != len(results):
        raise InvalidArgument(f"the body takes {len(types)} loop values, but gives {len(results)}")
    return [_either(*pair, "a loop value and its successor") for pair in zip(types, results)]


@primitive_of_several(name="while", refit=_refit_while, repeats=64)
def while_(
    condition: Tensor, carried: Sequence[Tensor], captured: Sequence[Tensor], body: Block
) -> tuple[TensorType, ...]:
    """The body takes the carried and the captured values, and gives the next condition and carried values."""
    _check_condition(condition.tensor_type)
    _check_condition(body.results[0].type)
    _check_arguments(body, (*carried, *captured))
    return tuple(_covering(_types(body.arguments[: len(carried)]), _types(body.results[1:])))


@while_.kernel
def _(condition: Array, carried: Sequence[Array], captured: Sequence[Array], body: Runner) -> list[Array]:
    while _holds(condition):
        condition, *carried = body([*carried, *captured])
    return [array.copy() for array in carried]


def _outer(captures: Sequence[Capture]) -> list[Tensor]:
    return list({id(capture.outer): capture.outer for capture in captures}.values())


def branch(condition: Tensor, then: Region, otherwise: Region, effects: bool = True) -> list[Tensor]:
    """Record an `if` over two regions."""
    operands = _outer([*then.captures.values(), *otherwise.captures.values()])
    written = _outer(then.written + otherwise.written)
    if len(then.outputs) != len(otherwise.outputs):
        raise InvalidArgument(
            f"the branches give {len(then.outputs)} and {len(otherwise.outputs)} results", "if"
        )
    results = if_(
        condition, operands, *(region.close(operands, written, effects) for region in (then, otherwise))
    )
    count = len(then.outputs)
    for region in (then, otherwise):
        region.deliver(written, results[count:])
    return list(results[:count])


def loop(
    condition: Tensor, carried: Sequence[Tensor], body: Callable[..., Sequence[Tensor]], effects: bool = True
) -> list[Tensor]:
    """Record a `while`. `body(*carried)` gives the next condition and carried values.

    Where it changes a size, it is called again with that size unknown.
    """
    types = _covering(_types(carried), _types(carried))
    while True:
        region = Region(body, types)
        covering = _covering(types, _types(region.outputs[1:]))
        if covering == types:
            break
        types = covering
    written = _outer(region.written)
    captured = _outer([capture for capture in region.captures.values() if not capture.is_written])
    results = while_(
        condition, [*carried, *written], captured, region.close(written + captured, written, effects)
    )
    region.deliver(written, results[len(carried) :])
    return list(results[: len(carried)])


def _pull_back(
    region: Block, inputs: Sequence[Tensor], seeds: Gradients, wanted: Sequence[bool]
) -> list[Tensor]:
    """Run the region again, and differentiate that."""
    sources = [as_source(x) if is_wanted else x for x, is_wanted in zip(inputs, wanted)]
    seeded = [(y, seed) for y, seed in zip(replay(region, sources), seeds) if seed is not None]
    sources = [x for x, is_wanted in zip(sources, wanted) if is_wanted]
    found = backpropagate([y for y, _ in seeded], [seed for _, seed in seeded], sources, create_graph=True)
    return [zeros_like(x) if gradient is None else gradient for gradient, x in zip(found, sources)]


def _spread(values: Sequence[Tensor], wanted: Sequence[bool]) -> list[Tensor | None]:
    remaining = iter(values)
    return [next(remaining) if is_wanted else None for is_wanted in wanted]


@if_.gradient
def _(
    seeds: Gradients, results: object, condition: Tensor, operands: Sequence[Tensor], *regions: Block
) -> Any:
    wanted = [x._tracked for x in operands]
    then, otherwise = (Region(partial(_pull_back, region, operands, seeds, wanted)) for region in regions)
    return None, _spread(branch(condition, then, otherwise, effects=False), wanted)


@while_.gradient
def _(
    seeds: Gradients,
    results: Sequence[Tensor],
    condition: Tensor,
    carried: Sequence[Tensor],
    captured: Sequence[Tensor],
    body: Block,
) -> Any:
    """Run the loop again to stack the carried values of each turn, then take the turns back in reverse."""
    count = len(carried)

    def stacked(flat: Sequence[Tensor]) -> list[Stack]:
        return list(map(Stack, flat[::2], flat[1::2]))

    def remember(turns: Tensor, *state: Tensor) -> list[Tensor]:
        again, *following = replay(body, [*state[:count], *captured])
        stacks = (stack.pushed(x) for stack, x in zip(stacked(state[count:]), state))
        return [again, turns + 1, *following, *(part for stack in stacks for part in stack)]

    empty = [part for x in carried for part in Stack.empty(x.dtype)]
    turns, *state = loop(condition, [full((), 0, DType.INT64), *carried, *empty], remember, effects=False)
    stacks = stacked(state[count:])
    flows = [x.dtype.is_inexact for x in carried]
    collects = [x._tracked for x in captured]

    def take_back(turns: Tensor, *totals: Tensor) -> list[Tensor]:
        turn, split = turns - 1, sum(flows)
        inputs = [stack.entry(item_of(turn), value.shape) for stack, value in zip(stacks, body.arguments)]
        found = _pull_back(body, [*inputs, *captured], [None, *_spread(totals, flows)], flows + collects)
        return [
            turn > 0,
            turn,
            *found[:split],
            *(total + part for total, part in zip(totals[split:], found[split:])),
        ]

    totals = [
        zeros_like(y) if seed is None else seed for seed, y, flowing in zip(seeds, results, flows) if flowing
    ]
    totals += [zeros_like(x) for x in captured if x._tracked]
    gradients = _spread(loop(turns > 0, [turns, *totals], take_back, effects=False)[1:], flows + collects)
    return None, gradients[:count], gradients[count:]
