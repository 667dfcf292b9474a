"""The definition of an op: its schema, its rules and its traits. `tensor/dispatch.py` makes it callable."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from paddlewheel.ir.layout import Layout
from paddlewheel.ir.schema import Schema

P = ParamSpec("P")
R = TypeVar("R")
Rule = TypeVar("Rule", bound=Callable[..., Any])

OPS: dict[str, Op[..., Any]] = {}
"""The ops that have been defined so far, by name. `ops.table.table()` loads them all."""


class Effect(enum.IntFlag):
    """What an operation does besides computing its results. Passes keep such operations, in order."""

    NONE = 0
    RANDOM = 1
    STATE = 2
    PRINT = 4


@dataclass(eq=False, repr=False)
class Op(ABC, Generic[P, R]):
    """An entry of the op table. Passes and back ends ask for its traits, and so need no lists of names.

    Arguments that are tensors, or lists of them, are operands; the others are attributes.
    """

    name: str
    definition: Callable[..., Any]
    """The function whose signature the op has."""
    internal: bool = False
    """The engine's own op, which Paddle lacks. It is not in `_C_ops`, and no file holds it."""
    type_rule: Callable[..., Any] | None = None
    """Validates the arguments and gives the TensorType of the result, or a tuple of them."""
    decomposition: Callable[..., Any] | None = None
    """The op as a function of other ops. A primitive has none."""
    array_kernel: Callable[..., Any] | None = None
    """The op on NumPy arrays. Unless the op is a view, its results never share memory with its operands."""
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
    """`(layout, *attributes)` to the result's layout over the same memory; None if that takes a copy."""
    scatter: Callable[..., Any] | None = None
    """For a view, `(base, changed view, *attributes)` to the changed base. Writes to views use it."""
    scalar_form: Callable[..., Any] | None = None
    """An elementwise op for a back end's kernel builder: `(builder, *elements)` to an element."""
    reduces_with: Op[..., Any] | None = None
    """For a reduction `(x, axes)`, the elementwise op that combines two elements."""
    specialize_regions: Callable[..., tuple[Any, ...]] | None = None
    """`(specialize, *args)` to the arguments, with each region rebuilt for the operands' present types."""
    cost: Callable[..., int] | None = None
    """Work in elementwise steps, where that is not the size of the largest tensor."""
    calls: int = 1
    """How many plain NumPy calls take as long as the array kernel does on a few elements."""
    repeats: int = 1
    """A guess at how often the op runs its regions, for the same estimate."""
    lift: Callable[..., tuple[Any, ...] | None] | None = None
    """`(*args)` to the same with numbers as 0-D tensors, or None. One plan then serves all their values."""

    def __post_init__(self) -> None:
        assert self.name not in OPS, f"two ops are named {self.name}"
        OPS[self.name] = self

    def __repr__(self) -> str:
        return self.name

    @abstractmethod
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run the op, or record it."""

    @property
    @abstractmethod
    def schema(self) -> Schema: ...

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
