import numpy as np
import pytest

import paddle
from paddlewheel.backend.profile import profiling
from paddlewheel.compiler.settings import settings


@pytest.fixture(autouse=True)
def native():
    with settings.using(native_threshold=0), paddle.no_grad():
        yield


def test_a_kernel_is_reported_with_the_ops_and_shapes_it_serves():
    net = paddle.jit.to_static(paddle.nn.Sequential(paddle.nn.Conv2D(8, 16, 3), paddle.nn.ReLU()))
    x = paddle.rand([1, 8, 12, 12])
    expected = net(x)
    with profiling() as profile:
        results = [net(x), net(x)]
    net(x)
    np.testing.assert_array_equal(results[1], expected)
    (timing,) = [each for each in profile.timings if "product" in each.kernel]
    assert timing.calls == 2
    assert timing.provenance.ops[0] == "conv" and timing.provenance.ops[-1] == "relu"
    assert timing.work.endswith("1x8x12x12, 16x8x3x3 -> 1x16x10x10")
    assert timing.work in profile.table(runs=2)
    assert profile.seconds == pytest.approx(sum(each.seconds for each in profile.timings))


def test_each_iteration_of_a_loop_counts():
    @paddle.jit.to_static(full_graph=True)
    def repeated(x, count):
        start = paddle.zeros([], "int64")
        return paddle.static.nn.while_loop(lambda i, _: i < count, lambda i, y: [i + 1, y.sin()], [start, x])

    x, count = paddle.ones([5000]), paddle.to_tensor(7)
    expected = repeated(x, count)[1]
    with profiling() as profile:
        result = repeated(x, count)[1]
    np.testing.assert_array_equal(result, expected)
    assert [each.calls for each in profile.timings if each.provenance.operands == ((5000,),)] == [7]


def test_array_kernels_count_and_errors_stay_the_same():
    x, index = paddle.rand([5, 3]), paddle.to_tensor([9])
    with profiling() as profile:
        paddle.jit.to_static(lambda x: paddle.cumprod(x + 1, 0))(x)
        with pytest.raises((IndexError, ValueError), match="9"):
            paddle.gather(x, index)
    assert ("numpy", ("cumprod",)) in [(each.kernel, each.provenance.ops) for each in profile.timings]
