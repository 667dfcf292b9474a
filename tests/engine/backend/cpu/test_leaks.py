"""What is dropped is freed, and caches stay within their limits. `make leaks` measures long runs."""

import gc
import itertools
import weakref

import numpy as np
import pytest

import paddle
from paddle import inference, nn
from paddlewheel.backend.cpu import memory
from paddlewheel.runtime import plan_cache
from paddlewheel.support.caching import RecentlyUsed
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
        memory.release_idle()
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
    monkeypatch.setattr(dispatch, "_plans", RecentlyUsed(10))
    x = paddle.ones([3])
    assert growth(lambda number: paddle.nn.functional.leaky_relu(x, number / 100), 40, 40) < 40


def test_a_predictor_forgets_old_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(plan_cache, "MAX_SIGNATURES", 2)
    paddle.jit.save(nn.Conv2D(8, 8, 3), tmp_path / "m", [paddle.static.InputSpec([1, 8, None, 32])])
    predictor = inference.create_predictor(inference.Config(tmp_path, "m"))
    images = [paddle.to_tensor(np.ones([1, 8, 32 + number, 32], "float32")) for number in range(70)]
    assert growth(lambda number: predictor.run([images[number]]), 30, 40) < 40


def test_a_forgotten_plan_is_freed_without_the_cycle_collector():
    x = paddle.ones([301, 307])
    dispatch.clear_eager_plans()
    x.cumsum(0), x[1:].cumsum(0)
    gc.collect()
    dispatch.clear_eager_plans()
    assert gc.collect() == 0
