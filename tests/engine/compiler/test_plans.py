"""What the planner makes of small programs."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddlewheel.backend.cpu import jit
from paddlewheel.backend.profile import profiling
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.graph import TensorType
from paddlewheel.recording.recorder import Recorder
from paddlewheel.runtime.executable import Executable
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import storage_of
from paddlewheel.testing.executions import compiled

from engine.ops.sample import noise


@pytest.fixture(autouse=True)
def native():
    with settings.using(native_threshold=0, verify=True):
        yield


def launches(function, *args):
    """The result of a call, and the profile's entry for each kernel that it launched."""
    with profiling() as profile:
        result = function(*args)
    return result, [timing for timing in profile.timings for _ in range(timing.calls)]


def test_a_residual_block_is_one_launch_once_its_weights_are_packed():
    body = nn.Sequential(nn.Conv2D(16, 16, 3, padding=1), nn.BatchNorm2D(16))
    body.eval()
    block = paddle.jit.to_static(lambda x: F.relu(body(x) + x))
    with paddle.no_grad():
        x = F.max_pool2d(
            paddle.randn([2, 16, 9, 9]), 2
        )  # channels-last in memory, as a convolution leaves it
        block(x), block(x)
        actual, ran = launches(block, x)
        assert [launch.kernel for launch in ran] == ["product_kernel"]
        np.testing.assert_allclose(actual.numpy(), F.relu(body(x) + x).numpy(), atol=1e-5)


def test_packed_weights_follow_every_kind_of_write():
    layer, x = nn.Linear(20, 20, bias_attr=False), paddle.ones([9, 20])

    def assert_current():
        np.testing.assert_allclose(layer(x).numpy(), x.numpy() @ layer.weight.numpy(), atol=1e-5)

    assert_current()
    with paddle.no_grad():
        layer.weight.scale_(2.0)
        assert_current()
        layer.weight[3].zero_()
        assert_current()
    layer.weight.detach().add_(x[0])
    assert_current()
    layer.weight.set_value(np.eye(20, dtype="float32"))
    assert_current()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_weights_that_serve_single_rows_are_held_once(dtype):
    layer = nn.Linear(40, 40).astype(dtype)
    prompt, token = paddle.ones([9, 40], dtype), paddle.ones([1, 40], dtype)
    for _ in range(3):
        layer(prompt)
        _, ran = launches(layer, token)
        assert "pack_kernel" not in {launch.kernel for launch in ran}
        assert not any(storage_of(x).derived for x in layer.parameters())


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_large_weights_that_serve_many_rows_are_held_once(dtype):
    layer = nn.Linear(1100, 1000, bias_attr=False).astype(dtype)
    weight = layer.weight.astype("float32").numpy()
    for rows in (500, 500, 530, 610):
        picked = layer(paddle.eye(rows, 1100).astype(dtype))
        np.testing.assert_array_equal(picked.astype("float32").numpy(), weight[:rows])
        assert not storage_of(layer.weight).derived


def test_an_optimizer_step_is_one_pass_over_the_parameter():
    weight = paddle.create_parameter([300, 300], "float32")
    optimizer, address = paddle.optimizer.Momentum(parameters=[weight]), weight.data_ptr()
    weight.sum().backward()
    optimizer.step()
    _, ran = launches(optimizer.step)
    assert sum(launch.provenance.result != () for launch in ran) == 1 and weight.data_ptr() == address


def test_a_tiny_loop_is_one_launch_that_stops_at_the_right_turn():
    def count_to(limit):
        return paddle.static.nn.while_loop(
            lambda n, x: n < limit, lambda n, x: [n + 1, x + 2], [limit * 0, paddle.ones([20])]
        )

    for turns in (0, 1, 31, 32, 33, 100):
        (_, x), ran = launches(compiled, count_to, [np.array(turns)])
        assert x.tolist() == [1 + 2 * turns] * 20
    assert "turns_kernel" in {launch.kernel for launch in ran}


def test_mixed_precision_saves_narrow_tensors_for_the_backward_pass():
    layer, x = nn.Linear(20, 30), paddle.ones([9, 20])
    with paddle.amp.auto_cast(dtype="bfloat16"):
        node, _ = layer(x)._edge
    wide = [saved for saved in node.saved if saved.dtype is paddle.float32]
    assert all(any(saved._data is given._data for given in (x, *layer.parameters())) for saved in wide)


def test_sampling_saves_no_corner_for_the_backward_pass():
    x, grid = (
        paddle.to_tensor(noise(*dims), stop_gradient=False) for dims in ((2, 16, 6, 6), (2, 30, 30, 2))
    )
    node, _ = F.grid_sample(x, grid)._edge
    assert sum(saved.size for saved in node.saved) <= x.size + grid.size


def test_a_new_size_is_planned_without_compiling(monkeypatch):
    def function(x, filter):
        return [F.max_pool2d(F.relu(F.conv2d(x, filter, padding=1)), 2).mean([2, 3])]

    filter = noise(24, 16, 3, 3)
    run = Executable(sized(function, filter))
    run([paddle.to_tensor(noise(2, 16, 20, 22)), paddle.to_tensor(filter)])
    monkeypatch.setattr(jit, "load_all", None)
    inputs = [paddle.to_tensor(noise(3, 16, 17, 9)), paddle.to_tensor(filter)]
    (actual,) = run(inputs)
    monkeypatch.undo()
    np.testing.assert_allclose(actual, function(*inputs)[0].numpy())


def sized(function, filter):
    recorder = Recorder()
    with recorder.active():
        image = TensorType((UNKNOWN, 16, UNKNOWN, UNKNOWN), paddle.float64)
        inputs = [recorder.argument(image), recorder.argument(TensorType.of(filter))]
        return recorder.block(inputs, function(*inputs))


def test_an_error_in_native_code_leaves_written_tensors_as_they_were():
    @paddle.jit.to_static(full_graph=True)
    def function(total, divisor):
        total.add_(total)
        return total // divisor

    total = paddle.to_tensor([3, 4])
    with pytest.raises(ValueError, match="floor_divide: integer division by zero"):
        function(total, paddle.to_tensor([1, 0]))
    assert total.tolist() == [3, 4]


def test_writes_that_read_their_own_target_elsewhere():
    @paddle.jit.to_static(full_graph=True)
    def function(x, y, z):
        old = x.clone()
        write(x, y + 0)
        write(y, old.T + y.T)
        write(z, z @ z)

    arrays = [noise(40, 40, seed=n) for n in range(3)]
    tensors = list(map(paddle.to_tensor, arrays))
    function(*tensors)
    for tensor, expected in zip(tensors, [arrays[1], (arrays[0] + arrays[1]).T, arrays[2] @ arrays[2]]):
        np.testing.assert_allclose(tensor.numpy(), expected)


def test_a_new_size_shares_the_packed_weights_and_keeps_the_composites_checks():
    net = nn.Sequential(nn.Conv2D(16, 16, 3, padding=1), nn.BatchNorm2D(16), nn.AvgPool2D(3, 1, 1))
    net.eval()
    recorder = Recorder()
    with recorder.active(grad_enabled=False):
        x = recorder.argument(TensorType((UNKNOWN, 16, UNKNOWN, UNKNOWN), paddle.float32))
        first_half, _ = paddle.split(net(x), 2, axis=3)
    weights = [capture.initial for capture in recorder.captures.values()]
    run = Executable(recorder.block([x, *weights], [first_half]), {weight._data for weight in weights})

    def check(*shape):
        image = paddle.randn(shape)
        expected = net(image)[..., : shape[3] // 2].numpy()
        (actual,), ran = launches(run, [image, *(capture.outer for capture in recorder.captures.values())])
        np.testing.assert_allclose(actual, expected, atol=1e-5)
        return len(ran)

    with_packing = check(1, 16, 8, 8)
    assert check(1, 16, 6, 8) == with_packing  # weights are kept from their second use on
    assert check(2, 16, 5, 12) == check(3, 16, 9, 4) < with_packing
    net[1].weight.set_value(np.full(16, 3, "float32"))
    assert check(2, 16, 5, 12) == with_packing
    with pytest.raises(ValueError, match="split"):
        check(1, 16, 8, 7)


def test_the_sizes_of_a_deep_network_stay_small():
    recorder = Recorder()
    with recorder.active():
        x = y = recorder.argument(TensorType((1, 1, UNKNOWN, UNKNOWN), paddle.float32))
        for _ in range(40):
            y = F.max_pool2d(y, 3, 2, "SAME") + F.avg_pool2d(y, 2, 2, ceil_mode=True) * 0
    (out,) = Executable(recorder.block([x], [y]))([paddle.ones([1, 1, 9, 5])])
    assert out.tolist() == [[[[1.0]]]]
