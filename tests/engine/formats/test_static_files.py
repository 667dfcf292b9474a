"""Static programs and their variables go to files and come back."""

from types import SimpleNamespace

import numpy as np
import pytest

import paddle
from paddle import nn, static

FEED = {"x": np.random.default_rng(0).standard_normal((5, 4), "float32")}


def build(rows=None, rate=0.1):
    main, startup = static.Program(), static.Program()
    with static.program_guard(main, startup), paddle.utils.unique_name.guard():
        x = static.data("x", [rows, 4])
        y = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1D(3), nn.Linear(3, 2))(x)
        loss = (y * y).mean()
        paddle.optimizer.Adam(rate).minimize(loss)
    executor = static.Executor()
    executor.run(startup)

    def train(program=main, fetched=loss):
        return [executor.run(program, FEED, [fetched])[0] for _ in range(2)]

    def predict():
        return executor.run(main.clone(for_test=True), FEED, [y])[0]

    return SimpleNamespace(main=main, x=x, y=y, executor=executor, train=train, predict=predict)


@pytest.fixture
def net():
    paddle.enable_static()
    with static.scope_guard(static.Scope()):
        made = build()
        made.train()
        yield made
    paddle.disable_static()


def test_an_inference_model_is_the_program_in_test_mode(net, tmp_path):
    static.save_inference_model(tmp_path / "m", [net.x], [net.y], net.executor, program=net.main)
    expected = net.predict()
    content = [static.load_from_file(tmp_path / name) for name in ("m.json", "m.pdiparams")]
    for path, files in (tmp_path / "m", (None, None)), (tmp_path, ("m", "m.pdiparams")), (None, content):
        with static.scope_guard(static.Scope()):
            options = dict(zip(("model_filename", "params_filename"), files))
            program, names, outputs = static.load_inference_model(path, net.executor, **options)
            assert names == ["x"]
            np.testing.assert_allclose(net.executor.run(program, FEED, outputs)[0], expected, 1e-5)


def test_a_loaded_program_can_be_trained(net, tmp_path):
    static.save_inference_model(tmp_path / "m", net.x, net.y, net.executor, program=net.main)
    program, _, (y,) = static.load_inference_model(tmp_path / "m", net.executor)
    with static.program_guard(program, static.Program()):
        paddle.optimizer.SGD(0.05).minimize(loss := (y * y).mean())
    before, after = net.train(program, loss)
    assert after < before


def test_a_missing_feed_is_named(net, tmp_path):
    with pytest.raises(ValueError, match=r"\['x'\]"):
        static.save_inference_model(tmp_path / "m", [], [net.y], net.executor, program=net.main)
    assert not list(tmp_path.iterdir())


def test_a_program_is_serialised_in_two_parts(net):
    expected = net.predict()
    pruned = static.normalize_program(net.main, [net.x], [net.y])
    assert len(pruned.persistables()) == 8
    np.testing.assert_array_equal(net.executor.run(pruned, FEED, [net.y])[0], expected)
    data = static.serialize_program(net.x, net.y, program=pruned)
    weights = static.serialize_persistables(net.x, net.y, net.executor, program=pruned)
    with static.scope_guard(static.Scope()):
        program = static.deserialize_persistables(static.deserialize_program(data), weights, net.executor)
        np.testing.assert_allclose(net.executor.run(program, FEED, ["fetch_name_0"])[0], expected, 1e-5)


def test_training_resumes_from_a_checkpoint(net, tmp_path):
    static.save(net.main, tmp_path / "m")
    assert "learning_rate_0" in paddle.load(tmp_path / "m.pdopt")
    expected, state = net.train(), static.load_program_state(tmp_path / "m.pdparams")
    for restore in (lambda x: static.load(x, tmp_path / "m"), lambda x: static.set_program_state(x, state)):
        with static.scope_guard(static.Scope()):
            other = build(rate=0.5)
            restore(other.main)
            np.testing.assert_array_equal(other.train(), expected)


def test_a_checkpoint_that_does_not_fit_changes_nothing(net, tmp_path):
    static.save(net.main, tmp_path / "m")
    net.train()
    expected, state = net.predict(), static.load_program_state(tmp_path / "m")
    with pytest.raises(ValueError, match=r"linear_1\.b_0 has shape"):
        static.set_program_state(net.main, state | {"linear_1.b_0": np.zeros(9, "float32")})
    (tmp_path / "m.pdopt").unlink()
    with pytest.raises(ValueError, match="has no data for"):
        static.load(net.main, tmp_path / "m")
    np.testing.assert_array_equal(net.predict(), expected)


@pytest.mark.parametrize("filename", [None, "all"])
def test_variables_go_to_records(net, tmp_path, filename):
    static.save_vars(net.executor, tmp_path, net.main, filename=filename)
    expected = net.predict()
    for restore in (
        lambda: static.load_vars(net.executor, tmp_path, net.main, filename=filename),
        lambda: static.load(net.main, tmp_path / (filename or ""), net.executor),
    ):
        net.train()
        restore()
        np.testing.assert_array_equal(net.predict(), expected)


def test_a_training_program_keeps_its_updates(net, tmp_path):
    main, startup = static.Program(), static.Program()
    with static.program_guard(main, startup):
        total = static.create_global_var([4], 0, "float32", name="total")
        paddle.assign(total + static.data("x", [5, 4]).sum(0), total)
    net.executor.run(startup)
    paddle.save(main, tmp_path / "main.json")
    loaded = paddle.load(tmp_path / "main.json")
    for _ in range(2):
        net.executor.run(loaded, FEED)
    np.testing.assert_allclose(loaded.state_dict()["total"].numpy(), 2 * FEED["x"].sum(0), 1e-5)
