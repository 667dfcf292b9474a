"""Converted functions give what eager mode gives: values, gradients, writes and aliases."""

import copy
import dataclasses
import gc
import inspect
import weakref
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.jit import to_static
from paddle.static import InputSpec
from paddlewheel.capture.cache import MAX_SIGNATURES

X = np.random.default_rng(0).standard_normal((4, 3)).astype("float32")
Pair = namedtuple("Pair", "first second")


def tensor(tracked=False):
    return paddle.to_tensor(X, stop_gradient=not tracked)


def assert_as_eager(function, observe, traces=1):
    """`observe(function)` gives a list of tensors, which must not depend on conversion."""
    converted = to_static(function)
    for _ in range(3):
        for actual, expected in zip(observe(converted), observe(function), strict=True):
            assert (actual is None) == (expected is None)
            if expected is not None:
                assert actual.stop_gradient == expected.stop_gradient
                assert_allclose(actual.numpy(), expected.numpy(), rtol=1e-5, atol=1e-6, strict=True)
    assert converted.get_traced_count() == traces


def test_gradients_to_second_order():
    def observe(function):
        x, y = tensor(True), tensor(True)
        out = function(x, y)
        (slope,) = paddle.grad(out, x, create_graph=True)
        (slope * slope).sum().backward()
        return [out, slope, x.grad, y.grad]

    assert_as_eager(lambda x, y: (paddle.tanh(x * y) @ x.T).sum(0), observe)


def test_unused_outputs_give_no_gradient():
    def observe(function):
        x, y = tensor(True), tensor(True)
        outputs = function(x, y)
        outputs[0].sum().backward()
        return [*outputs, x.grad, y.grad]

    assert_as_eager(lambda x, y: (x * x, paddle.exp(y), x > y, (x * y).detach()), observe)


def test_grad_inside_the_function():
    def observe(function):
        x = tensor(True)
        slope = function(x)
        slope.sum().backward()
        return [slope, x.grad]

    assert_as_eager(lambda x: paddle.grad(x * x * x, x, create_graph=True)[0], observe)


@pytest.mark.filterwarnings("ignore:to_static ran")
def test_grad_inside_the_function_follows_the_history_of_arguments():
    def observe(function):
        x = tensor(True)
        return [function(x, tensor(True)), function(x, x * x)]

    assert_as_eager(lambda x, y: paddle.grad(x * y, x)[0], observe)


def test_dropout_draws_the_numbers_of_eager_mode():
    def observe(function):
        paddle.seed(3)
        x = tensor(True)
        first, second = function(x), function(x)
        second.sum().backward()
        return [first, second, x.grad, paddle.rand([2])]

    assert_as_eager(lambda x: (paddle.rand([1]), F.dropout(x) + F.dropout(x))[1], observe)


@pytest.mark.parametrize("tracked", [False, True])
def test_writes_reach_arguments(tracked):
    def update(x, y):
        x[0].add_(y[1] * y[2])
        return x * y

    def observe(function):
        x, y = tensor(), tensor(tracked)
        row = x[0]
        out = function(x, y)
        if tracked:
            (out + x).sum().backward()
        return [out, x, row, y.grad]

    assert_as_eager(update, observe)


@pytest.mark.parametrize(
    ("arguments", "traces"),
    [(lambda x: (x, x), 1), (lambda x: (x[:2], x[1:3]), 1), (lambda x: (x.T, x.T * 1), 0)],
)
@pytest.mark.filterwarnings("ignore:to_static ran")
def test_writes_to_arguments_that_share_memory(arguments, traces):
    def update(a, b):
        a.reshape([-1]).add_(paddle.ones([1]))
        return b * 2

    def observe(function):
        x = tensor()
        return [function(*arguments(x)), x]

    assert_as_eager(update, observe, traces)


def test_outputs_alias_as_in_eager_mode():
    def function(x):
        y = x * 2
        return x, x[1], y, y, y.T, x * 2, (x + 1)[0], (x + 1)[0], x.detach()[2]

    def observe(function):
        x = tensor()
        outputs = function(x)
        assert outputs[0] is x and outputs[2] is outputs[3]
        for index in (1, 4, 6, 8):
            outputs[index].fill_(index)
        return outputs

    assert_as_eager(function, observe)


@dataclasses.dataclass(frozen=True)
class Batch:
    values: object
    scale: float = 1.0


def test_nested_structures_go_in_and_out():
    @to_static
    def function(batch, *, extra):
        return {"out": Batch([batch.values.first * batch.scale], 0.5), 3: Pair(extra["y"] + 1, None)}

    for offset in (0, 1):
        result = function(Batch(Pair(tensor() + offset, "text"), 2.0), extra={"y": tensor() - offset})
        assert list(result) == ["out", 3] and result["out"].scale == 0.5 and result[3].second is None
        assert_allclose(result["out"].values[0].numpy(), (X + offset) * 2)
        assert_allclose(result[3].first.numpy(), X - offset + 1)
        result["out"].values.clear()
    assert function.get_traced_count() == 1


def network():
    return nn.Sequential(nn.Linear(3, 5), nn.BatchNorm1D(5), nn.Tanh(), nn.Linear(5, 1))


def test_a_layer_trains_as_in_eager_mode():
    eager = network()
    converted = to_static(copy.deepcopy(eager), full_graph=True)
    for net in (eager, converted):
        optimizer = paddle.optimizer.SGD(0.1, net.parameters())
        for step in range(6):
            net.train() if step % 3 else net.eval()
            (net(tensor() + step) ** 2).mean().backward()
            optimizer.step()
            optimizer.clear_grad()
    assert converted.forward.get_traced_count() == 2
    for actual, expected in zip(converted.state_dict().values(), eager.state_dict().values(), strict=True):
        assert_allclose(actual.numpy(), expected.numpy(), rtol=1e-4, atol=1e-5)


class Scale(nn.Layer):
    def __init__(self):
        super().__init__()
        self.weight = self.create_parameter([3])

    @to_static(input_spec=[InputSpec([None, 3])])
    def forward(self, x):
        return x * self.weight


class ShiftedScale(Scale):
    @to_static
    def forward(self, x):
        return super().forward(x) + 1


@pytest.mark.parametrize("make", [Scale, ShiftedScale, lambda: to_static(nn.Linear(3, 3))])
def test_a_deep_copy_is_independent_and_can_be_freed(make):
    original = make()
    before = original(tensor()).numpy()
    duplicate = copy.deepcopy(original)
    duplicate.weight.set_value(duplicate.weight * 0)
    for _ in range(2):
        assert np.ptp(duplicate(tensor()).numpy()) == 0
        assert_array_equal(original(tensor()).numpy(), before)
    assert duplicate.forward.get_traced_count() == 1
    assert list(inspect.signature(original.forward).parameters) in (["x"], ["input"])
    reference = weakref.ref(duplicate)
    del duplicate
    gc.collect()
    assert reference() is None


def test_arguments_are_not_kept_alive():
    function, x = to_static(lambda x: x * x), tensor(True)
    function(x)
    reference = weakref.ref(x)
    del x
    assert reference() is None


def test_input_spec_is_checked():
    function = to_static(lambda x, more: x + more["y"], [InputSpec([None, 3]), {"y": InputSpec([3])}])
    assert_array_equal(function(X[:2], more={"y": X[0]}).numpy(), X[:2] + X[0])
    for x, more in [(X.T, {"y": X[0]}), (X.astype("float64"), {"y": X[0]}), (X, {"y": X}), (X, {})]:
        with pytest.raises(ValueError, match="input_spec"):
            function(x, more)
    with pytest.raises(ValueError, match="2 entries"):
        to_static(lambda x: x, [InputSpec([1]), InputSpec([1])])
    with pytest.raises(TypeError, match="fullgraph"):
        to_static(fullgraph=True)


def absolute(x):
    return x if np.sum(x.tolist()) > 0 else -x


@pytest.mark.filterwarnings("ignore:to_static ran")
def test_reading_data_runs_eagerly_or_is_refused():
    function = to_static(absolute)
    assert [function(paddle.to_tensor(x)).item() for x in (2.0, -3.0, 4.0, -5.0)] == [2, 3, 4, 5]
    with pytest.raises(TypeError, match=r"(?s)test_to_static\.py.*x\.tolist\(\)"):
        to_static(absolute, full_graph=True)(tensor())


def test_a_full_graph_takes_a_tensor_for_its_array():
    def scaled(x):
        array = x.numpy()
        array[0] = 2
        return x * array[0] if array.sum() > 0 else -x

    static = to_static(scaled, full_graph=True)
    assert [static(paddle.to_tensor([1.0, y])).tolist() for y in (3, -9)] == [[2, 6], [-1, 9]]


def test_an_export_splits_by_sizes_that_a_loop_has_collected(tmp_path):
    def centred(rows, counts):
        sizes = []
        for count in counts:
            sizes.append(rows[:count].shape[0])
        parts = []
        for part in rows.split(sizes):
            parts.append(part - part.mean(0))
        return paddle.concat(parts)

    paddle.jit.save(centred, str(tmp_path / "m"), [InputSpec([None, 2]), InputSpec([None], "int32")])
    for counts in ([4], [1, 2, 3]):
        args = paddle.rand([sum(counts), 2]), paddle.to_tensor(counts, "int32")
        assert_allclose(paddle.jit.load(str(tmp_path / "m"))(*args), centred(*args), atol=1e-6)


@pytest.mark.filterwarnings("ignore:to_static ran")
def test_sizes_that_depend_on_data():
    positive, count = to_static(lambda x: x[x > 0] * 2), to_static(lambda x: x[x > 0].shape[0])
    for shift in (0, 1, -9):
        expected = (X + shift)[X + shift > 0]
        assert_allclose(positive(tensor() + shift).numpy(), expected * 2)
        assert count(tensor() + shift) == len(expected)


def test_conversion_can_be_switched_off():
    function = to_static(lambda: paddle.in_dynamic_mode())
    assert not function() and to_static(paddle.jit.not_to_static(lambda: paddle.in_dynamic_mode()))()
    paddle.jit.enable_to_static(False)
    try:
        assert function()
    finally:
        paddle.jit.enable_to_static(True)


def test_calls_inside_a_recording_are_inlined():
    inner = to_static(lambda x: x * 2)
    outer = to_static(lambda x: inner(x) + 1)
    assert_allclose(outer(tensor()).numpy(), X * 2 + 1)
    program = paddle.static.Program()
    paddle.enable_static()
    with paddle.static.program_guard(program):
        y = outer(paddle.static.data("x", [None, 3]))
    paddle.disable_static()
    assert_allclose(paddle.static.Executor().run(program, {"x": X}, [y])[0], X * 2 + 1)
    assert (inner.get_traced_count(), outer.get_traced_count()) == (0, 1)


def test_the_cache_is_bounded():
    function, x = to_static(lambda x, n: x + n), paddle.zeros([])
    assert all(function(x, n).item() == n for n in range(3 * MAX_SIGNATURES))
    assert MAX_SIGNATURES <= function.get_traced_count() <= 2 * MAX_SIGNATURES


def test_threads_share_a_function():
    function = to_static(lambda x: (x * x).sum())

    def slope(n):
        x = paddle.full([1 + n % 3], float(n))
        x.stop_gradient = False
        return paddle.grad(function(x), x)[0].numpy().mean()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(slope, range(40))) == [2 * n for n in range(40)]
    assert function.get_traced_count() in (2, 3)  # by which size came first


def test_shapes_whose_known_sizes_differ_are_unequal_while_recording(tmp_path):
    def widened(x):
        wide = paddle.concat([x, x], 1)
        return wide + x if x.shape == wide.shape or 2 not in x.shape else wide

    paddle.jit.save(widened, str(tmp_path / "m"), [InputSpec([None, 2])])
    assert paddle.jit.load(str(tmp_path / "m"))(paddle.ones([3, 2])).shape == [3, 4]


def test_sizes_may_nest_deeper_than_python_recurses(tmp_path):
    def deep(x):
        for _ in range(150):
            x = paddle.concat([x, x, x[:1]])[::2][1:]
        return x.reshape([x.shape[0], 1])

    x, spec = paddle.arange(5.0), [InputSpec([None])]
    paddle.jit.save(deep, str(tmp_path / "m"), spec)
    assert_array_equal(paddle.jit.load(str(tmp_path / "m"))(x), deep(x))
    assert_array_equal(to_static(deep, spec, full_graph=True)(x), deep(x))


def test_a_range_may_end_at_a_constant_tensor():
    def powers(x):
        rows = [x**power for power in range(paddle.to_tensor(2))]
        for power in range(2, paddle.to_tensor(4)):
            rows.append(x**power)
        return paddle.stack(rows)

    assert_allclose(to_static(powers, full_graph=True)(tensor()), powers(tensor()), rtol=1e-6)


def test_a_list_comprehension_may_have_an_unknown_length(tmp_path):
    def spread(x):
        rows = [row[: index + 1] * sign for index, row in enumerate(x) for sign in (1, -1)]
        return paddle.concat(rows), paddle.concat([paddle.shape(row)[:1] for row in rows])

    spec = [InputSpec([None, 3])]
    paddle.jit.save(spread, str(tmp_path / "m"), spec)
    for function in to_static(spread, spec, full_graph=True), paddle.jit.load(str(tmp_path / "m")):
        for x in tensor(), tensor()[:1]:
            assert [y.tolist() for y in function(x)] == [y.tolist() for y in spread(x)]


@pytest.mark.parametrize("value", [-2, -0.5, float("nan"), 0, 0.5, 3])
def test_a_tensor_is_true_above_zero_and_in_a_full_graph_unless_it_is_zero(value):
    def flags(x):
        return paddle.full([], 1 if x else 0) * 10 + (1 if x.item() else 0)

    x, nonzero = paddle.to_tensor([value]), value != 0
    assert flags(x).item() == to_static(flags)(x).item() == 10 * (value > 0) + nonzero
    assert to_static(flags, full_graph=True)(x).item() == 11 * nonzero
