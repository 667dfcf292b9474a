import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
from paddle import static
from paddle.static.executor import MAX_PLANS_PER_PROGRAM

X = np.arange(6, dtype="float32").reshape(2, 3)


def test_unknown_sizes_change_between_runs(run):
    x = static.data("x", [None, -1])
    y = x.reshape([-1]) * 2
    assert list(x.shape) == [-1, -1] and isinstance(y, static.Variable) and x.stop_gradient
    for array in (X, X.T, X[:0]):
        assert_array_equal(run([y], x=array)[0], array.ravel() * 2)


def test_fetches_are_flattened_and_may_be_names(run):
    x = static.data("x", [2, 3])
    weight = static.create_global_var([1], 7, "int32", name="seven")
    fetched = run([paddle.split(x, 3, 1), [["x"]], "seven", weight], x=X)
    assert [array.shape for array in fetched] == [(2, 1)] * 3 + [(2, 3), (1,), (1,)]
    assert fetched[4] == 7 and run(None) == [] and len(run(x, x=X)) == 1


def test_results_and_feeds_share_no_memory(run):
    x = static.data("x", [2, 3])
    before = x.clone()
    paddle.assign(x + x, x)
    fed = X.copy()
    first, second, doubled = run([before, before, x], x=fed)
    first[:] = -1
    assert_array_equal([fed, second, doubled / 2], [X, X, X])


def test_a_name_may_be_declared_again(run):
    first, second = static.data("x", [2, 3]) + 1, static.data("x", [1], "int64") + 1
    assert_array_equal(run(first, x=X)[0], X + 1)
    assert run(second, x=[4])[0] == 5


@pytest.mark.parametrize(
    ("feed", "error", "message"),
    [
        ({}, ValueError, "needs a feed named 'x'"),
        ({"x": np.ones((1, 2))}, ValueError, "'x' is int32, but got float64"),
        ({"x": np.ones(2, "int32")}, ValueError, r"shape \[-1, 2\], but got \[2\]"),
        ({"x": [[0.5, 1]]}, ValueError, "got float64"),
        ("x", TypeError, "`feed` must be a Mapping"),
    ],
)
def test_bad_feeds(feed, error, message):
    y = static.data("x", [None, 2], "int32") + 1
    with pytest.raises(error, match=message):
        static.Executor().run(feed=feed, fetch_list=[y])


def test_feeds_of_other_sizes_than_declared(run):
    x, rate, ids = static.data("x", [1, 3]), static.data("rate", [1]), static.data("ids", [2], "int64")
    layer = paddle.nn.Linear(3, 1, weight_attr=paddle.nn.initializer.Constant(1.0))
    found = run([layer(x).tanh().atanh() * rate, ids + 1], x=X / 50, rate=50.0, ids=np.array([1, 2], "int32"))
    np.testing.assert_allclose(found[0], X.sum(1, keepdims=True), 1e-5)
    assert_array_equal(found[1], np.array([2, 3], "int64"), strict=True)
    with pytest.raises(ValueError, match="may rely on that size"):
        run([x.sum(0) / x.shape[0]], x=X)


def test_fetched_tensors_have_the_methods_of_dense_tensors():
    (y,) = static.Executor().run(None, {"x": X}, [static.data("x", [2, 3]) * 2], return_numpy=False)
    assert (y.shape(), y.shape, y.lod()) == ([2, 3], [2, 3], [])
    assert_array_equal([np.array(y), y.numpy()], [2 * X] * 2)


def test_bad_fetches(run):
    with static.program_guard(static.Program()):
        foreign = static.data("x", [1])
    for misuse in (lambda: run([foreign]), lambda: foreign + 1):
        with pytest.raises(ValueError, match="another Program"):
            misuse()
    with pytest.raises(RuntimeError, match="no input or variable named 'y'"):
        run(["y"])
    with pytest.raises(TypeError, match="can fetch"):
        run([None])


def test_a_run_before_the_startup_program_is_refused():
    static.create_global_var([1], 0, "float32", name="unread").fill_(1)
    weight = static.create_parameter([2], "float32", "w")
    with pytest.raises(RuntimeError, match="run the startup program first"):
        static.Executor().run(fetch_list=[weight * 2])
    assert static.global_scope().find_var("unread") is None


def test_variables_persist_in_each_scope():
    counter = static.create_global_var([], 0, "int64", persistable=True)
    paddle.increment(counter)
    executor, scopes = static.Executor(), [static.Scope(), static.Scope()]
    for scope in scopes:
        executor.run(static.default_startup_program(), scope=scope)
    counts = [executor.run(fetch_list=[counter], scope=scopes[n])[0] for n in (0, 0, 1, 0)]
    assert counts == [1, 2, 1, 3]
    executor.run(fetch_list=[counter], scope=scopes[0], use_prune=True)
    assert np.array(scopes[0].find_var(counter.name).get_tensor()) == 4


def test_programs_run_in_eager_mode_on_tensors(main):
    y = static.data("x", [2, 3]) * 2
    paddle.disable_static()
    feed = [{"x": paddle.to_tensor(X)}]
    (out,) = static.Executor().run(static.CompiledProgram(main), feed, [y], return_numpy=False)
    assert_array_equal(out.numpy(), X * 2)
    assert paddle.in_dynamic_mode()
    with pytest.raises(RuntimeError, match="enable_static"):
        static.data("z", [1])


def test_a_program_can_grow_between_runs_and_plans_are_bounded(main):
    executor, value = static.Executor(), static.data("x", [2, 3])
    for count in range(1, MAX_PLANS_PER_PROGRAM + 5):
        value = value + 1
        assert_allclose(executor.run(feed={"x": X}, fetch_list=[value])[0], X + count)
    assert executor._runs[main].plan.cache_info().currsize == MAX_PLANS_PER_PROGRAM


def test_random_seed_gives_the_program_its_own_stream(main):
    noise = paddle.rand([4])

    def two_runs(global_seed):
        paddle.seed(global_seed)
        executor = static.Executor()
        return np.array([executor.run(fetch_list=[noise])[0] for _ in range(2)])

    unseeded = two_runs(1)
    assert not np.array_equal(unseeded, two_runs(2))
    main.random_seed = 5
    seeded = two_runs(1)
    assert not np.array_equal(*seeded)
    assert_array_equal(seeded, two_runs(2))
