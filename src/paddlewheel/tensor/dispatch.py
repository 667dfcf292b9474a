"""The ways to define an op, and dispatch, which decides whether a call is run or recorded."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

from paddlewheel.ir.dtypes import default_float
from paddlewheel.ir.graph import SEQUENCES, TensorType, freeze
from paddlewheel.ir.op import OPS, Op
from paddlewheel.ir.schema import ParameterKind, Schema
from paddlewheel.support import probes
from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.support.probes import Event
from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.annotations import infer_schema
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, current_device
from paddlewheel.tensor.tensor import Tensor

P = ParamSpec("P")
R = TypeVar("R")
EagerPlan: TypeAlias = Callable[[list[Tensor]], Any]
"""Runs one op, with fixed attributes, on operands of fixed types."""
EagerPlanner: TypeAlias = Callable[[Op[..., Any], tuple[Any, ...]], EagerPlan]

MAX_EAGER_PLANS = 4096
"""Over all ops. Each plan takes some tens of kilobytes."""

_plans_by_age: deque[tuple[DispatchedOp[..., Any], tuple[Any, ...]]] = deque()
_planner: EagerPlanner | None = None
_TENSOR, _TENSORS = ParameterKind.TENSOR, ParameterKind.TENSORS  # Python 3.11 is slow to find enum members


def register_eager_planner(planner: EagerPlanner) -> None:
    """Extension point: what builds the plan for a new call. The runtime does, since that takes a compiler."""
    global _planner
    _planner = planner


class DispatchedOp(Op[P, R]):
    """An op that tensors can be given to."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.plans: dict[tuple[Any, ...], EagerPlan] = {}
        """The plan cache of eager mode, by `_cache_key`."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return dispatch(self, self.schema.bind(args, kwargs) if kwargs else args)

    @cached_property
    def schema(self) -> Schema:
        return infer_schema(self.definition, self.internal)


def primitive(**traits: Any) -> Callable[[Callable[P, TensorType]], Op[P, Tensor]]:
    """Define an op by its type rule; a kernel and a gradient follow it."""
    return lambda rule: DispatchedOp(traits.pop("name", rule.__name__), rule, type_rule=rule, **traits)


def primitive_of_several(**traits: Any) -> Callable[[Callable[P, Any]], Op[P, tuple[Tensor, ...]]]:
    """As `primitive`, for a type rule that gives a tuple of types."""
    return primitive(**traits)  # type: ignore[return-value]


def composite(**traits: Any) -> Callable[[Callable[P, R]], Op[P, R]]:
    """Define an op as a function of other ops. Its type and its gradient follow from them."""
    return lambda body: DispatchedOp(traits.pop("name", body.__name__), body, decomposition=body, **traits)


def dispatch(op: DispatchedOp[..., Any], args: tuple[Any, ...]) -> Any:
    """Append the op to the program being recorded, or run it now."""
    try:
        if context.recorder is not None:
            return context.recorder.call(op, args)
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, op.name, dispatch, op, args)
        tensors: list[Tensor] = []
        key = _cache_key(args, tensors, context.grad_enabled)
        if context.autocast is not None:
            key = context.autocast, key
        try:
            plan = op.plans.get(key)
        except TypeError as error:  # an attribute cannot be hashed
            check_operands(op, args)
            reason = f"an argument is of a type that the op does not take ({error})"
            raise InvalidType(reason, op.name) from None
        if plan is None:
            # Lifted numbers are on the CPU, and would take an op that has no other operand there.
            may_lift = bool(tensors) or current_device() == CPU
            if may_lift and op.lift and (lifted := op.lift(*op.schema.bind(args, {}))) is not None:
                return dispatch(op, lifted)
            plan = _add_plan(op, key, args)
        return plan(tensors)
    except Exception as error:
        shorten_traceback(error)
        raise


def _add_plan(op: DispatchedOp[..., Any], key: tuple[Any, ...], args: tuple[Any, ...]) -> EagerPlan:
    if _planner is None:
        raise PreconditionNotMet("the runtime is not installed: import paddle first", op.name)
    plan = op.plans[key] = _planner(op, args)
    _plans_by_age.append((op, key))
    if len(_plans_by_age) > MAX_EAGER_PLANS:
        owner, oldest = _plans_by_age.popleft()
        owner.plans.pop(oldest, None)
    return plan


def clear_eager_plans() -> None:
    """For when something changes that plans assume and their keys leave out."""
    for op in OPS.values():
        if isinstance(op, DispatchedOp):
            op.plans.clear()


def check_operands(op: Op[..., Any], args: Sequence[Any]) -> None:
    """Refuse anything but tensors where the schema has an operand."""
    for parameter, arg in zip(op.schema.parameters, args):
        if parameter.kind is _TENSOR:
            is_valid = isinstance(arg, Tensor)
        elif parameter.kind is _TENSORS:
            is_valid = isinstance(arg, tuple) and all(isinstance(item, Tensor) for item in arg)
        else:
            continue
        if not is_valid and not (arg is None and parameter.is_optional):
            needed = parameter.kind.value + " | None" * parameter.is_optional
            raise InvalidType(f"`{parameter.name}` must be a {needed}, but got {type(arg).__name__}", op.name)


def _cache_key(args: Sequence[Any], tensors: list[Tensor], grad_enabled: bool) -> tuple[Any, ...]:
    """All that an eager call's plan depends on. Collects the operands in `tensors` on the way."""
    key: list[Any] = [default_float()]
    for arg in args:
        if isinstance(arg, Tensor):
            if arg._view is not None:
                arg._view.refresh(arg)
            data = arg._data
            key += type(data), data.dtype, data.shape, grad_enabled and arg._tracked, arg.persistable
            tensors.append(arg)
        elif arg is None or type(arg) is int or type(arg) is str:
            key.append(arg)
        elif isinstance(arg, SEQUENCES):
            key.append(_cache_key(arg, tensors, grad_enabled))
        else:
            key.append(freeze(arg))
    return tuple(key)
