"""The ways to define an op, and dispatch, which decides whether a call is run or recorded."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeAlias, TypeVar

from paddlewheel.ir.dims import Dim
from paddlewheel.ir.dtypes import DType, default_float
from paddlewheel.ir.graph import SEQUENCES, TensorType, find, freeze
from paddlewheel.ir.op import Op
from paddlewheel.ir.schema import ParameterKind, Schema
from paddlewheel.support import probes
from paddlewheel.support.caching import RecentlyUsed, cached_property
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.support.probes import Event
from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.annotations import infer_schema
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU, current_device
from paddlewheel.tensor.tensor import Tensor, is_symbolic

P = ParamSpec("P")
R = TypeVar("R")
EagerPlan: TypeAlias = Callable[[list[Tensor]], Any]
"""Runs one op on operands of fixed types and strides, with fixed attributes."""


class EagerPlans(Protocol):
    """The plans for the calls of an op that differ only in their signatures: sizes and strides.

    A signature has `(shape, strides)` for each operand, then `(position, value)` for each size attribute.
    """

    def get(self, signature: tuple[Any, ...], /) -> EagerPlan | None: ...

    def find(self, signature: tuple[Any, ...], args: tuple[Any, ...], /) -> EagerPlan:
        """The plan for a call that `get` does not know."""


MAX_EAGER_KEYS = 2048
"""Over all ops. The plans of a key take some tens of kilobytes."""

_plans = RecentlyUsed(MAX_EAGER_KEYS)
_planner: Callable[[Op[..., Any]], EagerPlans] | None = None
_TENSOR, _TENSORS = ParameterKind.TENSOR, ParameterKind.TENSORS  # Python 3.11 is slow to find enum members
_OWN_KEYS = frozenset({type(None), str, DType})
_PLAIN = _OWN_KEYS | {int, bool, float, tuple}  # a failing `isinstance` is slow


def register_eager_planner(planner: Callable[[Op[..., Any]], EagerPlans]) -> None:
    """Extension point: what plans an op's eager calls. The runtime does, since that takes a compiler."""
    global _planner
    _planner = planner


def dispatch(op: DispatchedOp[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Append the op to the program being recorded, or run it now."""
    try:
        if kwargs:
            args = op.schema.bind(args, kwargs)
        if (recorder := context.recorder) is not None:
            return recorder.call(op, args)
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, op.name, dispatch, op, *args)
        key: list[Any] = [op, default_float(), context.autocast]
        tensors: list[Tensor] = []
        entries: list[Any] = []
        try:
            _describe(args, op.size_positions, key, tensors, entries)
            plans = _plans.get(frozen_key := tuple(key))
        except (TypeError, AttributeError) as error:
            raise _refusal(op, args, error) from None
        if plans is None and (plans := _plans.recall(frozen_key)) is None:
            # Lifted numbers are on the CPU, and would take an op that has no other operand there.
            may_lift = bool(tensors) or current_device() == CPU
            if may_lift and op.lift and (lifted := op.lift(*op.schema.bind(args, {}))) is not None:
                return dispatch(op, *lifted)
            if _planner is None:
                raise PreconditionNotMet("the runtime is not installed: import paddle first", op.name)
            plans = _plans.add(frozen_key, _planner(op))
        signature = tuple(entries)
        return (plans.get(signature) or plans.find(signature, args))(tensors)
    except Exception as error:
        shorten_traceback(error)
        raise


class DispatchedOp(Op[P, R]):
    """An op that tensors can be given to."""

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

    else:
        __call__ = dispatch

    @cached_property
    def schema(self) -> Schema:
        return infer_schema(self.definition, self.internal)

    @cached_property
    def size_positions(self) -> frozenset[int]:
        """The parameters whose integers are run-time values, so that a new one needs no new plan."""
        kinds = ParameterKind.EXTENT, ParameterKind.DIMS, ParameterKind.SCALAR
        return frozenset(index for index, each in enumerate(self.schema.parameters) if each.kind in kinds)


def primitive(**traits: Any) -> Callable[[Callable[P, TensorType]], Op[P, Tensor]]:
    """Define an op by its type rule; a kernel and a gradient follow it."""
    return lambda rule: DispatchedOp(traits.pop("name", rule.__name__), rule, type_rule=rule, **traits)


def primitive_of_several(**traits: Any) -> Callable[[Callable[P, Any]], Op[P, tuple[Tensor, ...]]]:
    """As `primitive`, for a type rule that gives a tuple of types."""
    return primitive(**traits)  # type: ignore[return-value]


def composite(**traits: Any) -> Callable[[Callable[P, R]], Op[P, R]]:
    """Define an op as a function of other ops. Its type and its gradient follow from them."""
    return lambda body: DispatchedOp(traits.pop("name", body.__name__), body, decomposition=body, **traits)


def _describe(
    args: Sequence[Any],
    size_positions: Container[int],
    key: list[Any],
    tensors: list[Tensor],
    entries: list[Any],
) -> None:
    """Add the operands to `tensors`, their sizes to the signature's `entries`, and all else to `key`."""
    sizes: tuple[Any, ...] = ()
    position = -1
    for arg in args:
        position += 1
        kind = type(arg)
        if kind is Tensor or (kind not in _PLAIN and isinstance(arg, Tensor)):
            if arg._view is not None:
                arg._view.refresh(arg)
            data = arg._data
            shape = data.shape
            # A parameter's sizes select kernels, and never vary.
            is_tracked = arg._tracked and context.grad_enabled
            key += type(data), data.dtype, is_tracked, shape if arg.persistable else len(shape)
            entries.append((shape, data.strides))
            tensors.append(arg)
        elif kind in _OWN_KEYS:
            key.append(arg)
        elif kind is int or (kind is tuple and _are_ints(arg)):
            if position in size_positions:
                sizes += ((position, arg),)
                key += Dim, len(arg) if kind is tuple else None
            else:
                key.append(arg)
        elif kind is bool or (kind is float and arg and arg == arg):  # what `==` tells apart
            key += kind, arg
        elif isinstance(arg, SEQUENCES):
            key += list, len(arg)
            _describe(arg, (), key, tensors, entries)
        else:
            key.append(freeze(arg))
    if sizes:
        entries += sizes


def _are_ints(items: tuple[Any, ...]) -> bool:
    for item in items:  # noqa: SIM110 (a generator takes three times as long)
        if type(item) is not int:
            return False
    return True


def _refusal(op: Op[..., Any], args: tuple[Any, ...], error: Exception) -> Exception:
    """Why a call cannot be described: a tensor has no strides, or an attribute cannot be hashed."""
    if any(map(is_symbolic, find(Tensor, args))):
        return PreconditionNotMet("got a static value, which has no data, in eager mode", op.name)
    check_operands(op, args)
    return InvalidType(f"an argument is of a type that the op does not take ({error})", op.name)


def clear_eager_plans() -> None:
    """For when something changes that plans assume and their keys leave out."""
    _plans.clear()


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
