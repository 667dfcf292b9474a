import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
import paddle.nn.functional as F
from paddle import nn, static
from paddle.static.nn import case, cond, switch_case

from engine.ops.control.agreement import assert_agrees, building, run

X = np.array([0.5, -1.5, 2.0])
BOTH = (X,), (-X,)


@dataclasses.dataclass
class Box:
    content: object


def test_values_and_gradients_of_nested_branches():
    def function(x):
        y = paddle.tanh(x)
        return cond(x.sum() > 0, lambda: cond(x[0] > 1, lambda: x * y, lambda: y * y), lambda: x * 3)

    results = assert_agrees(function, *BOTH, (X * 3,), order=2, unknown=True)
    assert_allclose([r[0] for r in results], [np.tanh(X) ** 2, -3 * X, 3 * X * np.tanh(3 * X)])


def test_structures_constants_and_numbers():
    def function(x):
        out = cond(
            x.sum() > 0,
            lambda: {"a": [x, None], "b": Box(x.sum()), "name": "same", "n": 3},
            lambda: {"n": 3, "name": "same", "b": Box(x.max()), "a": (x * 2, None)},
        )
        np.testing.assert_equal((out["a"][1], out["name"], out["n"]), (None, "same", 3))
        return out["a"][0], out["b"].content * cond(x[0] > 0, lambda: 2, lambda: 0.5)

    assert_agrees(function, *BOTH)


def test_a_number_takes_the_type_of_the_other_branch():
    with building():
        x = static.data("x", [1], "float64")
        assert_array_equal(run(cond(x > 0, lambda: x, lambda: 0), x=[-1.0])[0], [0.0], strict=True)


def test_branches_of_different_sizes():
    assert_agrees(
        lambda x: cond(x.sum() > 0, lambda: x[:2] * x[1:], lambda: paddle.tile(x, [2])), *BOTH, order=2
    )


def test_the_branch_that_is_not_taken_does_no_harm():
    assert_agrees(lambda x: cond(x[0] > 0, lambda: paddle.sqrt(x[0]), lambda: x[1]), *BOTH)
    assert_agrees(lambda x, i: cond(i < 3, lambda: x[i], lambda: x[0]), (X, 1), (X, 9))


@pytest.mark.filterwarnings("ignore:to_static ran")
def test_only_a_graph_copies_the_results():
    def function(x):
        y = x * 1
        cond(x.sum() > 0, lambda: y, lambda: y).add_(x)
        return y

    callees = function, paddle.jit.to_static(function), paddle.jit.to_static(function, full_graph=True)
    assert [callee(paddle.ones([])).item() for callee in callees] == [2, 2, 1]


def test_writes_to_outer_values_and_their_views():
    def function(x):
        y, total, count = x * x, paddle.zeros([3], "float64"), paddle.zeros([1], "int32")
        tail = y[1:]

        def then():
            tail.multiply_(x[:2])
            paddle.increment(count)

        def otherwise():
            paddle.assign(y * 2, total)
            cond(x[0] < -1, lambda: y.__setitem__(0, 9.0))

        cond(x.sum() > 0, then, otherwise)
        return y, tail, total, count

    assert_agrees(function, *BOTH, (-3 * X,), order=2, in_program=False)


@pytest.mark.parametrize("how", ["no_grad", "stop_gradient", "detach", "unseen write", "detached write"])
def test_stopped_gradients(how):
    def function(x):
        y = x * x

        def then():
            z = paddle.sin(x)
            if how == "no_grad":
                with paddle.no_grad():
                    z = z * y
            elif how == "stop_gradient":
                z.stop_gradient = True
            elif how == "detach":
                z = z.detach()
            elif how == "unseen write":
                with paddle.no_grad():
                    y.add_(z)
            else:
                y.detach().add_(z.detach())
            return z * y

        return cond(x.sum() > 0, then, lambda: x), y

    assert_agrees(function, *BOTH, in_program="write" not in how)


def test_only_results_that_a_gradient_passes_through_have_a_history():
    with building():
        x = static.data("x", [3], "float32")
        x.stop_gradient = False
        results = cond(x[0] > 0, lambda: (x.detach(), x), lambda: (paddle.ones([3]), paddle.ones([3])))
    assert [y.stop_gradient for y in results] == [True, False]


def test_a_gradient_inside_a_branch_follows_the_history_outside():
    def function(x):
        y = x * x
        return cond(x.sum() > 0, lambda: paddle.grad((y * x).sum(), x, create_graph=True)[0], lambda: y)

    assert_allclose(assert_agrees(function, *BOTH)[0][0], 3 * X**2)


def test_random_numbers_are_those_of_eager_mode():
    def function(x):
        noise = lambda: paddle.rand([3], "float64")  # noqa: E731
        return noise(), cond(x.sum() > 0, lambda: F.dropout(x * noise()), lambda: x), noise()

    assert_agrees(function, *BOTH, (X,), order=2)


def test_layers_made_in_a_branch_train_and_switch_to_test_mode():
    data = np.random.default_rng(0).normal(3, 1, (16, 2)).astype("float32")
    with building() as main:
        x, flag = static.data("x", [-1, 2]), static.data("flag", [], "bool")
        network = lambda: nn.Sequential(nn.BatchNorm1D(2), nn.Dropout(0.1), nn.Linear(2, 2))(x)  # noqa: E731
        loss = paddle.square(cond(flag, network, lambda: x) - 1).mean()
        paddle.optimizer.SGD(0.1).minimize(loss)
        testing = main.clone(for_test=True)
        run([], static.default_startup_program())

        def state():
            return np.concatenate([value.numpy().ravel() for value in main.state_dict().values()])

        before = state()
        tested = [run(loss, testing, x=data, flag=True)[0] for _ in range(2)]
        run(loss, x=data, flag=False)
        assert tested[0] == tested[1]
        assert_array_equal(state(), before)
        for _ in range(40):
            run(loss, x=data, flag=True)
        assert run(loss, testing, x=data, flag=True)[0] < 0.05 < tested[0]


def test_an_optimizer_step_in_a_branch_is_left_out_of_a_test_clone():
    with building() as main:
        flag = static.data("flag", [], "bool")
        weight = static.create_parameter([], "float32", default_initializer=nn.initializer.Constant(1))
        loss = weight * weight
        cond(flag, lambda: paddle.optimizer.SGD(0.25).minimize(loss) and None)
        testing = main.clone(for_test=True)
        run([], static.default_startup_program())
        steps = [(main, False), (testing, True), (main, True), (main, False)]
        assert [run(loss, program, flag=flag)[0] for program, flag in steps] == [1, 1, 1, 0.25]


def test_a_converted_layer_updates_its_buffers_in_a_branch():
    def outcome(convert):
        norm = nn.BatchNorm1D(1)
        function = convert(lambda x: cond(x.sum() > 0, lambda: norm(x) ** 3, lambda: x * norm.weight))
        for sign in (1, -1, 1):
            function(paddle.to_tensor(sign * X[:, None], "float32")).sum().backward()
        assert norm._mean.stop_gradient
        return [norm._mean.numpy(), norm.weight.grad.numpy()]

    assert_allclose(outcome(paddle.jit.to_static), outcome(lambda function: function), rtol=1e-5)


def test_case_takes_the_first_that_holds():
    def function(x):
        pairs = [(x[0] > 1, lambda: x * 2), (x[0] > 0, lambda: x * 3), (x[0] > 5, lambda: x * 4)]
        return case(pairs), case(pairs, lambda: x * 5)

    results = assert_agrees(function, (3 * X,), *BOTH)
    assert [(r[0][2], r[1][2]) for r in results] == [(12, 12), (6, 6), (-8, -10)]


def test_switch_case():
    def function(i):
        fills = [lambda n=n: paddle.full([], n, "int32") for n in range(20)]
        keyed = {7: fills[7], -2: fills[2]}
        return switch_case(i, fills), switch_case(i, keyed), switch_case(i, list(keyed.items()), fills[0])

    results = assert_agrees(function, *[(np.array([i], "int32"),) for i in (7, -2, 3)], order=0)
    assert [list(r[:3]) for r in results] == [[7, 7, 7], [19, 2, 2], [3, 7, 0]]


@pytest.mark.parametrize(
    "then, otherwise, error, message",
    [
        (lambda x: [x, {"a": x}], lambda x: [x, {"b": x}], ValueError, r"at result\[1\]: a dict of \['a'\]"),
        (lambda x: [x, x], lambda x: [x], ValueError, "a list of 2 against a list of 1"),
        (lambda x: Box(x), lambda x: Box(None), ValueError, r"result.content .* float32\[2\] and None"),
        (lambda x: x, lambda x: x.sum(), ValueError, r"one rank, but got float32\[2\] and float32\[\]"),
        (lambda x: x, lambda x: x.astype("float16"), TypeError, "one dtype"),
        (lambda x: x.astype("int32"), lambda x: "one", ValueError, "'one'"),
    ],
)
def test_mismatched_branches(then, otherwise, error, message):
    with building(), pytest.raises(error, match=message):
        x = static.data("x", [2])
        cond(x[0] > 0, lambda: then(x), lambda: otherwise(x))


def test_errors_use_return_names():
    with building(), pytest.raises(ValueError, match="total of the branches"):
        x = static.data("x", [2])
        cond(x[0] > 0, lambda: (x, x), lambda: (x, None), return_names=["part", "total"])


def test_mixed_precision_promotes_with_a_warning():
    with building(), paddle.amp.auto_cast():
        x = static.data("x", [1, 1])
        with pytest.warns(UserWarning, match="promoted to float32"):
            y = cond(x > 0, lambda: x @ x, lambda: x)
        assert_array_equal(run(y, x=[[3.0]])[0], np.float32([[9]]), strict=True)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda x: cond(x > 0, list, list), ValueError, "one element"),
        (lambda x: cond("yes", list, list), TypeError, "must be a Tensor"),
        (lambda x: cond(x[0] > 0, x), TypeError, "`true_fn` must be a function"),
        (lambda x: case([]), ValueError, "empty"),
        (lambda x: case([x[0] > 0]), TypeError, "pairs"),
        (lambda x: switch_case(x[0], [list]), TypeError, "integer"),
        (lambda x: switch_case(x[0], [(1, list), (1, list)]), ValueError, "twice"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(paddle.ones([2]))
