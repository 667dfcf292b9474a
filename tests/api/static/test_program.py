import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
from paddle import nn, static

X = np.random.default_rng(0).standard_normal((4, 3)).astype("float32")


def test_ops_variables_and_text(main):
    x = static.data("x", [None, 3])
    weight = static.create_parameter([3, 2], "float32", "w")
    static.create_global_var([1], 0, "float32")
    with static.name_scope("head"):
        y = paddle.matmul(x, weight)
    names = [op.name() for op in main.global_block().ops]
    assert names == ["builtin.parameter", "builtin.parameter", "pd_op.data", "pd_op.matmul"]
    assert [p.name for p in main.global_block().all_parameters()] == ["w"]
    assert [list(v.shape) for v in main.list_vars()] == [[-1, 3], [1], [3, 2], list(y.shape)]
    assert "'x': float32[-1, 3]" in str(main) and "matmul(" in str(main)


def test_state_dict_is_live_and_loads_whole_or_not_at_all(main, run):
    weight = static.create_parameter([2], "float32", "w")
    static.create_global_var([1], 3, "int64", name="step")
    (initial,) = run([weight])
    state = main.state_dict()
    assert (list(main.state_dict("param")), list(main.state_dict("opt"))) == (["w"], ["step"])
    with pytest.raises(ValueError, match="step has shape"):
        main.set_state_dict({"w": np.zeros(2, "float32"), "step": np.zeros(2, "int64")})
    assert_array_equal(run([weight])[0], initial)
    with pytest.warns(UserWarning, match="other"):
        main.set_state_dict({"w": np.ones(2, "float32"), "other": X})
    assert_array_equal(run([weight])[0], [1, 1])
    assert_array_equal(state["w"], [1, 1])


def test_a_view_and_its_base_do_not_see_each_others_writes(run):
    base = static.data("x", [None, 3]) * 1
    first, columns = base[0], base.transpose([1, 0])
    base[0] = base[-1]
    base[-1] = static.nn.cond(base.sum() > -99, lambda: first, lambda: -first)
    columns[2] = 5
    found = run([base, first, columns], x=X)
    for actual, expected in zip(found, [X[[3, 1, 2, 0]], X[0], [*X.T[:2], [5] * 4]], strict=True):
        assert_array_equal(actual, expected)


def test_in_place_forms_only_give_their_result(run):
    x = static.data("x", [None, 3]) * 1
    with pytest.warns(UserWarning, match="add_ writes nothing"):
        doubled = x.add_(x)
    assert x.flatten_().ndim == x.ndim - 1
    assert_array_equal(run([x, doubled], x=X), [X, 2 * X])


def test_clone_for_test_neither_trains_nor_drops(main, run):
    linear, norm = nn.Linear(3, 3), nn.BatchNorm1D(3)
    y = nn.Dropout(0.5)(norm(linear(static.data("x", [None, 3]))))
    paddle.optimizer.SGD(0.1).minimize((y * y * y).mean())
    test = main.clone(for_test=True)
    run([y], x=X)
    state = {name: np.array(tensor._data) for name, tensor in main.state_dict().items()}
    w, b, scale, shift, mean, variance = (state[p.name] for p in (*linear.parameters(), *norm.parameters()))
    assert np.any(mean) and np.any(shift)
    for _ in range(2):
        expected = (X @ w + b - mean) / np.sqrt(variance + 1e-5) * scale + shift
        assert_allclose(run([y], test, x=X)[0], expected, rtol=1e-4, atol=1e-6)


def test_clones_grow_apart(main, run):
    x = static.data("x", [4, 3])
    clone = main.clone()
    with static.program_guard(clone):
        y = x + 1
    assert main.num_ops() == 1
    assert_array_equal(run([y], clone, x=X)[0], X + 1)


@pytest.mark.parametrize(
    ("shape", "error"), [(3, TypeError), ([1.5], TypeError), ([-2], ValueError), (None, TypeError)]
)
def test_bad_shapes(shape, error):
    for declare in (static.InputSpec, lambda shape: static.data("x", shape)):
        with pytest.raises(error, match="`shape`"):
            declare(shape)


def test_input_spec():
    spec = static.InputSpec([None, 3], "int64", "x")
    assert repr(spec) == "InputSpec(shape=(-1, 3), dtype=paddle.int64, name=x, stop_gradient=False)"
    assert spec == static.InputSpec.from_tensor(static.data("x", [-1, 3], "int64"))
    assert spec.unbatch().batch(4).shape == (4, 3)
    assert static.InputSpec.from_numpy(X) == static.InputSpec([4, 3]) != spec


def test_cpu_places(monkeypatch):
    monkeypatch.setenv("CPU_NUM", "3")
    assert [len(static.cpu_places()), len(static.cpu_places(2))] == [3, 2]


def test_parameters_are_listed_latest_first(main, tmp_path, run):
    first, second = (static.create_parameter([1], "float32", name) for name in "ab")
    loss = (first * second * (x := static.data("x", [1], lod_level=1))).sum()
    assert [p.name for p in main.global_block().all_parameters()] == ["b", "a"]
    assert [p.name for p, _ in static.append_backward(loss)] == ["b", "a"]
    assert (main.parameters_num(), main.get_parameter_value_by_name("a").name) == (2, "a")
    run([], x=[1.0])
    static.save_inference_model(tmp_path / "m", [x], [loss], None)
    loaded, _, _ = static.load_inference_model(tmp_path / "m", None)
    assert [p.name for p in loaded.global_block().all_parameters()] == ["a", "b"]  # as in the file


def test_a_program_that_has_run_is_put_in_test_mode(main):
    y, executor = paddle.nn.functional.dropout(static.data("x", [2, 3]), 1.0), static.Executor()
    assert not executor.run(main, {"x": X}, [y])[0].any()
    main.set_is_test_attr()
    assert_array_equal(executor.run(main, {"x": X}, [y])[0], X)


def test_an_inner_scope_sees_the_outer_one(run):
    doubled = static.create_global_var([1], 3, "float32", name="v") * static.data("x", [1])
    (fed := paddle.base.core.DenseTensor()).set(np.float32([2]), paddle.CPUPlace())
    run([], x=fed)
    inner = static.global_scope().new_scope()
    assert static.Executor().run(None, {"x": fed}, [doubled], scope=inner) == [6]
    inner.var("v").get_tensor().set(np.float32([5]))
    assert (static.Executor().run(None, {"x": fed}, [doubled], scope=inner), run([doubled], x=fed)) == (
        [10],
        [6],
    )
    assert (inner.local_var_names(), inner.size()) == (["v"], 1)
    inner.erase(["v"])
    assert inner.find_var("v") is static.global_scope().find_var("v")
