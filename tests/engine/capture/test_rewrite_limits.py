"""What the rewrite leaves as Python wrote it, and what happens where a graph cannot follow."""

import importlib
import itertools
import sys

import pytest

import paddle
from paddle.jit import to_static
from paddle.static import InputSpec
from paddlewheel.capture.cache import EagerFallbackWarning
from paddlewheel.capture.rewrite import callees, converted

TOTAL = 0


class Base:
    def value(self, n):
        return n + 1


class Derived(Base):
    __offset = 10

    def value(self, n, *, twice=True):
        for __turn in range(2 if twice else 1):
            if n:
                n = super().value(n) + self.__offset + __turn
        return n


def scopes(n):
    global TOTAL
    TOTAL, late = 0, []
    for i in range(n):
        if (square := i * i) > 1 and (cube := i * square):
            TOTAL += cube
        late.append(lambda: i)  # noqa: B023
    if n:
        import math as module

        size: int = module.factorial(n)
        del module
        return [f() for f in late], TOTAL, size, [n for n in range(2) if n or not late]
    return n or "none"


def jumps(n):
    log = []
    for i in itertools.count():
        try:
            if i == n:
                break
            if i == 1:
                continue
            if i == 3:
                return log
            log.append(1 / (i - 2))
        except ZeroDivisionError as error:
            log.append(type(error))
        else:
            log.append("else")
        finally:
            log.append("finally")
        match i:
            case 0 if n == 1:
                return "matched"
    while n:
        n -= 1
    else:
        log.append("exhausted")
    return log


def cancelled_return(n):
    try:
        try:
            return "first"
        finally:
            1 / n
    except ZeroDivisionError:
        pass
    return "second"


def evaluation_order(n):
    log = []

    def noted(x):
        log.append(x)
        return x

    return noted(0) < noted(n) <= noted(2), noted(n) and noted([]) or noted("x"), log  # noqa: RUF021


def factorial(n):
    return n * factorial(n - 1) if n else 1


def generators(n):
    def evens():
        for i in range(n):
            if i % 2 == 0:
                yield i

    return list(evens())


def reads_its_frame(n):
    if n:
        n += 1
    return locals()


TWINS = (lambda n: n + 1 if n else 0), (lambda n: n - 1 if n else 0)
PLAIN = [scopes, jumps, cancelled_return, evaluation_order, factorial, generators, reads_its_frame]


@pytest.mark.parametrize("function", [*PLAIN, *TWINS, Derived().value])
def test_plain_python_behaves_as_written(function):
    assert [converted(function)(n) for n in range(5)] == [function(n) for n in range(5)]


def differs_in_type(x):
    if x.sum() > 0:  # noqa: SIM108
        y = x
    else:
        y = None
    return x if y is None else y * 2


def changes_a_set(x):
    seen = set()
    if x.sum() > 0:
        seen.add(1)
    return x * len(seen)


def writes_through_an_alias(x):
    a, b = x * 1, x * 2
    chosen = a if x.sum() > 0 else b
    chosen[0] = 7
    return a + b


def appends_for_its_caller(x):
    def fill(rows):
        while len(rows) < x.abs().sum():
            rows.append(x)

    rows = []
    fill(rows)
    return x * len(rows)


def catches(x):
    try:
        assert x.sum() > 0
    except AssertionError:
        return -x
    return x


def uses_up_an_iterator(x):
    numbers = itertools.count()
    for _ in numbers:
        x = x * 2
        if x.abs().sum() > 10:
            break
    return x * next(numbers)


COUNTER = paddle.zeros([])


def reads_what_its_loop_writes(x):
    while x.abs().sum() < 10:
        COUNTER.add_(paddle.ones([]))
        x = x * float(COUNTER)
    COUNTER.zero_()
    return x


def recurses(x):
    return x if x.abs().sum() > 10 else recurses(x * 2)


def looks_up_by_a_tensor(x):
    return x * {1: 5}.get(int(x[0]), 0)


@pytest.mark.parametrize(
    "function",
    [
        differs_in_type,
        changes_a_set,
        writes_through_an_alias,
        appends_for_its_caller,
        catches,
        uses_up_an_iterator,
        reads_what_its_loop_writes,
        recurses,
        looks_up_by_a_tensor,
    ],
)
def test_what_a_graph_cannot_hold_gives_the_eager_result(function):
    static, inputs = to_static(function), [paddle.to_tensor([1.0, 2.0]), paddle.to_tensor([-1.0, -3.0])]
    with pytest.warns(EagerFallbackWarning):
        assert [static(x).tolist() for x in inputs] == [function(x).tolist() for x in inputs]


def test_side_effects_in_a_loop_happen_once_per_iteration():
    log = []

    def function(x):
        while x < 5:
            x = x + 2
            log.append(x)
        return x

    with pytest.warns(EagerFallbackWarning, match="changes Python state"):
        assert to_static(function)(paddle.zeros([])) == 6
    assert list(map(float, log)) == [2, 4, 6]


def test_full_graph_names_the_variable_and_the_line():
    with pytest.raises(TypeError, match=r"(?s)`y`.*in differs_in_type\n\s+if x\.sum\(\) > 0"):
        to_static(differs_in_type, full_graph=True)(paddle.ones([1]))


def test_asserts_and_raises_are_checked_at_every_call():
    def function(x):
        assert x.min() > 0, "not positive"
        if x.max() > 5:
            raise ValueError("too large")
        return x + 1

    static = to_static(function, full_graph=True)
    assert static(paddle.ones([1])).tolist() == [2]
    with pytest.raises(AssertionError, match="not positive"):
        static(paddle.zeros([1]))
    with pytest.raises(ValueError, match="too large"):
        static(paddle.full([1], 6.0))
    assert static.get_traced_count() == 1


def test_code_that_needs_real_sizes_is_traced_for_each():
    static = to_static(lambda x: paddle.stack(list(x)) * 2, [InputSpec([None])], full_graph=True)
    assert [static(paddle.ones([n])).tolist() for n in (1, 2, 1)] == [[2], [2, 2], [2]]
    assert static.get_traced_count() == 2


def test_a_callee_under_not_to_static_may_branch_on_tensors():
    absolute = paddle.jit.not_to_static(lambda x: x if x > 0 else -x)
    static = to_static(lambda x: absolute(x), full_graph=True)
    assert [float(static(paddle.to_tensor(x))) for x in (2.0, -3.0)] == [2, 3]


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "modèle.py").write_text("def fold(x):\n    return x + 1 if x > 0 else -x\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("modèle")
    del sys.modules["modèle"]


def test_a_file_that_changed_since_its_import_is_not_used(module, tmp_path):
    (tmp_path / "modèle.py").write_text("def fold(x):\n    return x - 1 if x > 0 else -x\n")
    with pytest.warns(EagerFallbackWarning):
        assert to_static(module.fold)(paddle.ones([])) == 2


def test_ignore_module(module, monkeypatch):
    monkeypatch.setattr(callees, "ignored_modules", set())
    assert to_static(module.fold, full_graph=True)(paddle.ones([])) == 2
    paddle.jit.ignore_module([module])
    with pytest.raises(TypeError, match="branches on a tensor"):
        to_static(module.fold, full_graph=True)(paddle.ones([]))


def test_the_rewritten_code_can_be_shown(module, capsys):
    paddle.jit.set_code_level(100, also_to_stdout=True)
    paddle.jit.set_verbosity(1)
    static = to_static(module.fold)
    static(paddle.ones([]))
    paddle.jit.set_code_level(0)
    paddle.jit.set_verbosity(0)
    printed = capsys.readouterr()
    assert ".if_(" in static.code and static.code in printed.out and "rewrote fold" in printed.err


def test_rollback_restores_a_layer():
    layer = to_static(paddle.nn.Linear(2, 2))
    assert layer.forward.rollback() == layer.forward == paddle.nn.Linear.forward.__get__(layer)


@pytest.mark.parametrize("item", [lambda row: 1, lambda row: (row, row), lambda row: row])
def test_a_comprehension_that_no_loop_can_hold_is_traced_for_each_size(item):
    def count(x):
        return x * len(tuple([item(row) for row in x]))

    static = to_static(count, [InputSpec([None])], full_graph=True)
    assert [static(paddle.ones([n])).tolist() for n in (1, 2)] == [[1], [2, 2]]
