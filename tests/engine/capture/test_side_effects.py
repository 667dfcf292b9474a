"""Whatever a function does besides computing happens once per call."""

import cProfile
import datetime
import functools
import gc
import io
import random
import time
import types

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import to_static

pytestmark = pytest.mark.filterwarnings("ignore:to_static ran")

CALLS = 4


def leaf(value):
    return paddle.to_tensor(float(value), stop_gradient=False)


@pytest.mark.parametrize("branches_on_data", [False, True])
def test_state_changes_once_per_call(branches_on_data):
    class Counts:
        total = 0

    calls, log, counts, array = 0, [], Counts(), np.zeros(1)

    @to_static
    def function(x, received):
        nonlocal calls
        calls += 1
        Counts.total += 1
        counts.own = getattr(counts, "own", 0) + 1
        array[0] += 1
        log.append(x * 2)
        received.append(calls)
        return x * calls if not branches_on_data or x > -1 else x

    for n in range(1, CALLS + 1):
        received = []
        assert function(leaf(n), received).item() == n * n
        assert [calls, Counts.total, counts.own, array[0], *received] == [n] * 5
    assert [x.item() for x in log] == [2, 4, 6, 8]


def test_a_stored_tensor_has_its_value_and_history():
    state = types.SimpleNamespace()

    @to_static(full_graph=True)
    def function(x):
        state.last = x * x
        return state.last * 3

    for n in range(CALLS):
        x = leaf(n)
        slopes = paddle.grad(function(x), [state.last, x])
        assert [state.last.item(), *(slope.item() for slope in slopes)] == [n * n, 3, 6 * n]


def test_a_lazily_built_layer_settles():
    class Lazy(nn.Layer):
        def forward(self, x):
            if not hasattr(self, "inner"):
                self.inner, self.mask = nn.Linear(2, 2), paddle.full([2], 2.0)
            return self.inner(x) * self.mask, paddle.in_dynamic_mode()

    layer, x = to_static(Lazy()), paddle.ones([2])
    values, modes = zip(*(layer(x) for _ in range(3)))
    assert modes == (True, False, False) and len(layer.parameters()) == 2
    np.testing.assert_allclose([v.numpy() for v in values], [layer.inner(x).numpy() * 2] * 3, rtol=1e-6)


def test_a_memoised_helper_keeps_real_tensors():
    mask = functools.cache(lambda size: paddle.ones([size]))
    function = to_static(lambda x: x + mask(1))
    assert [function(leaf(n)).item() for n in range(CALLS)] == [1, 2, 3, 4]
    assert mask(1).item() == 1


@pytest.mark.parametrize("source", ["random", "numpy", "generator", "paddle"])
def test_random_generators_advance_as_in_eager_mode(source):
    def draws(convert):
        random.seed(0), np.random.seed(0), paddle.seed(0)
        generator = np.random.default_rng(0)
        draw = {
            "random": lambda: random.random(),
            "numpy": lambda: np.random.rand(),
            "generator": lambda: generator.random(),
            "paddle": lambda: (paddle.seed(0), paddle.rand([]))[1],
        }[source]
        function = convert(lambda x: x * draw())
        return [function(leaf(1)).item() for _ in range(CALLS)]

    assert draws(to_static) == draws(lambda function: function)


@pytest.mark.parametrize(
    "read",
    [lambda: time.time(), lambda: datetime.datetime.now().second, lambda: np.random.default_rng().random()],
)
def test_clocks_and_entropy_are_never_replayed(read):
    function = to_static(lambda: (read(), paddle.in_dynamic_mode()))
    assert all(function()[1] for _ in range(CALLS))


def test_global_modes_are_set_at_every_call():
    function = to_static(lambda: (paddle.set_default_dtype("float64"), paddle.set_grad_enabled(False)))
    for _ in range(CALLS):
        with paddle.enable_grad():
            try:
                function()
                assert paddle.get_default_dtype() == "float64" and not paddle.is_grad_enabled()
            finally:
                paddle.set_default_dtype("float32")


def test_output_is_written_once_per_call(capsys):
    file = io.StringIO()
    for effect in (lambda: print("x", end=""), lambda: file.write("x")):
        function = to_static(lambda x, effect=effect: (effect(), x * 2)[1])
        assert [function(leaf(n)).item() for n in range(CALLS)] == [0, 2, 4, 6]
    assert capsys.readouterr().out == file.getvalue() == "x" * CALLS


def test_a_whole_training_step():
    weight = paddle.create_parameter([1], "float32", default_initializer=nn.initializer.Constant(1))
    optimizer = paddle.optimizer.SGD(0.25, [weight])

    def backward():
        (weight * weight).sum().backward()

    update, clear = to_static(lambda: optimizer.step()), to_static(lambda: optimizer.clear_grad(False))
    backward = to_static(backward)
    for n in range(1, CALLS + 1):
        for step in (clear, update, backward, update):
            step()
        assert weight.item() == 0.5**n


def test_gradient_hooks_run_at_every_backward_pass():
    seen = []

    @to_static
    def function(x):
        y = x * 2
        y.register_hook(lambda gradient: seen.append(gradient.item()))
        return y * y

    for n in range(CALLS):
        function(leaf(n)).backward()
    assert seen == [0, 4, 8, 12]


def test_changing_stop_gradient_reaches_the_argument():
    @to_static
    def function(x):
        x.stop_gradient = False
        return x * x

    for n in range(CALLS):
        x = paddle.to_tensor(float(n))
        function(x).backward()
        assert x.grad.item() == 2 * n


def test_an_attribute_put_on_an_argument():
    function = to_static(lambda x: setattr(x, "double", x * 2))
    tensors = [leaf(n) for n in range(CALLS)]
    for x in tensors:
        function(x)
    assert [x.double.item() for x in tensors] == [0, 2, 4, 6]


def test_a_caught_read_does_not_change_the_path():
    @to_static
    def function(x):
        try:
            return float(x * 2)
        except TypeError:
            return None

    assert [function(paddle.to_tensor(float(n))) for n in range(CALLS)] == [0, 2, 4, 6]


def test_an_error_comes_after_the_effects_before_it():
    log = []

    @to_static
    def function(x):
        log.append(x * 2)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        function(leaf(1))
    assert [x.item() for x in log] == [2] and paddle.in_dynamic_mode()


def test_tracing_leaves_a_profiler_running():
    def afterwards():
        pass

    with cProfile.Profile() as profiler:
        to_static(lambda x: x * 2)(leaf(1))
        afterwards()
    assert afterwards.__code__ in [entry.code for entry in profiler.getstats()]


def test_a_callback_of_the_cycle_collector_is_no_side_effect():
    def callback(phase, info):
        time.perf_counter()

    def function(x):
        return x + len([[] for _ in range(5000)])

    gc.callbacks.append(callback)
    try:
        assert paddle.jit.to_static(function)(paddle.zeros([])).item() == 5000
    finally:
        gc.callbacks.remove(callback)
    assert gc.isenabled()
