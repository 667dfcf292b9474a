"""Symbolic integers must act as the plain ones would, for every call that passes their guards."""

import itertools
import operator
import random

import numpy as np
import pytest

from paddlewheel.ir.dims import larger, smaller
from paddlewheel.ir.guards import ShapeEnvironment
from paddlewheel.ir.symbolic import deferred, indicator, pinned, roughly_exceeds
from paddlewheel.runtime.plan_cache import Families
from paddlewheel.runtime.symbols import SymbolicSizes

ARITHMETIC = [
    operator.add,
    operator.sub,
    operator.mul,
    operator.floordiv,
    operator.mod,
    larger,
    smaller,
    indicator,
]
DECISIONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne, min, max]


def symbols(signature):
    history = {(0, 1, place): None for place in range(len(signature[0][1]))}
    return SymbolicSizes(signature, history).attribute(0)


def family_of(function, *sizes):
    """A function from other sizes to what the family gives for them, or to None."""
    families, signature = Families(), ((0, sizes),)
    families.add(signature, lambda: (function(*symbols(signature)),))
    return lambda *others: (families.find(((0, others),)) or [None])[0]


def random_function(seed):
    def function(*sizes):
        rng, values = random.Random(seed), [*sizes, *sizes, 1, 2, 3, 16, -4]
        for _ in range(8):
            step = rng.choice(DECISIONS if rng.random() < 0.25 else ARITHMETIC)
            x, y = rng.choice(values[:2] + values[9:]), rng.choice(values)
            x, y = (x, y) if rng.random() < 0.7 else (y, x)
            divides_by_zero = step in (operator.floordiv, operator.mod) and y == 0
            values.append(x if divides_by_zero else step(x, y))
        return tuple(values)

    return function


def test_a_family_gives_what_plain_numbers_would():
    grid, served = list(itertools.product([-7, -2, 0, 1, 2, 3, 4, 5, 8, 16, 17, 100], repeat=2)), 0
    for seed in range(400):
        function, first = random_function(seed), random.Random(seed).choice(grid)
        family = family_of(function, *first)
        assert family(*first) == function(*first)
        for sizes in grid:
            if (found := family(*sizes)) is not None:
                assert found == function(*sizes), (seed, first, sizes)
                served += 1
    assert served > 2000


def test_what_holds_for_all_sizes_needs_no_guard():
    with ShapeEnvironment(signature := ((0, (5, 9)),)) as environment:
        a, b = symbols(signature)
        before = {key: (guard.low, guard.high) for key, guard in environment.guards.items()}
        assert a * b * 4 // (b * 2) == a + a
        assert a * b > b and a != 1 and (a * 6 + 4) % 2 == 0
        assert larger(a - 2, 0) == a - 2
        assert {key: (guard.low, guard.high) for key, guard in environment.guards.items()} == before


@pytest.mark.parametrize(
    "use", [range, float, int, np.zeros, pinned, lambda n: np.array([n]), lambda n: [0] * n]
)
def test_whatever_reads_the_value_pins_it(use):
    family = family_of(lambda n: repr(use(n)), 5)
    assert (family(5), family(6)) == (repr(use(5)), None)


def test_floats_and_objects_are_made_for_each_size():
    family = family_of(lambda n: (n**-0.5, 1 / n, deferred(str, (n, n + 1))), 4)
    assert family(16) == (0.25, 0.0625, "(16, 17)")


def test_a_choice_of_speed_holds_a_little_past_its_threshold():
    above, below = (family_of(lambda size: roughly_exceeds(size, 100), size) for size in (101, 100))
    assert [above(size) for size in (10, 60, 10**6)] == [None, True, True]
    assert [below(size) for size in (10, 200, 1000)] == [False, False, None]


def test_a_symbol_cannot_outlive_its_planning():
    with ShapeEnvironment(signature := ((0, (5,)),)):
        (size,) = symbols(signature)
        with pytest.raises(TypeError, match="unhashable"):
            hash(size)
    with pytest.raises(TypeError, match="no value outside"):
        int(size)
