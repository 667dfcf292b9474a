"""The op record, the ways to define one, and dispatch: the only code that asks which mode is on."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, ParamSpec, TypeAlias, TypeVar

from paddlewheel.core.caching import cached_property
from paddlewheel.core.context import context
from paddlewheel.core.devices import CPU, current_device
from paddlewheel.core.dtypes import default_float
from paddlewheel.core.errors import InvalidType
from paddlewheel.core.ir import Effect, TensorType, freeze
from paddlewheel.core.layout import Layout
from paddlewheel.core.tensor import OPS, Tensor

P = ParamSpec("P")
R = TypeVar("R")
Rule = TypeVar("Rule", bound=Callable[..., Any])
EagerCall: TypeAlias = Callable[[list[Tensor]], Any]

MOST_SIGNATURES = 4096
"""How many eager calls keep their plans, over all ops. Each plan takes some tens of kilobytes."""

_signatures: deque[tuple[Op[..., Any], tuple[Any, ...]]] = deque()


@dataclass(eq=False, repr=False)
class Op(Generic[P, R]):
    """An entry of the op table. Calling it dispatches.

    Arguments that are tensors, or lists of them, are operands; the others are attributes.
    """

    name: str
    definition: Callable[..., Any]
    """The function whose signature the op has."""
    type_rule: Callable[..., Any] | None = None
    """Validates the arguments and gives the TensorType of the result, or a tuple of them."""
    decomposition: Callable[..., Any] | None = None
    """The op as a function of other ops. A primitive has none."""
    array_kernel: Callable[..., Any] | None = None
    """The op on arrays. Unless the op is a view, its results never share memory with its operands."""
    gradient_rule: Callable[..., Any] | None = None
    """`(gradient, result, *args)` to the gradients of the leading arguments, in ops."""
    promote: Callable[..., tuple[Any, ...]] | None = None
    """Brings the operands to the dtypes that the rules expect."""
    effects: Effect = Effect.NONE
    widens: bool = False
    """float16 and other narrow operands are computed in float32, and the results rounded once."""
    inline: bool = False
    """A program records the ops inside it. It exists so that eager mode runs them as one, fused."""
    aliases: bool = False
    """Users get a view: the result shares storage with the first operand."""
    restride: Callable[..., Layout | None] | None = None
    """`(layout, *attributes)` to the result's layout over the same memory, if there is one."""
    scatter: Callable[..., Tensor] | None = None
    """`(base, changed view, *attributes)` to the changed base."""
    scalar_form: Callable[..., Any] | None = None
    """An elementwise op for a back end's kernel builder: `(builder, *elements)` to an element."""
    reduces_with: Op[..., Any] | None = None
    """For a reduction `(x, axes)`, the elementwise op that combines two elements."""
    refit: Callable[..., tuple[Any, ...]] | None = None
    """`(specialise, *args)` to the arguments with their regions specialised to the operands' types."""
    cost: Callable[..., int] | None = None
    """Work in elementwise steps, where that is not the size of the largest tensor."""
    repeats: int = 1
    """A guess at how often the op runs its regions, for the same estimate."""
    lift: Callable[..., tuple[Any, ...] | None] | None = None
    """`(*args)` to the same with numbers as 0-D tensors, or None. That spares a trace per value."""
    calls: dict[tuple[Any, ...], EagerCall] = field(default_factory=dict)

    specialise: ClassVar[Callable[[Op[..., Any], tuple[Any, ...]], EagerCall]]
    """Builds the eager call for one signature. The compiler provides it."""

    def __post_init__(self) -> None:
        assert self.name not in OPS, f"two ops are named {self.name}"
        OPS[self.name] = self

    def __repr__(self) -> str:
        return self.name

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return dispatch(self, self.bind(args, kwargs) if kwargs else args)

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.definition)

    @cached_property
    def _annotations(self) -> list[tuple[str, str]]:
        return [(name, str(parameter.annotation)) for name, parameter in self.signature.parameters.items()]

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """All arguments by position, with defaults filled in."""
        if not kwargs and len(args) == len(self._annotations):
            return tuple(args)
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.args

    def check_operands(self, args: Sequence[Any]) -> None:
        """Hold the arguments to the annotations that promise a tensor."""
        for (name, annotation), arg in zip(self._annotations, args):
            if annotation == "Sequence[Tensor]":
                valid = isinstance(arg, tuple) and all(isinstance(item, Tensor) for item in arg)
            elif annotation in ("Tensor", "Tensor | None"):
                valid = isinstance(arg, Tensor) or (arg is None and annotation != "Tensor")
            else:
                continue
            if not valid:
                raise InvalidType(f"`{name}` must be a {annotation}, but got {type(arg).__name__}", self.name)

    def kernel(self, function: Rule) -> Rule:
        """Decorator that sets the array kernel."""
        self.array_kernel = function
        return function

    def gradient(self, rule: Rule) -> Rule:
        """Decorator that sets the gradient rule.

        The rule may compute every gradient: those that nobody needs are removed before they run. They are
        also summed over broadcast axes and cast to the operand's dtype. If the op has several results, the
        rule gets them and their gradients as tuples, with None for a gradient that is zero.
        """
        self.gradient_rule = rule
        return rule

    def lifting(self, rule: Rule) -> Rule:
        """Decorator that sets `lift`, for an op with a number that may well change at every call."""
        self.lift = rule
        return rule

    def typed(self, rule: Rule) -> Rule:
        """Decorator for a composite that cannot be decomposed until all sizes are known: its type rule."""
        self.type_rule = rule
        return rule


def primitive(**traits: Any) -> Callable[[Callable[P, TensorType]], Op[P, Tensor]]:
    """Define an op by its type rule; a kernel and a gradient follow it."""
    return lambda rule: Op(traits.pop("name", rule.__name__), rule, type_rule=rule, **traits)


def primitive_of_several(**traits: Any) -> Callable[[Callable[P, Any]], Op[P, tuple[Tensor, ...]]]:
    """As `primitive`, for a type rule that gives a tuple of types."""
    return primitive(**traits)  # type: ignore[return-value]


def composite(**traits: Any) -> Callable[[Callable[P, R]], Op[P, R]]:
    """Define an op as a function of other ops. Its type and its gradient follow from them."""
    return lambda body: Op(traits.pop("name", body.__name__), body, decomposition=body, **traits)


def dispatch(op: Op[..., Any], args: tuple[Any, ...]) -> Any:
    """Append the op to the program being recorded, or run it now."""
    if context.recorder is not None:
        return context.recorder.call(op, args)
    tensors: list[Tensor] = []
    key = _describe(args, tensors, context.grad_enabled)
    if context.autocast is not None:
        key = context.autocast, key
    try:
        call = op.calls[key]
    except KeyError:
        call = None
    except TypeError as error:
        op.check_operands(args)
        raise InvalidType(f"an argument is of a type that the op does not take ({error})", op.name) from None
    if call is None:
        # Lifted numbers are on the CPU, and would take an op that has no other operand there.
        may_lift = bool(tensors) or current_device() == CPU
        if op.lift is not None and may_lift and (lifted := op.lift(*op.bind(args, {}))) is not None:
            return dispatch(op, lifted)
        call = op.calls[key] = Op.specialise(op, args)
        _signatures.append((op, key))
        if len(_signatures) > MOST_SIGNATURES:
            owner, oldest = _signatures.popleft()
            owner.calls.pop(oldest, None)
    return call(tensors)


def _describe(args: Sequence[Any], tensors: list[Tensor], grad_enabled: bool) -> tuple[Any, ...]:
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
        elif isinstance(arg, (list, tuple)):
            key.append(_describe(arg, tensors, grad_enabled))
        else:
            key.append(freeze(arg))
    return tuple(key)
