"""Branches and loops over pytrees, for `static.nn`: run now in eager mode, or else recorded as regions."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from paddlewheel.capture.classify import is_same
from paddlewheel.capture.structure import (
    TensorList,
    describe,
    tree_leaves,
    tree_map,
    tree_zip,
    unflatten_node,
)
from paddlewheel.capture.tracer import without_side_effects, write_protect
from paddlewheel.ir.dims import differ, product
from paddlewheel.ir.dtypes import DType, Kind, Number, dtype_of_number, from_numpy, promote, promote_weakly
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.control.control_flow import branch, loop
from paddlewheel.ops.control.regions import Region
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

_SCALAR = Number | np.number | np.bool_


def as_condition(value: object, caller: str) -> Tensor:
    """The truth of a number or of a tensor's one element, as a 0-D bool tensor."""
    if isinstance(value, _SCALAR):
        return full((), bool(value), DType.BOOL)
    if not isinstance(value, Tensor):
        raise InvalidType(f"the condition must be a Tensor, but got {type(value).__name__}", caller)
    if differ(product(value.dims), 1):
        raise InvalidArgument(
            f"the condition has shape {list(value.dims)}, but must have one element", caller
        )
    truth = value if value.dtype is DType.BOOL else value != 0
    return reshape_to(truth, ()) if truth.ndim else truth


def tree_cond(
    condition: Tensor,
    then: Callable[[], Any],
    otherwise: Callable[[], Any],
    caller: str,
    names: Sequence[str] = (),
) -> Any:
    """`then() if condition else otherwise()`. When it is recorded, the tensors of the result are copies.

    `names` are what error messages call the parts of the result.
    """
    if context.recorder is None:
        return (then if condition else otherwise)()
    results: list[Any] = []

    def record(function: Callable[[], Any]) -> Region:
        call = _as_region_body(context.callee(function), function)

        def run() -> list[Tensor]:
            results.append(call())
            return []  # which parts are outputs is known only once both branches have run

        return Region(run)

    regions = record(then), record(otherwise)
    outputs, are_aliased = [], []
    for path, first, second in tree_zip(results[0], results[1], "the branches", caller, names):
        outputs.append(varies := not is_same(first, second) or isinstance(first, Tensor))
        if varies:
            dtype, rank = common_type(first, second, f"{path} of the branches", caller)
            if isinstance(first, Tensor) and isinstance(second, Tensor) and first.dtype is not second.dtype:
                warnings.warn(
                    f"{caller}: {path} is {first.dtype.label} in one branch and {second.dtype.label} in "
                    f"the other, so both are promoted to {dtype.label}",
                    stacklevel=3,
                )
            are_aliased.append(False)
            for region, leaf in zip(regions, (first, second)):
                with region.active():
                    region.outputs.append(region.symbolic(_as_tensor(leaf, dtype, rank)))
                    are_aliased[-1] |= write_protect(leaf)
    chosen = branch(condition, *regions)
    for result in compress(chosen, are_aliased):
        write_protect(result)
    tensors, is_output = iter(chosen), iter(outputs)
    return tree_map(lambda leaf: next(tensors) if next(is_output) else leaf, results[0])


def tree_while_loop(
    test: Callable[..., Any], body: Callable[..., Any], state: Sequence[Any], caller: str
) -> Any:
    """`while test(*state): state = body(*state)`. Each iteration gets its own copies of the tensors."""
    kind, count = type(state), len(state)

    def run_body(current: Sequence[Any]) -> Any:
        given = context.callee(body)(*current)
        values = list(given) if isinstance(given, list | tuple) and type(given) is not TensorList else [given]
        if len(values) != count:
            raise InvalidArgument(f"the body takes {count} loop values, but returns {len(values)}", caller)
        return unflatten_node(kind, values)

    def run_test(current: Sequence[Any]) -> Tensor:
        return as_condition(context.callee(test)(*current), caller)

    state = _copied(state)
    if context.recorder is None:
        while run_test(state):
            state = _copied(run_body(state))
        return state
    state = tree_map(lambda x: _as_tensor(x, _dtype_of(x), 0) if isinstance(x, _SCALAR) else x, state)

    def state_with(tensors: Sequence[Tensor]) -> Any:
        remaining = iter(tensors)
        return tree_map(lambda leaf: next(remaining) if isinstance(leaf, Tensor) else leaf, state)

    def iteration(*tensors: Tensor) -> list[Tensor]:
        pairs = tree_zip(
            state, run_body(state_with(tensors)), "the loop values and the body's results", caller
        )
        next_carry = [
            _next_carry(before, after, path, caller)
            for path, before, after in pairs
            if isinstance(before, Tensor) or not is_same(before, after)
        ]
        return [run_test(state_with(next_carry)), *next_carry]

    condition = run_test(state)
    carried = [leaf for leaf in tree_leaves(state) if isinstance(leaf, Tensor)]
    return state_with(loop(condition, carried, _as_region_body(iteration, test, body)))


def _as_region_body(function: Callable[..., Any], *user_functions: Callable[..., Any]) -> Callable[..., Any]:
    """`function` with side effects forbidden, and in the present grad mode: a region turns gradients on."""
    grad_enabled = context.grad_enabled

    def call(*tensors: Tensor) -> Any:
        with context.using(grad_enabled=grad_enabled), without_side_effects(user_functions):
            return function(*tensors)

    return call


def _next_carry(before: Any, after: Any, path: str, caller: str) -> Tensor:
    """What the body returned for one carried tensor, in that tensor's dtype and rank."""
    subject = f"{path} of the body and its loop value"
    dtype, rank = common_type(before, after, subject, caller)
    if dtype is not before.dtype and not isinstance(after, Tensor):
        raise InvalidType(
            f"{subject} must have one dtype, but got {before.dtype.label} and {after!r}", caller
        )
    return assign(_as_tensor(after, before.dtype, rank))


def common_type(first: Any, second: Any, subject: str, caller: str) -> tuple[DType, int]:
    """The dtype and rank of a tensor that can stand for either. A number fits any rank."""
    got = f"but got {describe(first)} and {describe(second)}"
    if not isinstance(first, Tensor | _SCALAR) or not isinstance(second, Tensor | _SCALAR):
        raise InvalidArgument(f"{subject} must be tensors, numbers or the same object, {got}", caller)
    if not isinstance(first, Tensor):
        first, second = second, first
    if not isinstance(first, Tensor):
        return promote(_dtype_of(first), _dtype_of(second)), 0
    if not isinstance(second, Tensor):
        return promote_weakly(first.dtype, _dtype_of(second)), first.ndim
    if first.ndim != second.ndim:
        raise InvalidArgument(f"{subject} must have one rank, {got}", caller)
    mixes_precisions = context.autocast is not None and first.dtype.kind is second.dtype.kind is Kind.FLOAT
    if first.dtype is not second.dtype and not mixes_precisions:
        raise InvalidType(f"{subject} must have one dtype, {got}", caller)
    return promote(first.dtype, second.dtype), first.ndim


def _dtype_of(number: Any) -> DType:
    return from_numpy(number.dtype) if isinstance(number, np.generic) else dtype_of_number(number)


def _as_tensor(leaf: Any, dtype: DType, rank: int) -> Tensor:
    return as_type(leaf, dtype) if isinstance(leaf, Tensor) else full((1,) * rank, leaf, dtype)


def _copied(value: Any) -> Any:
    return tree_map(lambda leaf: assign(leaf) if isinstance(leaf, Tensor) else leaf, value)
