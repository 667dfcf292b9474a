import signal
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
import paddle.nn.functional as F
from paddle import nn, static
from paddle.static.nn import cond, while_loop
from paddlewheel.capture.cache import EagerFallbackWarning
from paddlewheel.compiler.settings import settings

from engine.ops.control.agreement import assert_agrees, building, run

X = np.array([0.5, -1.5, 0.8])
TURNS = (X, 3), (X, 0), (-X, 1)


def times(count, body, *state):
    """The state after `count` turns of `body`."""
    start = paddle.zeros([], "int64")
    return while_loop(lambda i, *_: i < count, lambda i, *rest: [i + 1, *body(*rest)], [start, *state])[1:]


def test_values_and_gradients_with_a_captured_value():
    results = assert_agrees(lambda x, n: times(n, lambda y: [y * x], x), *TURNS, order=2, unknown=True)
    assert_allclose([r[0] for r in results], [X**4, X, X**2])


def test_values_that_trade_places_or_gain_a_history_late():
    def function(x, n):
        zeros = paddle.zeros([3], "float64")
        return times(n, lambda a, b, c: [b, c, paddle.sin(a) + x], zeros, zeros, zeros)

    assert_agrees(function, (X, 5), (X, 2))


def test_nested_loops_and_branches():
    def function(x, n):
        def inner(y):
            return [cond(y.sum() > 0, lambda: y * x, lambda: paddle.cos(y))]

        return times(n, lambda y: times(n - 1, inner, y + 1), x)

    assert_agrees(function, *TURNS, order=2)


def test_shapes_that_change():
    results = assert_agrees(lambda x, n: times(n, lambda y: [paddle.concat([y, y * y])], x), *TURNS, order=2)
    assert [len(r[0]) for r in results] == [24, 3, 6]


def test_structures_numbers_and_none():
    def function(x, n):
        def body(i, state, nothing):
            return i + 1, {"sum": state["sum"] + state["pair"][0], "pair": state["pair"][::-1]}, nothing

        result = while_loop(lambda i, *_: i < n, body, (0, {"pair": (x, x * x), "sum": x}, None))
        np.testing.assert_equal((type(result), result[2]), (tuple, None))
        return result[1]["sum"] * result[0]

    assert_agrees(function, *TURNS)


def test_eagerly_the_given_tensors_take_the_values_of_each_turn():
    i, x = paddle.zeros([1], "int64"), paddle.ones([1])
    _, y = while_loop(lambda i, y: i < 3, lambda i, y: [i + 1, y + x], [i, x])
    assert (i.item(), x.item(), y.item()) == (3, 8, 8)


def test_in_a_program_only_a_write_in_place_reaches_the_given_tensors():
    with building():
        given = [paddle.zeros([1], "int64"), paddle.zeros([1], "int64")]
        final = while_loop(lambda i, j: i < 3, lambda i, j: [paddle.increment(i), j + 2], given)
        assert_array_equal(run([*given, *final]), [[3], [0], [3], [6]])


def test_writes_to_outer_values_carry_gradients_across_turns():
    def function(x, n):
        i, first, second = paddle.zeros([], "int64"), paddle.ones([3], "float64"), paddle.ones([3], "float64")
        rows = paddle.zeros([3, 3], "float64")

        def body(unused):
            rows[i] = second
            second[:] = second.clone() * first.clone()
            first[1:] = first[1:] + x[:2]
            paddle.assign(i + 1, i)
            return unused

        while_loop(lambda _: i < n, body, [x])
        return i, first, second, rows

    assert_agrees(function, *TURNS, order=2)


def test_stopped_gradients():
    def body(y):
        with paddle.no_grad():
            scale = paddle.cos(y)
        shift = y * y
        shift.stop_gradient = True
        return [y * scale + shift]

    assert_agrees(lambda x, n: times(n, body, x), *TURNS)


def test_only_results_that_a_gradient_passes_through_have_a_history():
    with building():
        x = static.data("x", [])
        x.stop_gradient = False
        results = times(3, lambda a, b, c: [b, x, c + x.detach()], *[paddle.ones([])] * 3)
    assert [y.stop_gradient for y in results] == [False, False, True]


def test_random_numbers_are_those_of_eager_mode():
    def body(y):
        y = F.dropout(y + paddle.randn([3], "float64"), 0.3)
        return [cond(paddle.rand([]) < 0.5, lambda: y * paddle.rand([3], "float64"), lambda: y)]

    assert_agrees(lambda x, n: times(n, body, x), *TURNS, (X, 6), order=2)


def test_a_condition_that_draws_random_numbers():
    assert_agrees(lambda x: while_loop(lambda y: paddle.rand([1]) < 0.7, lambda y: y * x, [x]), *[(X,)] * 4)


def test_a_recurrent_layer_trains_as_in_eager_mode():
    data = np.random.default_rng(0).standard_normal((4, 2)).astype("float32")

    def loss_of(layer, x):
        return paddle.square(times(3, lambda h: [paddle.tanh(layer(h)) + x], x * 1)[0]).mean()

    paddle.seed(1)
    layer, expected = nn.Linear(2, 2), []
    optimizer = paddle.optimizer.Adam(0.1, parameters=layer.parameters())
    for _ in range(4):
        expected.append(loss := loss_of(layer, paddle.to_tensor(data)))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
    paddle.seed(1)
    with building():
        loss = loss_of(nn.Linear(2, 2), static.data("x", [-1, 2]))
        paddle.optimizer.Adam(0.1).minimize(loss)
        run([], static.default_startup_program())
        assert_allclose([run(loss, x=data)[0] for _ in range(4)], list(map(float, expected)), rtol=1e-4)


def test_the_gradient_of_a_long_loop_takes_linear_memory():
    with building():
        x, n = static.data("x", [64], "float64"), static.data("n", [], "int64")
        x.stop_gradient = False
        gradient = static.gradients(times(n, lambda y: [y * x], x), x)
        executor, feed = static.Executor(), {"x": np.full(64, 1.0001)}
        executor.run(feed=feed | {"n": 2}, fetch_list=gradient)
        tracemalloc.start()
        (found,) = executor.run(feed=feed | {"n": 5000}, fetch_list=gradient)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert_allclose(found, 5001 * 1.0001**5000)
    assert peak < 5 * 5000 * 64 * 8


def test_a_native_loop_can_be_interrupted():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
    with building(), settings.using(native_threshold=0):
        n = static.data("n", [], "int64")
        executor, result = static.Executor(), times(n, lambda y: [paddle.sin(y)], paddle.ones([8]))
        executor.run(feed={"n": 1}, fetch_list=result)
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            executor.run(feed={"n": 2**62}, fetch_list=result)
        assert_allclose(executor.run(feed={"n": 1}, fetch_list=result)[0], np.sin(1), rtol=1e-6)


def test_a_converted_body_that_changes_python_state_runs_eagerly():
    def function(x):
        seen = []
        times(3, lambda y: [seen.append(1) or y], x)
        return x * len(seen)

    with pytest.warns(EagerFallbackWarning, match="loop body changes Python state"):
        assert paddle.jit.to_static(function)(paddle.ones([])) == 3


@pytest.mark.parametrize(
    "body, error, message",
    [
        (lambda x: [x, x], ValueError, "takes 1 loop values, but returns 2"),
        (lambda x: [[x]], ValueError, r"differ at result\[0\]: float32\[2\] against a list of 1"),
        (lambda x: x.sum(), ValueError, "one rank"),
        (lambda x: x > 0, TypeError, "one dtype"),
        (lambda x: 1j, TypeError, "one dtype"),
        (lambda x: None, ValueError, "and None"),
    ],
)
def test_mismatched_bodies(body, error, message):
    with building(), pytest.raises(error, match=message):
        while_loop(lambda x: x.sum() > 0, body, [static.data("x", [2])])


def test_sizes_that_depend_on_data_with_dropout():
    def body(y):
        return [paddle.sin(y[y > y.min()]) + F.dropout(y[1:], 0.4)]

    assert_agrees(lambda x, n: times(n, body, x), (X, 2), (np.arange(5.0), 1), unknown=True)


def test_a_value_from_inside_a_body_cannot_be_used_outside():
    with building(), pytest.raises(ValueError, match="loop body"):
        leaked = []
        times(1, lambda y: [leaked.append(y) or y], paddle.ones([]))
        paddle.exp(leaked[0])
