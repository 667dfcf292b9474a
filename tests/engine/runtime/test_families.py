"""Calls with ever new sizes need only a handful of plans, and get the results of plans of their own."""

import gc
import random
import tracemalloc

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import inference, nn
from paddlewheel.compiler.settings import settings
from paddlewheel.runtime import plan_cache
from paddlewheel.runtime.plan_cache import plan_counts
from paddlewheel.support.caching import RecentlyUsed
from paddlewheel.tensor.dispatch import clear_eager_plans

from engine.ops.sample import noise


@pytest.fixture(autouse=True)
def fresh_plans(monkeypatch):
    monkeypatch.setattr(plan_cache, "MAX_SIGNATURES", 8)  # so that caches are soon full
    with settings.using(verify=True):
        plan_counts.clear()
        yield


def tensor(*shape, tracked=False):
    return paddle.to_tensor(noise(*shape).astype("float32"), stop_gradient=not tracked)


def shuffled(sizes):
    return random.Random(0).sample(list(sizes), len(sizes))


def assert_settles(step, sizes):
    """All sizes need a handful of plans for each one of the first, and the last third adds no memory."""
    step(sizes[0])
    at_first, later = plan_counts.total(), len(sizes) * 2 // 3
    for size in sizes[1 : later // 2]:
        step(size)
    tracemalloc.start()
    try:
        used = []
        for part in sizes[later // 2 : later], sizes[later:]:
            for size in part:
                step(size)
            gc.collect()
            python_only = [tracemalloc.DomainFilter(True, 0)]  # arrays grow with the sizes
            used.append(sum(x.size for x in tracemalloc.take_snapshot().filter_traces(python_only).traces))
    finally:
        tracemalloc.stop()
    assert plan_counts.total() <= 6 * at_first, plan_counts.most_common(3)
    assert used[1] - used[0] < 1 << 20


@pytest.mark.parametrize("is_static", [False, True])
def test_the_stride_of_an_axis_of_size_one_needs_no_plans(is_static):
    layer = nn.Embedding(60, 256)
    embed = paddle.jit.to_static(lambda tokens: layer(tokens)) if is_static else layer
    for length in range(2, 60):
        last = paddle.arange(length).reshape([1, length])[:, -1:]
        np.testing.assert_array_equal(embed(last).numpy()[0, 0], layer.weight.numpy()[length - 1])
    assert max(plan_counts.values()) <= 3, plan_counts.most_common(3)


@paddle.no_grad()
def test_generated_tokens():
    project, cache = nn.Linear(32, 96), [tensor(1, 2, 3, 16)] * 2
    positions, out = tensor(1003, 32), paddle.zeros([1003, 32])

    def step(position):
        query, *new = project(positions[position : position + 1]).reshape([3, 1, 2, 1, 16]).unbind()
        cache[:] = (paddle.concat(pair, 2) for pair in zip(cache, new))
        weights = F.softmax(query @ cache[0].transpose([0, 1, 3, 2]) * 0.25, -1)
        out[position] = (weights @ cache[1]).flatten()

    assert_settles(step, range(3, 1003))


def test_padded_batches():
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0)
    optimizer, batch = paddle.optimizer.SGD(1e-6, layer.parameters()), noise(2, 512, 16).astype("float32")

    def step(length):
        layer(paddle.to_tensor(batch[:, :length].copy())).mean().backward()
        optimizer.step()
        optimizer.clear_grad()

    assert_settles(step, shuffled(range(12, 512)))


class Detector(nn.Layer):
    """The parts of a text detector: a backbone with channel attention, a pyramid, and an upsampling head."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2D(3, 16, 3, 2, 1), nn.BatchNorm2D(16), nn.Hardswish())
        self.down = nn.Sequential(
            nn.Conv2D(16, 32, 1), nn.Conv2D(32, 32, 3, 2, 1, groups=32), nn.Conv2D(32, 16, 1)
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2D(1), nn.Conv2D(16, 16, 1), nn.Hardsigmoid())
        self.head = nn.Sequential(
            nn.Conv2D(16, 16, 3, padding=1), nn.Conv2DTranspose(16, 1, 2, 2), nn.Sigmoid()
        )

    def forward(self, x):
        coarse = self.down(fine := self.stem(x))
        return self.head(fine + F.interpolate(coarse * self.gate(coarse), scale_factor=2))


@pytest.fixture
def predictor(tmp_path):
    (model := Detector()).eval()
    paddle.jit.save(model, tmp_path / "m", [paddle.static.InputSpec([1, 3, None, None])])
    return lambda: inference.create_predictor(inference.Config(tmp_path, "m"))


def test_pages(predictor):
    engine, page = predictor(), noise(1, 3, 320, 320).astype("float32")
    sizes = shuffled([(height, width) for height in range(64, 320, 8) for width in range(64, 320, 16)])[:500]
    plan_counts.clear()
    assert_settles(lambda size: engine.run([paddle.to_tensor(page[..., : size[0], : size[1]].copy())]), sizes)


def test_a_predictor_gives_the_same_bits_whatever_came_before(predictor):
    engine = predictor()
    for height, width in (64, 96), (32, 48), (128, 200), (8, 8), (96, 96), (100, 60), (4, 300):
        page = tensor(1, 3, height, width)
        assert engine.run([page])[0].numpy().tobytes() == predictor().run([page])[0].numpy().tobytes()


def test_eager_calls_give_the_same_bits_whatever_came_before():
    def gradients(rows, columns):
        x, y = tensor(rows, columns, tracked=True), tensor(columns, rows, tracked=True)
        out = F.softmax(x @ y).var(0) + F.layer_norm(x, [columns]).exp().mean()
        (slope,) = paddle.grad(out.sum(), x, create_graph=True)
        return [each.numpy().tobytes() for each in (out, *paddle.grad(slope.square().sum(), [x, y]))]

    sizes = [(3, 5), (40, 70), (41, 70), (130, 130), (2, 9), (7, 200), (150, 97)]
    in_turn = [gradients(*size) for size in sizes]
    for size, expected in zip(sizes, in_turn):
        clear_eager_plans()
        assert gradients(*size) == expected


def test_integers_that_change_are_run_time_values():
    out, row = tensor(300, 8, tracked=True) * 1, tensor(8, tracked=True)
    for number in range(2, 200):
        out[number] = row
        assert F.pad(row, [number, 3]).shape == [number + 11]
        assert paddle.arange(number, 2 * number).tolist() == list(range(number, 2 * number))
        assert paddle.arange(0.5, number).shape == paddle.zeros([number]).shape == [number]
        assert row.expand([number, 8]).shape == [number, 8]
    out.sum().backward()
    assert row.grad.tolist() == [198] * 8
    assert max(plan_counts.values()) <= 6, plan_counts.most_common(3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda n, m: tensor(n, 300) + tensor(m, 300),
            ValueError,
            r"add: shapes \[90, 300\] and \[91, 300\]",
        ),
        (lambda n, m: tensor(70, n) @ tensor(m, 70), ValueError, "matmul: .* needs that many rows, not 91"),
        (lambda n, m: paddle.topk(tensor(200, n), m), ValueError, "topk: .*91"),
        (lambda n, m: tensor(n, 300)[paddle.to_tensor([m - 1])], IndexError, "index 90 .* size 90"),
    ],
)
def test_a_bad_call_gets_the_error_of_its_op(call, error, message):
    for size in (80, 85, 88, 90):
        call(size, size)
    with pytest.raises(error, match=message):
        call(90, 91)


def test_a_cache_evicts_by_use():
    cache = RecentlyUsed(4)
    cache.add("hot", True)
    for number in range(100):
        cache.add(number, True)
        assert cache.get("hot") or cache.recall("hot")
    assert not (cache.get(0) or cache.recall(0))


def test_more_sizes_than_a_cache_holds_need_no_more_plans():
    for size in [*range(100, 100 + 3 * plan_cache.MAX_SIGNATURES)] * 2:
        F.softmax(paddle.to_tensor(np.ones([size, 8], "float32")))
    assert plan_counts["softmax"] == 2


def test_a_switch_tells_why_a_call_is_planned_again(capsys):
    with settings.using(explain=True):
        for x in tensor(200, 200), tensor(300, 200), tensor(400, 200), tensor(2, 200), tensor(300, 200).T:
            paddle.maximum(x, x[0, 0]).astype("float64")
    lines = [line for line in capsys.readouterr().err.splitlines() if "planned cast again" in line]
    assert "have begun to vary" in lines[0]
    assert "is_worth_compiling" in lines[1] and "is now 2, and must be at least" in lines[1]
    assert "has shape [200, 300]" in lines[2]
