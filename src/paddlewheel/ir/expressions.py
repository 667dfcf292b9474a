"""Expressions over a call's signature. Integers are kept as polynomials with bounds, so that most
comparisons between them are decided without knowing any size."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

_MAX_TERMS = 8  # a longer polynomial is not multiplied out any further
_memoized = lru_cache(maxsize=2048)  # a plan repeats the same arithmetic for each layer
_numbers = itertools.count()


class Expression:
    """`function(*operands)`, where an operand is an expression or a constant. Equal ones are one object."""

    __slots__ = ("__weakref__", "function", "high", "low", "number", "operands")

    def __init__(self, function: Any, operands: tuple[Any, ...], low: float, high: float) -> None:
        self.function, self.operands, self.low, self.high = function, operands, low, high
        self.number = next(_numbers)
        """Larger than those of its operands, so that ascending order is a topological one."""


Integer: TypeAlias = Expression | int
Terms: TypeAlias = dict[tuple[Expression, ...], int]
"""The coefficient of each product of factors. The constant term has no factors."""


class Polynomial(Expression):
    """A sum of products, whose factors are no polynomials."""

    __slots__ = ("terms",)

    def __init__(self, terms: Terms) -> None:
        low = high = 0
        for factors, coefficient in terms.items():
            bounds: Any = coefficient, coefficient
            for factor in factors:
                corners = [a and b and a * b for a in bounds for b in (factor.low, factor.high)]
                bounds = min(corners), max(corners)
            low, high = low + bounds[0], high + bounds[1]
        super().__init__(None, tuple(dict.fromkeys(itertools.chain(*terms))), low, high)
        self.terms = terms


SIGNATURE = Expression(None, (), -math.inf, math.inf)
"""The one variable: the tuple that describes a call. Every size is an item of an item of it."""

_existing: WeakValueDictionary[object, Expression] = WeakValueDictionary()
_NUMBER = operator.attrgetter("number")


def call(
    function: Callable[..., Any], *operands: Any, low: float = -math.inf, high: float = math.inf
) -> Expression:
    """The expression for a call. An integer result is promised to lie in `[low, high]`."""
    key = function, low, high, *map(_key_of, operands)
    return _existing.get(key) or _existing.setdefault(key, Expression(function, operands, low, high))


def _key_of(operand: Any) -> object:
    kind = type(operand)
    if kind is tuple:
        return kind, *map(_key_of, operand)
    return operand if kind is int else (kind, repr(operand) if kind is float else id(operand))


def as_tuple(*items: Any) -> tuple[Any, ...]:
    return items


def in_order(roots: Iterable[Any], known: Container[Expression]) -> list[Expression]:
    """The expressions among and below `roots` that are not `known`, each after its operands."""
    found: set[Expression] = set()
    stack = list(roots)
    while stack:
        if isinstance(node := stack.pop(), Expression) and node not in known and node not in found:
            found.add(node)
            stack += node.operands
    return sorted(found, key=_NUMBER)


def evaluate(root: Expression, values: dict[Expression, Any]) -> Any:
    """The value of `root`. `values` has at least that of `SIGNATURE`, and collects all others."""
    for node in () if root in values else in_order([root], values):
        if isinstance(node, Polynomial):
            terms = node.terms.items()
            values[node] = sum([math.prod(map(values.__getitem__, each), start=n) for each, n in terms])
        else:
            operands = [values[x] if isinstance(x, Expression) else x for x in node.operands]
            values[node] = node.function(*operands)
    return values[root]


def bounds_of(x: Integer) -> tuple[float, float]:
    return (x.low, x.high) if isinstance(x, Expression) else (x, x)


def _terms_of(x: Integer) -> Terms:
    if isinstance(x, Polynomial):
        if len(x.terms) <= _MAX_TERMS:
            return x.terms
        x = call(operator.pos, x, low=x.low, high=x.high)
    return {(x,): 1} if isinstance(x, Expression) else {(): x}


def _polynomial(terms: Terms) -> Integer:
    terms = {factors: coefficient for factors, coefficient in terms.items() if coefficient}
    if len(terms) <= 1:
        factors, coefficient = next(iter(terms.items()), ((), 0))
        if not factors:
            return coefficient
        if coefficient == len(factors) == 1:
            return factors[0]
    key = frozenset(terms.items())
    return _existing.get(key) or _existing.setdefault(key, Polynomial(terms))


@_memoized
def add(x: Integer, y: Integer, sign: int = 1) -> Integer:
    terms = dict(_terms_of(x))
    for factors, coefficient in _terms_of(y).items():
        terms[factors] = terms.get(factors, 0) + sign * coefficient
    return _polynomial(terms)


def subtract(x: Integer, y: Integer) -> Integer:
    return add(x, y, -1)


@_memoized
def multiply(x: Integer, y: Integer) -> Integer:
    terms: Terms = {}
    for (left, a), (right, b) in itertools.product(_terms_of(x).items(), _terms_of(y).items()):
        factors = tuple(sorted(left + right, key=_NUMBER))
        terms[factors] = terms.get(factors, 0) + a * b
    return _polynomial(terms)


def _divided(terms: Terms, factor: Expression) -> Terms | None:
    """None unless every term has the factor."""
    if not all(factor in factors for factors in terms):
        return None
    return {each[: (at := each.index(factor))] + each[at + 1 :]: n for each, n in terms.items()}


@_memoized
def floor_divide(x: Integer, y: Integer) -> Integer:
    if x is y:
        return 1
    terms, divisor = _terms_of(x), _terms_of(y)
    if len(divisor) == 1 and bounds_of(y)[0] > 0:
        ((factors, coefficient),) = divisor.items()
        cancelled: Terms | None = terms
        for factor in factors:
            cancelled = cancelled and _divided(cancelled, factor)
        if cancelled and coefficient > 0:
            return _divided_by_constant(cancelled, coefficient)
    (least, most), smallest = bounds_of(x), bounds_of(y)[0]
    if least >= 0 < smallest:
        is_ceiling = bounds_of(subtract(x, y))[0] >= 0
        return call(operator.floordiv, x, y, low=int(is_ceiling), high=most)
    return call(operator.floordiv, x, y)


def _divided_by_constant(terms: Terms, divisor: int) -> Integer:
    """`(divisor * whole + rest) // divisor` is `whole + rest // divisor`."""
    whole = {each: n // divisor for each, n in terms.items() if not (each and n % divisor)}
    rest = _polynomial({each: n - whole.get(each, 0) * divisor for each, n in terms.items()})
    low, high = (bound if math.isinf(bound) else bound // divisor for bound in bounds_of(rest))
    quotient = int(low) if low == high else call(operator.floordiv, rest, divisor, low=low, high=high)
    return add(_polynomial(whole), quotient)


def remainder(x: Integer, y: Integer) -> Integer:
    if isinstance(exact := subtract(x, multiply(floor_divide(x, y), y)), int):
        return exact
    low, high = bounds_of(y)
    return call(operator.mod, x, y, low=0, high=high - 1) if low > 0 else call(operator.mod, x, y)


@_memoized
def extreme(function: Any, x: Integer, y: Integer) -> Integer:
    """`function` is `min` or `max`."""
    low, high = bounds_of(normal_form(subtract(x, y))[0])
    if low >= 0 or high <= 0:
        return x if (low >= 0) == (function is max) else y
    low, high = map(function, bounds_of(x), bounds_of(y))
    return call(function, x, y, low=low, high=high)


@_memoized
def normal_form(difference: Integer) -> tuple[Integer, Integer, int, int]:
    """A simpler integer of the same sign, then `base`, `scale` and `offset`: it is `scale * base + offset`.

    Comparisons of all multiples of an expression with all constants then share one base, and so one guard.
    """
    terms = _terms_of(difference)
    for factor in next(iter(terms)):
        terms = (factor.low > 0 and _divided(terms, factor)) or terms
    varying = {factors: coefficient for factors, coefficient in terms.items() if factors}
    scale = math.gcd(*varying.values()) or 1
    if varying and varying[min(varying, key=lambda factors: [*map(_NUMBER, factors)])] < 0:
        scale = -scale
    base = _polynomial({factors: coefficient // scale for factors, coefficient in varying.items()})
    return _polynomial(terms), base, scale, terms.get((), 0)
