import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.static import InputSpec

from api.hapi.toy import Points, X, Y, build, weights


class Stream(paddle.io.IterableDataset):
    def __iter__(self):
        return zip(X, Y)


@pytest.mark.parametrize("data", [Points(), Stream()], ids=["dataset", "stream"])
@pytest.mark.parametrize("period", [1, 4])
def test_fit_equals_a_loop_by_hand(data, period):
    model, twin = build(), build()
    model.fit(data, batch_size=4, epochs=2, shuffle=False, verbose=0, accumulate_grad_batches=period)
    for _ in range(2):
        for step in range(6):
            x, y = (paddle.to_tensor(each[4 * step : 4 * step + 4]) for each in (X, Y))
            nn.functional.cross_entropy(twin.network(x), y).backward()
            if (step + 1) % period == 0 or step == 5:
                twin._optimizer.step()
                twin._optimizer.clear_grad()
    np.testing.assert_array_equal(weights(model), weights(twin))


def test_evaluate_and_predict_cover_all_batches():
    model = build()
    (loss,), _ = model.eval_batch(X[20:], Y[20:])
    model._metrics[0].reset()
    _, (accuracy,) = model.eval_batch(X, Y)
    assert model.evaluate(Points(), 5, verbose=0) == {"loss": [pytest.approx(loss)], "acc": accuracy}
    (first,), _ = model.eval_batch(X[:5], Y[:5])
    assert model.evaluate(Points(), 5, verbose=0, num_iters=1)["loss"] == [pytest.approx(first)]
    (batches,) = model.predict(Points(), 10, verbose=0)
    assert [len(batch) for batch in batches] == [10, 10, 2]
    (stacked,) = model.predict(Points(), 10, stack_outputs=True, verbose=0)
    np.testing.assert_allclose(stacked, model.predict_batch(X)[0], atol=1e-6)


def test_num_iters_counts_across_epochs():
    steps = []

    class Counter(paddle.callbacks.Callback):
        def on_train_batch_end(self, step, logs=None):
            steps.append((step, logs["batch_size"]))

    build().fit(Points(), batch_size=10, num_iters=4, verbose=0, callbacks=Counter())
    assert steps == [(0, 10), (1, 10), (2, 2), (0, 10)]


@pytest.mark.parametrize("amp", [None, "O1", "O2", {"level": "O1", "dtype": "bfloat16"}], ids=str)
def test_a_resumed_run_continues_bit_for_bit(tmp_path, amp):
    def new(seed):
        return build(paddle.optimizer.lr.ExponentialDecay(0.05, 0.9), seed=seed, amp_configs=amp)

    model, resumed = new(0), new(1)
    before = model.evaluate(Points(), 22, verbose=0)["loss"]
    model.fit(Points(), batch_size=4, epochs=2, verbose=0, save_dir=tmp_path / "größe")
    resumed.load(tmp_path / "größe" / "final.pdparams")
    for each in (model, resumed):
        each.fit(Points(), batch_size=4, verbose=0)
    np.testing.assert_array_equal(weights(model), weights(resumed))
    assert model.evaluate(Points(), 22, verbose=0)["loss"] < before


def test_a_checkpoint_that_does_not_fit_changes_nothing(tmp_path):
    build().save(tmp_path / "a")
    other = paddle.Model(nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3)))
    before = weights(other)
    with pytest.raises(ValueError, match=r"2\.weight"):
        other.load(tmp_path / "a")
    np.testing.assert_array_equal(weights(other), before)
    with pytest.warns(UserWarning, match="skipped"):
        other.load(tmp_path / "a", skip_mismatch=True)
    np.testing.assert_array_equal(weights(other)[:40], weights(build())[:40])


@pytest.mark.parametrize("amp", [None, "O2"])
def test_save_for_inference_takes_any_batch_size(tmp_path, amp):
    model = build(amp_configs=amp)
    with pytest.raises(RuntimeError, match="inputs are unknown"):
        model.save(tmp_path / "net", training=False)
    model.train_batch(X[:3], Y[:3])
    model.save(tmp_path / "net", training=False)
    found = paddle.jit.load(tmp_path / "net")(paddle.to_tensor(X))
    np.testing.assert_allclose(found.numpy(), model.predict_batch(X)[0], atol=2e-3)


def test_a_model_built_in_static_mode_trains_alike():
    eager = build()
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
            net = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
            model = paddle.Model(net, InputSpec([None, 4], name="x"), InputSpec([None, 1], "int64"))
            model.prepare(paddle.optimizer.Adam(0.1), nn.CrossEntropyLoss())
            net.set_state_dict(eager.network.state_dict())
            model.fit(Points(), batch_size=4, verbose=0)
            assert not paddle.in_dynamic_mode()
    finally:
        paddle.disable_static()
    eager.fit(Points(), batch_size=4, verbose=0)
    np.testing.assert_array_equal(weights(model), weights(eager))


def test_only_the_first_rank_prints_and_saves(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(paddle.distributed, "get_rank", lambda: 1)
    build().fit(Points(), Points(), batch_size=11, save_dir=tmp_path / "run")
    assert capsys.readouterr().out == ""
    assert not list(tmp_path.iterdir())


def test_bad_settings_are_refused():
    with pytest.raises(AssertionError, match="prepare"):
        paddle.Model(nn.Linear(4, 2)).fit(Points())
    with pytest.raises(ValueError, match="typo"):
        build(amp_configs={"typo": 1})
    with pytest.raises(ValueError, match="accumulate_grad_batches"):
        build().fit(Points(), accumulate_grad_batches=0)
    with pytest.raises(TypeError, match="one epoch"):
        build().fit(iter([(X, Y)]), epochs=2)
