import re
import sys
from unittest.mock import Mock

import pytest

import paddle
from paddle import callbacks

from api.hapi.toy import Points, build


def evaluations(callback, model, losses):
    callback.set_model(model)
    callback.on_train_begin()
    for loss in losses:
        callback.on_eval_end({"loss": [loss]})
        yield model


def test_early_stopping_saves_each_best_and_stops_after_its_patience():
    stop = callbacks.EarlyStopping(patience=2, min_delta=0.1, verbose=0)
    stop.save_dir = "run"
    seen = evaluations(stop, Mock(stop_training=False), [3, 4, 2, 1.95, float("nan")])
    assert [(m.save.call_count, m.stop_training) for m in seen] == [(1, 0), (1, 0), (2, 0), (2, 0), (2, 1)]


@pytest.mark.parametrize(("patience", "epochs"), [(0, ["0"]), (1, ["0", "1"])])
def test_early_stopping_ends_fit(tmp_path, patience, epochs):
    stop = callbacks.EarlyStopping("acc", patience=patience, verbose=0)
    build(0.0).fit(Points(), Points(), 11, epochs=9, save_dir=tmp_path, verbose=0, callbacks=stop)
    assert sorted(path.stem for path in tmp_path.glob("*.pdparams")) == [*epochs, "best_model", "final"]


def test_only_accuracy_is_taken_to_rise():
    assert [callbacks.EarlyStopping(name).mode for name in ("acc_top1", "auc")] == ["max", "min"]


@pytest.mark.parametrize(
    ("options", "batches"), [({"epochs": 3}, 2), ({"num_iters": 5, "eval_data": Points()}, 3)]
)
def test_a_stop_waits_for_the_epoch_and_evaluations_count_as_iterations(options, batches):
    class Counting(callbacks.Callback):
        count = 0

        def on_train_batch_end(self, step, logs=None):
            self.count += 1
            self.model.stop_training = "epochs" in options

    build().fit(Points(), batch_size=11, verbose=0, callbacks=(counting := Counting()), **options)
    assert counting.count == batches


def test_the_rate_falls_on_plateaus():
    plateau = callbacks.ReduceLROnPlateau(factor=0.5, patience=1, cooldown=2, min_lr=0.3, verbose=0)
    rates = [model._optimizer.get_lr() for model in evaluations(plateau, build(1.0), [2, 1, 1, 1, 1, 1, 1])]
    assert rates == [1, 1, 0.5, 0.5, 0.3, 0.3, 0.3]


@pytest.mark.parametrize(("given", "steps"), [(None, 4), (callbacks.LRScheduler(False, True), 2)])
def test_the_scheduler_steps_by_batch_or_by_epoch(given, steps):
    scheduler = paddle.optimizer.lr.ExponentialDecay(0.1, 0.5)
    build(scheduler).fit(Points(), batch_size=11, epochs=2, verbose=0, callbacks=given)
    assert scheduler.last_epoch == steps


@pytest.mark.parametrize(
    ("verbose", "pattern"),
    [
        (0, r"\A\Z"),
        (1, r"3/3 \[.*loss: [\d.]+ - acc: "),
        (2, r"Epoch 1/1\nstep 2/3 - loss: .*\nstep 3/3 .*\nEval begin...\n.*\n.*\nEval samples: 22\n\Z"),
        (3, "avg_reader_cost"),
    ],
)
def test_progress(capsys, verbose, pattern):
    build().fit(Points(), Points(), batch_size=8, log_freq=2, verbose=verbose)
    assert re.search(pattern, capsys.readouterr().out)


def test_visualdl(monkeypatch):
    monkeypatch.setitem(sys.modules, "visualdl", package := Mock())
    build().fit(Points(), Points(), 11, verbose=0, callbacks=callbacks.VisualDL("logs"))
    package.LogWriter.assert_called_once_with("logs")
    writer = package.LogWriter.return_value
    written = [(call.kwargs["tag"], call.kwargs["step"]) for call in writer.add_scalar.call_args_list]
    assert written[2:] == [("train/loss", 1), ("train/acc", 1), ("eval/loss", 0), ("eval/acc", 0)]
    writer.close.assert_called_once()


@pytest.mark.parametrize("existing", [None, Mock()])
def test_wandb_finishes_only_its_own_run(monkeypatch, existing):
    monkeypatch.setitem(sys.modules, "wandb", package := Mock(run=existing))
    scores = build().evaluate(Points(), 11, verbose=0, callbacks=callbacks.WandbCallback("toy"))
    run = existing or package.init.return_value
    run.log.assert_called_once_with({"eval/loss": scores["loss"][0], "eval/acc": scores["acc"], "epoch": 0})
    assert package.init.called == run.finish.called == (existing is None)
