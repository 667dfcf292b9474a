"""Where Python raises, handles an error or outgrows a tensor, a converted function does the same."""

import contextlib
import math

import numpy as np
import pytest

import paddle
from paddle.jit import to_static

pytestmark = pytest.mark.filterwarnings("ignore:to_static ran")


def outcome(function, value):
    try:
        result = function(paddle.to_tensor(value))
    except Exception as error:
        return type(error)
    return type(result), repr(result.tolist() if isinstance(result, paddle.Tensor) else result)


def assert_as_python(function, values, **options):
    converted = to_static(function, **options)
    assert [outcome(converted, x) for x in values] == [outcome(function, x) for x in values]
    return converted.get_traced_count()


def factorises(matrix):
    try:
        paddle.linalg.cholesky(matrix.reshape([1, 1]))
    except ValueError:
        return False
    return True


def looks_up(x):
    with contextlib.suppress(IndexError):
        return paddle.arange(3).gather(x.astype("int64").reshape([1]) + 2)
    return None


class Forgiving:
    def __enter__(self):
        pass

    def __exit__(self, *error):
        return True


def forgives(x):
    with Forgiving():
        return 1 / x.item()


@contextlib.contextmanager
def ignoring_errors():
    with contextlib.ExitStack():
        try:  # noqa: SIM105
            yield
        except ArithmeticError:
            pass


def ignores(x):
    with ignoring_errors():
        return 1 / x.item()


def divides_in_a_branch(x):
    try:
        if x < 1:
            1 / x.item()
    except ZeroDivisionError:
        return "zero"
    return "other"


@pytest.mark.parametrize("function", [factorises, looks_up, forgives, ignores, divides_in_a_branch])
def test_a_handler_around_what_can_fail(function):
    assert assert_as_python(function, [4.0, -1.0, 0.0]) == 0


def test_full_graph_refuses_such_a_handler():
    with pytest.raises(TypeError, match=r"`cholesky` can fail"):
        to_static(factorises, full_graph=True)(paddle.ones([]))


def test_handlers_that_no_op_can_reach_keep_the_graph():
    def function(x):
        try:
            y = paddle.linalg.cholesky(x.reshape([1, 1])) + {}["shift"]
        except KeyError:
            y = x
        try:
            assert y > 0
            return paddle.tanh(y * 2).sum()
        except Exception:
            return -y

    assert assert_as_python(function, [4.0, 9.0], full_graph=True) == 1


ARITHMETIC = [
    lambda n: 1 / n,
    lambda n: 7 // n,
    lambda n: 7 % n,
    lambda n: divmod(7, n),
    lambda n: n**1.5,
    lambda n: n**-1,
    lambda n: n**3,
    lambda n: n * n,
    lambda n: n + n,
    lambda n: n + 1,
    lambda n: -n,
    lambda n: +n,
    lambda n: abs(n),
    lambda n: n * 3**30,
    lambda n: int(n),
    lambda n: int(n) << 40,
    lambda n: int(n) >> 1,
    lambda n: round(n),
    lambda n: math.floor(n),
    lambda n: math.sqrt(n),
    lambda n: float(n).is_integer(),
    lambda n: hasattr(n, "shape"),
]
FLOATS = np.array([4.0, 0.0, -0.0, -2.5, 1e200, math.inf, math.nan])
INTEGERS = np.array([4, 0, -3, 2**40, 2**63 - 1, -(2**63)])


@pytest.mark.parametrize("full_graph", [False, True])
@pytest.mark.parametrize("values", [FLOATS, INTEGERS])
@pytest.mark.parametrize("compute", ARITHMETIC)
def test_numbers_compute_as_in_python(compute, values, full_graph):
    assert assert_as_python(lambda x: compute(x.item()), values, full_graph=full_graph) == 1


@pytest.mark.parametrize(
    "compute",
    [
        lambda n: n + 2**70,
        lambda n: n * np.float32(0.1),
        lambda n: round(n / 3, 1),
        lambda n: 1 << n,
        lambda n: n.bit_length(),
        lambda n: paddle.is_tensor(n),
    ],
)
def test_arithmetic_that_no_graph_holds(compute):
    assert_as_python(lambda x: compute(x.item()), INTEGERS[:3])


def test_a_failed_graph_has_written_nothing():
    total = paddle.zeros([300, 300])

    def function(x):
        total.add_(paddle.ones([]))
        return total.sum() * (1 / x[x > 0].sum().item())

    converted = to_static(function)
    converted(paddle.ones([2]))
    with pytest.raises(ZeroDivisionError):
        converted(paddle.zeros([2]))
    assert total.max().item() == total.min().item() == 2


def search(x):
    for i in range(x.shape[0]):
        if x[i] > 5:
            found, kind = x[i], "large"
            break
    return found, kind


def last_iteration(x):
    for i in range(int(x[1]) - 2):  # noqa: B007
        pass
    return i


def only_where_set(x):
    if x[1] > 5:
        y = x * 2
    return y if x[1] > 6 else x


def read_by_an_inner_function(x):
    if x[1] > 5:
        y = x * 2
    return (lambda: y + 1)()


def deleted(x):
    y = x
    if x[1] < 5:
        del y
    return y


@pytest.mark.parametrize("full_graph", [False, True])
@pytest.mark.parametrize(
    "function", [search, last_iteration, only_where_set, read_by_an_inner_function, deleted]
)
def test_a_variable_left_unset(function, full_graph):
    def first(x):
        result = function(x)
        return result[0] if isinstance(result, tuple) else result

    assert assert_as_python(first, [[1.0, 7.0], [1.0, 2.0]], full_graph=full_graph) == 1


def test_a_key_left_unset():
    def function(x):
        found = {}
        if x > 0:
            found["x"] = x
        return len(found)

    assert assert_as_python(function, [1.0, -1.0]) == 0
    with pytest.raises(TypeError, match="whether `x` exists"):
        to_static(function, full_graph=True)(paddle.ones([]))
