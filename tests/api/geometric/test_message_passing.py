import tracemalloc

import numpy as np
import pytest

import paddle
from paddle import geometric, incubate, to_tensor
from paddlewheel.backend.cpu.memory import release_idle

from modes import in_every_mode

RANDOM = np.random.default_rng(0)
SOURCES, TARGETS = RANDOM.integers(50, size=1500), RANDOM.integers(49, size=1500)
OPERATIONS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}


def reduced(messages, targets, count, how):
    inboxes = (messages[targets == node] for node in range(count))
    return np.stack([getattr(np, how)(x, 0) if len(x) else np.zeros(messages.shape[1:]) for x in inboxes])


@in_every_mode
@pytest.mark.parametrize(("operation", "how"), list(zip(OPERATIONS, ("min", "max", "sum", "mean"))))
def test_messages(run, operation, how):
    def function(x, y, src, dst):
        return (
            geometric.send_u_recv(x, src, dst, how, paddle.shape(x)[0] + 2),
            geometric.send_ue_recv(x, y, src, dst, operation, how),
            geometric.send_uv(x, y, src, dst, operation),
            getattr(incubate, f"segment_{how}")(y, dst),
        )

    x, y = RANDOM.random((50, 2, 5)), RANDOM.random((1500, 2, 1)) + 1
    expected = (
        reduced(x[SOURCES], TARGETS, 52, how),
        reduced(OPERATIONS[operation](x[SOURCES], y), TARGETS, 50, how),
        OPERATIONS[operation](x[SOURCES], y[TARGETS]),
        reduced(y, TARGETS, 49, how),
    )
    for found, wanted in zip(run(function, x, y, SOURCES, TARGETS), expected, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-9, 1e-12, strict=True)


def test_every_tie_gets_the_whole_gradient():
    x, y = to_tensor([[1.0], [1.0], [2.0]], stop_gradient=False), to_tensor([3.0, 3, 3], stop_gradient=False)
    geometric.send_ue_recv(x, y, to_tensor([0, 1, 2]), to_tensor([1, 1, 0]), "mul", "max").sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([[3], [3], [3]], [1, 1, 2])


def test_edge_cases():
    src, dst, none = to_tensor([0, 1, 2]), to_tensor([[1], [1], [0]], "int32"), paddle.zeros([0], "int64")
    assert incubate.graph_send_recv(to_tensor([7, -10, 9]), src, dst, "mean").tolist() == [9, -1, 0]
    assert geometric.send_u_recv(paddle.full([3], -np.inf), src, dst, "max").tolist() == [-np.inf, -np.inf, 0]
    assert geometric.send_ue_recv(paddle.ones([3]), src, src, dst).tolist() == [[3], [3], [0]]
    assert geometric.send_u_recv(paddle.ones([3, 99]), none, none, "min", 2).tolist() == [[0] * 99] * 2
    assert geometric.segment_mean(paddle.ones([0, 4]), none).shape == [0, 4]


@pytest.mark.parametrize("how", ["sum", "max"])
def test_no_tensor_per_edge_is_made(how):
    edges, width = 40_000, 256
    x, y = paddle.rand([100, 2, width // 2]), paddle.rand([edges, 2, 1])
    x.stop_gradient = y.stop_gradient = False
    src, dst = paddle.randint(100, shape=[2, edges])
    release_idle()  # or the pool would hide what is allocated
    tracemalloc.start()
    try:
        geometric.send_ue_recv(x, y, src, dst, "mul", how).sum().backward()
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert y.grad.numpy().nbytes <= held <= peak < edges * width * 4 / 2


@pytest.mark.parametrize("edges", [3, 3000])
@pytest.mark.parametrize("bad", [-1, 5, 2**40])
def test_an_edge_to_no_node_is_named(edges, bad):
    x, good = paddle.ones([5, 8]), paddle.zeros([edges], "int64")
    wrong = good.clone()
    wrong[2] = bad
    with pytest.raises(IndexError, match=rf"send_u_recv.*source of edge 2 is node {bad}.*\[0, 5\)"):
        geometric.send_u_recv(x, wrong, good)
    with pytest.raises(IndexError, match=f"destination of edge 2 is node {bad}"):
        geometric.send_ue_recv(x, paddle.ones([edges]), good, wrong, reduce_op="mean")
    with pytest.raises(IndexError, match=f"send_uv.*index {bad}"):
        geometric.send_uv(x, x, good, wrong)


def test_bad_arguments():
    x, ends = paddle.ones([3, 2]), to_tensor([0, 1, 2])
    for error, text, call in (
        (ValueError, "3 edges, but `dst_index` 2", lambda: geometric.send_u_recv(x, ends, ends[:2])),
        (ValueError, "3 edges, but features for 2", lambda: geometric.send_ue_recv(x, x[:2], ends, ends)),
        (ValueError, "do not broadcast", lambda: geometric.send_uv(x, paddle.ones([3, 3]), ends, ends)),
        (ValueError, "`reduce_op` is 'prod'", lambda: geometric.send_u_recv(x, ends, ends, "prod")),
        (ValueError, "3 rows, but 2 segment ids", lambda: geometric.segment_sum(x, ends[:2])),
        (TypeError, "`src_index` is float32", lambda: geometric.send_u_recv(x, x[:, 0], ends)),
        (IndexError, "index -2", lambda: geometric.segment_sum(x, ends - 2)),
        (IndexError, "index -9", lambda: geometric.segment_sum(x, ends - 9)),
    ):
        with pytest.raises(error, match=text):
            call()
