"""What a step costs the host: launches, graphs and copies, as the emulator counts them."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddlewheel.runtime.plan_cache import plan_counts

from engine.backend.cuda.test_devices import GPU, IMAGES, LABELS


def network():
    return nn.Sequential(nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.Flatten(), nn.Linear(128, 9))


def steady(traffic, step):
    for _ in range(8):
        traffic.clear()
        step()
    return traffic


def test_an_eager_op_is_one_launch_and_a_view_is_none(traffic):
    x = paddle.ones([4, 6]).cuda()
    assert steady(traffic, lambda: (x * 2).reshape([2, -1, 3]).transpose([2, 0, 1])[1:, 0]) == {"launches": 1}


def test_a_programs_training_step_is_one_graph(traffic):
    main, startup = paddle.static.Program(), paddle.static.Program()
    paddle.set_device("gpu")
    feed = {"x": paddle.to_tensor(IMAGES), "y": paddle.to_tensor(LABELS)}
    rate, executor = paddle.optimizer.lr.ExponentialDecay(0.1, 0.9), paddle.static.Executor(GPU)
    paddle.enable_static()
    try:
        with paddle.static.program_guard(main, startup), paddle.static.scope_guard(paddle.static.Scope()):
            x, y = (paddle.static.data(name, x.shape, x.dtype) for name, x in feed.items())
            paddle.optimizer.Adam(rate).minimize(
                loss := F.cross_entropy(F.dropout(network()(F.dropout(x))), y)
            )
            executor.run(startup)
            counts = steady(
                traffic, lambda: (executor.run(main, feed, [loss], return_numpy=False), rate.step())
            )
    finally:
        paddle.disable_static()
    assert (counts["graphs"], counts["launches"], counts["downloaded"]) == (1, 0, 0)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_training_step_never_waits(traffic, is_compiled):
    paddle.set_device("gpu")
    net, x, y = network(), paddle.to_tensor(IMAGES), paddle.to_tensor(LABELS)
    forward = paddle.jit.to_static(net, full_graph=True) if is_compiled else net
    optimizer = paddle.optimizer.Adam(parameters=net.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1))

    def step():
        F.cross_entropy(forward(x), y).backward()
        optimizer.step()
        optimizer.clear_grad()

    counts = steady(traffic, step)
    assert counts["graphs"] >= 3 and not counts["downloaded"] and not counts["uploaded"]


def test_a_graph_reads_the_present_inputs():
    function = paddle.jit.to_static(lambda x: F.softmax(x @ x.T).sum(0), full_graph=True)
    kept = []
    for number in range(12):
        x = paddle.to_tensor(np.linspace(0, number, 90, dtype="float32").reshape(9, 10) / 9)
        kept += [x.cuda()] * (number % 5 == 0)
        np.testing.assert_allclose(function(x.cuda()).numpy(), function(x).numpy(), rtol=1e-4, atol=1e-6)


def test_new_sizes_need_few_plans():
    paddle.set_device("gpu")
    net = paddle.jit.to_static(network()[:3], [paddle.static.InputSpec([2, 3, 6, None])], full_graph=True)
    before = plan_counts.total()
    for width in range(20, 40):
        assert net(paddle.ones([2, 3, 6, width])).sum(-1).shape == [2, 8, 4]
    assert plan_counts.total() - before < 20
