"""What is dropped is freed, and caches stay within their limits. `make leaks` measures long runs."""

import gc
import itertools
import weakref
from collections import deque

import pytest

import paddle
from paddle import inference, nn
from paddlewheel.ir.op import OPS
from paddlewheel.runtime import plan_cache
from paddlewheel.tensor import dispatch


def train(model):
    optimizer = paddle.optimizer.Adam(parameters=model.parameters())
    model(paddle.randn([64, 64])).sum().backward()
    optimizer.step()


def growth(step, warm_up, count):
    """How many more objects are alive after `count` further steps, besides the counters of unique names."""
    alive = []
    for numbers in range(warm_up), range(warm_up, warm_up + count):
        for number in numbers:
            step(number)
        gc.collect()
        alive.append(sum(type(each) is not itertools.count for each in gc.get_objects()))
    return alive[1] - alive[0]


@pytest.mark.parametrize("convert", [lambda model: model, paddle.jit.to_static], ids=["eager", "static"])
def test_a_dropped_model_is_freed(convert):
    train(model := convert(nn.Linear(64, 64)))
    weights = weakref.ref(model.weight._data)
    del model
    gc.collect()
    assert weights() is None
    assert growth(lambda _: train(convert(nn.Linear(64, 64))), 3, 20) < 20


def test_eager_plans_are_bounded_over_all_ops(monkeypatch):
    monkeypatch.setattr(dispatch, "MAX_EAGER_PLANS", 10)
    monkeypatch.setattr(dispatch, "_plans_by_age", deque())
    before = sum(len(each.plans) for each in OPS.values())
    for size in range(1000, 1030):
        assert paddle.ones([size]).cumsum().max() == size
    assert sum(len(each.plans) for each in OPS.values()) <= before + 10


def test_a_predictor_forgets_old_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(plan_cache, "MAX_PLANS", 2)
    monkeypatch.setattr(dispatch, "MAX_EAGER_PLANS", 0)
    monkeypatch.setattr(dispatch, "_plans_by_age", deque())
    paddle.jit.save(nn.Conv2D(8, 8, 3), tmp_path / "m", [paddle.static.InputSpec([1, 8, None, 32])])
    predictor = inference.create_predictor(inference.Config(tmp_path, "m"))
    assert growth(lambda number: predictor.run([paddle.ones([1, 8, 32 + number, 32])]), 30, 40) < 40


def test_a_forgotten_plan_is_freed_without_the_cycle_collector():
    x = paddle.ones([301, 307])
    OPS["cumsum"].plans.clear()
    x.cumsum(0)
    gc.collect()
    OPS["cumsum"].plans.clear()
    assert gc.collect() == 0
