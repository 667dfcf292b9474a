"""The IR: immutable operations over single-assignment values, in closed blocks."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paddlewheel.ir.dims import Dim, Dims
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ir.op import Effect, Op
from paddlewheel.ir.symbolic import SymArray, Symbolic, example, expression_of
from paddlewheel.support.caching import cached_property

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
SEQUENCES = tuple, list  # `tuple | list` would be built anew at each test
_NUMBERS = float, complex, bool, np.generic


class TensorType(NamedTuple):
    """A shape, whose sizes may be unknown, and a dtype. Strides are no part of a type."""

    dims: Dims
    dtype: DType

    @classmethod
    def of(cls, array: Array) -> TensorType:
        return cls(array.shape, from_numpy(array.dtype))


class Value:
    """The result of an operation or the argument of a block.

    `shape` and `dtype` are spelled as on an array, so that a tensor can hold either.
    """

    __slots__ = ("constant", "dtype", "shape", "type")

    def __init__(self, type: TensorType) -> None:
        self.constant: Array | None = None
        """The elements, if they are known while recording."""
        self.retype(type)

    def retype(self, type: TensorType) -> None:
        self.type = type
        self.shape: Any = type.dims
        self.dtype = type.dtype.numpy

    def __repr__(self) -> str:
        return f"Value({list(self.shape)}, {self.type.dtype.label})"


_OWN_KEYS = frozenset({int, str, Value})
_are_values = frozenset({Value}).issuperset


class Literal:
    """An array as an attribute: read-only, and compared by content. It may be a `SymArray`."""

    def __init__(self, array: Array) -> None:
        self.array = array
        if not isinstance(array, SymArray):
            self.array = array.view()
            self.array.flags.writeable = False

    def __hash__(self) -> int:
        if isinstance(self.array, SymArray):
            return hash(self.array.expression)
        return hash((self.array.dtype, self.array.shape, self.array.flat[:8].tobytes()))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Literal):
            return False
        first, second = self.array, other.array
        if isinstance(first, SymArray) or isinstance(second, SymArray):
            return expression_of(first) is expression_of(second)
        return TensorType.of(first) == TensorType.of(second) and first.tobytes() == second.tobytes()

    def __repr__(self) -> str:
        array = example(self.array)
        return str(array.tolist()) if array.size <= 8 else "[...]"


@dataclass(eq=False, repr=False)
class Operation:
    """One call of an op; never changed. `args` are its arguments, with a Value in place of each tensor."""

    op: Op[..., Any]
    args: tuple[Any, ...]
    results: tuple[Value, ...]
    effects: Effect = Effect.NONE
    trains: bool = False
    """Part of a backward pass or an optimizer step, and so left out of a clone for testing."""
    origin: str = ""
    """The op that the user called, which errors name however far it has been lowered."""
    operands: tuple[Value, ...] = field(init=False)
    unknowns: tuple[Dim, ...] = field(init=False)
    """The sizes and items that the attributes read at run time."""
    uses: tuple[Value, ...] = field(init=False)
    """Every value that must exist before this operation runs."""
    regions: tuple[Block, ...] = field(init=False)

    def __post_init__(self) -> None:
        parts = find((Value, Dim, Block), self.args)
        self.operands = self.uses = tuple(parts)
        self.unknowns = self.regions = ()
        if not _are_values(map(type, parts)):
            self.operands, self.regions = tuple(find(Value, parts)), tuple(find(Block, parts))
            self.unknowns = tuple(leaf for dim in find(Dim, parts) for leaf in dim.leaves())
            self.uses = self.operands + tuple(leaf.operands[0] for leaf in self.unknowns)

    def with_regions(self, rewrite: Callable[[Block], Block]) -> Operation:
        return replace(self, args=substitute(Block, rewrite, self.args)) if self.regions else self

    def reading(self, renamed: Mapping[Value, Value]) -> Operation:
        """The same operation, with each value that it uses replaced as `renamed` says."""
        if renamed.keys().isdisjoint(self.uses):
            return self

        def rename_leaf(leaf: Dim) -> Dim:
            value, index = leaf.operands
            return Dim(leaf.function, (renamed.get(value, value), index))

        args = substitute(Value, lambda value: renamed.get(value, value), self.args)
        if self.unknowns:
            args = substitute(Dim, lambda dim: dim.evaluate(rename_leaf), args)
        return Operation(self.op, args, self.results, self.effects, self.trains, self.origin)


@dataclass(frozen=True, eq=False, repr=False)
class Block:
    """A function: it reads nothing but its arguments. As an attribute of an operation, it is a region."""

    arguments: tuple[Value, ...]
    operations: tuple[Operation, ...]
    results: tuple[Value, ...]

    @cached_property
    def producers(self) -> dict[Value, Operation]:
        return {value: operation for operation in self.operations for value in operation.results}

    @cached_property
    def consumers(self) -> dict[Value, list[Operation]]:
        found: dict[Value, list[Operation]] = {value: [] for value in (*self.arguments, *self.producers)}
        for operation in self.operations:
            for value in dict.fromkeys(operation.uses):
                found[value].append(operation)
        return found

    @cached_property
    def effects(self) -> Effect:
        effects = Effect.NONE
        for operation in self.operations:
            effects |= operation.effects
        return effects


@cache
def _skipped(kind: type | tuple[type, ...]) -> frozenset[type]:
    """The usual types of attributes that are no `kind`. Looking a type up is quicker than `isinstance`."""
    return frozenset(
        each for each in (int, float, bool, str, type(None), DType) if not issubclass(each, kind)
    )


def find(kind: type | tuple[type, ...], args: Iterable[Any]) -> list[Any]:
    """The instances of `kind` among `args` and inside their lists and tuples."""
    found, skipped = [], _skipped(kind)
    for arg in args:
        if type(arg) in skipped:
            continue
        if isinstance(arg, kind):
            found.append(arg)
        elif isinstance(arg, SEQUENCES):
            found += find(kind, arg)
    return found


def substitute(
    kind: type | tuple[type, ...], function: Callable[[Any], Any], args: Iterable[Any]
) -> tuple[Any, ...]:
    """`args` with `function` applied wherever `find` finds something. Lists become tuples."""
    replaced, skipped = [], _skipped(kind)
    for arg in args:
        if type(arg) in skipped:
            pass
        elif isinstance(arg, kind):
            arg = function(arg)
        elif type(arg) is tuple:
            arg = arg if skipped.issuperset(map(type, arg)) else substitute(kind, function, arg)
        elif isinstance(arg, SEQUENCES):
            items = substitute(kind, function, arg)
            arg = arg._make(items) if hasattr(arg, "_make") else items
        replaced.append(arg)
    return tuple(replaced)


def freeze(attribute: Any) -> Any:
    """A hashable key that tells apart what `==` does not: 1, 1.0 and True; 0.0 and -0.0."""
    if isinstance(attribute, SEQUENCES):
        return tuple([item if type(item) in _OWN_KEYS else freeze(item) for item in attribute])
    if isinstance(attribute, Symbolic):
        return attribute.expression
    if isinstance(attribute, _NUMBERS):
        return repr(attribute), None
    return attribute


def dependencies(
    operations: Sequence[Operation], results: Iterable[Value], given: Container[Value], effects: bool = False
) -> tuple[list[Operation], list[Value]]:
    """The operations that compute `results` once `given` values are known, and the values they start from.

    With `effects`, operations that have an effect count as needed.
    """
    needed = dict.fromkeys(results)
    kept = []
    for operation in reversed(operations):
        computed = [value for value in operation.results if value in needed and value not in given]
        if computed or (effects and operation.effects):
            for value in computed:
                del needed[value]
            needed.update(dict.fromkeys(operation.uses))
            kept.append(operation)
    return kept[::-1], list(needed)


def extract(
    operations: Sequence[Operation],
    arguments: Sequence[Value],
    results: Sequence[Value],
    effects: bool = True,
) -> Block:
    """The block that computes `results` from `arguments`, without any operation that it can do without."""
    given = set(arguments)
    kept, sources = dependencies(operations, results, given, effects)
    assert given.issuperset(sources), "the results depend on a value that is not an argument"
    for position, operation in enumerate(kept):
        if not given.isdisjoint(operation.results):
            renamed = tuple(Value(value.type) if value in given else value for value in operation.results)
            kept[position] = replace(operation, results=renamed)
    return Block(tuple(arguments), tuple(kept), tuple(results))
