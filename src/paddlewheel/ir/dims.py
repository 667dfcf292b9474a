"""Sizes that are unknown while a program is recorded, and arithmetic on them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Container, Iterable, Iterator, MutableMapping
from functools import reduce
from typing import Any, ClassVar, NoReturn, TypeAlias
from weakref import WeakValueDictionary

from paddlewheel.ir.expressions import bounds_of
from paddlewheel.ir.symbolic import expression_of, extreme
from paddlewheel.support.errors import InvalidArgument, NeedsData

_MOST_ELEMENTS = 2**56


def _on_sizes(method: Callable[[Dim, Extent], Extent]) -> Callable[[Dim, Extent], Extent]:
    """Leave any other operand, such as a tensor, to its own reflected method."""
    return lambda self, other: method(self, other) if isinstance(other, int | Dim) else NotImplemented


class Dim:
    """An integer that is known only at run time, as an expression over the program's values.

    The leaves are `size(value, axis)` and `item(value, flat_index)`. `==` compares expressions, so
    False means "not known to be equal"; use `differ` for "known to be unequal".

    Equal expressions are one object. A deep network's sizes use earlier ones many times over, so as trees
    they would be exponentially large.
    """

    __slots__ = ("__weakref__", "_leaves", "function", "is_nonnegative", "operands")
    _existing: ClassVar[WeakValueDictionary[object, Dim]] = WeakValueDictionary()

    function: str
    operands: tuple[Any, ...]
    is_nonnegative: bool
    _leaves: tuple[Dim, ...]

    def __new__(cls, function: str, operands: tuple[Any, ...]) -> Dim:
        key = function, *[expression_of(x) if isinstance(x, int) else (id(x),) for x in operands]
        self = cls._existing.get(key)
        if self is None:
            self = super().__new__(cls)
            self.function, self.operands = function, operands
            self._leaves = tuple({leaf: None for x in operands if isinstance(x, Dim) for leaf in x.leaves()})
            if self.is_leaf or not operands:
                self.is_nonnegative = function == "size"
            else:
                nonnegative = [
                    x.is_nonnegative if isinstance(x, Dim) else bounds_of(expression_of(x))[0] >= 0
                    for x in operands
                ]
                self.is_nonnegative = any(nonnegative) if function == "max" else all(nonnegative)
            cls._existing[key] = self
        return self

    def __deepcopy__(self, memo: object) -> Dim:
        return self

    @property
    def is_leaf(self) -> bool:
        return self.function in ("size", "item")

    def leaves(self) -> Iterator[Dim]:
        return iter((self,) if self.is_leaf else self._leaves)

    def parts_not_in(self, done: Container[Dim]) -> Iterator[Dim]:
        """The subexpressions that are missing from `done`, operands first. The caller adds each to it.

        A deep network's sizes nest too deeply for recursion.
        """
        pending = [self]
        while pending:
            if (part := pending.pop()) not in done:
                if missing := [x for x in part.operands if isinstance(x, Dim) and x not in done]:
                    pending += part, *reversed(missing)
                else:
                    yield part

    def evaluate(
        self, leaf: Callable[[Dim], Extent], known: MutableMapping[Dim, Extent] | None = None
    ) -> Extent:
        """The expression with each leaf replaced; an int once all of them are. `known` collects results."""
        known = {} if known is None else known
        for part in self.parts_not_in(known):
            terms = (known[x] if isinstance(x, Dim) else x for x in part.operands)
            known[part] = leaf(part) if part.is_leaf else reduce(SIZE_FUNCTIONS[part.function], terms)
        return known[self]

    @_on_sizes
    def __add__(self, other: Extent) -> Extent:
        if isinstance(other, int) and self.function == "+" and isinstance(self.operands[1], int):
            return self.operands[0] + (self.operands[1] + other)
        return self if other == 0 else Dim("+", (self, other))

    @_on_sizes
    def __mul__(self, other: Extent) -> Extent:
        (left, left_factors), (right, right_factors) = _factorise(self), _factorise(other)
        return _multiply(left * right, left_factors + right_factors)

    @_on_sizes
    def __floordiv__(self, other: Extent) -> Extent:
        (above, factors), (below, divisors) = _factorise(self), _factorise(other)
        if below and above % below == 0 and all(factors.count(d) >= divisors.count(d) for d in divisors):
            for divisor in divisors:
                factors.remove(divisor)
            return _multiply(above // below, factors)
        return Dim("//", (self, other))

    def __rfloordiv__(self, other: int) -> Extent:
        return Dim("//", (other, self))

    @_on_sizes
    def __mod__(self, other: Extent) -> Extent:
        return self - self // other * other

    def __rmod__(self, other: int) -> Extent:
        return other - other // self * self

    def __neg__(self) -> Extent:
        return self * -1

    @_on_sizes
    def __sub__(self, other: Extent) -> Extent:
        return 0 if self == other else self + -other

    def __rsub__(self, other: int) -> Extent:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__

    def _refuse(self, *_: object) -> NoReturn:
        raise NeedsData("this needs a size that is unknown until the static program runs")

    __bool__ = __index__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse

    def __repr__(self) -> str:
        return "-1"


Extent: TypeAlias = int | Dim
"""The size of one axis, known or not."""
Dims: TypeAlias = tuple[Extent, ...]

UNKNOWN = Dim("unknown", ())
"""What a type rule gives for a size that depends on data; the recorder names it after the result."""


def _factorise(extent: Extent) -> tuple[int, list[Dim]]:
    if not isinstance(extent, Dim):
        return extent, []
    return (extent.operands[0], list(extent.operands[1:])) if extent.function == "*" else (1, [extent])


def _multiply(coefficient: int, factors: list[Dim]) -> Extent:
    if not coefficient or not factors:
        return coefficient
    return factors[0] if coefficient == len(factors) == 1 else Dim("*", (coefficient, *factors))


def larger(first: Any, second: Any) -> Any:
    """`max` for sizes that may be unknown or symbolic."""
    if isinstance(first, int) and isinstance(second, int):
        return extreme(max, first, second)
    if second == 0 and isinstance(first, Dim) and first.is_nonnegative:
        return first
    return first if first == second else Dim("max", (first, second))


def smaller(first: Any, second: Any) -> Any:
    """`min` for sizes that may be unknown or symbolic."""
    if isinstance(first, int) and isinstance(second, int):
        return extreme(min, first, second)
    return first if first == second else Dim("min", (first, second))


def if_negative(test: Extent, then: Extent, otherwise: Extent) -> Extent:
    """`then if test < 0 else otherwise`, where `test` may be unknown."""
    if isinstance(test, int):
        return then if test < 0 else otherwise
    if test.is_nonnegative:
        return otherwise
    is_negative = smaller(larger(-test, 0), 1)  # 1 or 0
    return otherwise + is_negative * (then - otherwise)


def _broadcast_size(first: Extent, second: Extent) -> Extent:
    if first == second or second == 1:
        return first
    if first == 1:
        return second
    if isinstance(first, Dim) and isinstance(second, Dim):
        for wider, other in ((first, second), (second, first)):
            if wider.function == "broadcast" and other in wider.operands:
                return wider
        return Dim("broadcast", (first, second))
    return second if isinstance(first, Dim) else first


SIZE_FUNCTIONS: dict[str, Callable[[Any, Any], Extent]] = {
    "+": operator.add,
    "*": operator.mul,
    "//": operator.floordiv,
    "max": larger,
    "min": smaller,
    "broadcast": _broadcast_size,
}


def differ(first: Extent, second: Extent) -> bool:
    """Whether two sizes are known to be unequal. If that is unknown, the check waits for the real sizes."""
    return isinstance(first, int) and isinstance(second, int) and first != second


def same_shape(first: Dims, second: Dims) -> bool:
    """`first == second`. Tuples compare their lengths last, which would leave guards on unrelated sizes."""
    return len(first) == len(second) and first == second


def shapes_differ(first: Dims, second: Dims) -> bool:
    """Whether two shapes are known to be unequal."""
    return len(first) != len(second) or any(map(differ, first, second))


def below(extent: Extent, bound: Extent) -> bool:
    """Whether `extent` is known to be less than `bound`."""
    return isinstance(extent, int) and isinstance(bound, int) and extent < bound


def are_known(dims: Iterable[Extent]) -> bool:
    return Dim not in map(type, dims)


def product(dims: Iterable[Extent]) -> Extent:
    """The number of elements in a shape."""
    return math.prod(dims)


def without_ones(dims: Dims) -> Dims:
    """A shape without its axes of size 1."""
    return tuple(size for size in dims if size != 1)


def require_addressable(dims: Dims) -> None:
    """Refuse a shape too large for memory. Zeros are skipped: an empty tensor's strides must fit too."""
    if math.prod([size for size in dims if isinstance(size, int) and size]) > _MOST_ELEMENTS:
        raise InvalidArgument(f"shape {list(dims)} has more elements than memory can address")


def broadcast(*shapes: Dims) -> Dims:
    """The shape that all of `shapes` broadcast to."""
    result = shapes[0]
    for shape in shapes[1:]:
        if not shape or (len(shape) == len(result) and all(map(operator.is_, shape, result))):
            continue
        rank = max(len(result), len(shape))
        left, right = ((1,) * (rank - len(dims)) + dims for dims in (result, shape))
        if any(1 not in (a, b) and differ(a, b) for a, b in zip(left, right)):
            listed = " and ".join(str(list(dims)) for dims in shapes)
            raise InvalidArgument(f"shapes {listed} do not broadcast: sizes must be equal, or 1")
        result = tuple(map(_broadcast_size, left, right))
    return result
