"""The stacks that a loop's gradient keeps grow in place."""

from collections import Counter

import numpy as np
import pytest

import paddle
from paddlewheel.backend.cuda import stacks
from paddlewheel.backend.cuda.arrays import DeviceArray, upload
from paddlewheel.ir.dtypes import DType


@pytest.mark.parametrize("dtype", [DType.FLOAT32, DType.BFLOAT16, DType.BOOL])
def test_appending_twice_to_one_array_keeps_both_results(dtype):
    def array(*values):
        return upload(np.array(values).astype(dtype.numpy))

    start = stacks.extended(stacks.extended(array(), array()), array([1, 0], [0, 1]))
    first, second = (stacks.extended(start, array(value)) for value in (1, 0))
    assert first.ctypes.data == start.ctypes.data != second.ctypes.data
    assert [np.asarray(x).tolist() for x in (first, second)] == [[1, 0, 0, 1, 1], [1, 0, 0, 1, 0]]


def same_size(y):
    return paddle.sin(y)


def changing_size(y):
    return paddle.sin(paddle.concat([y, y[:1]])[: 250 + paddle.shape(y)[0] % 2 * 5 + 1])


@pytest.fixture
def moved(monkeypatch):
    """Counts the bytes that are allocated on the GPU, and those that are copied from it."""
    counts, empty, download = Counter(), DeviceArray.empty, DeviceArray.__array__

    def counted(name, array):
        counts[name] += array.nbytes
        return array

    monkeypatch.setattr(DeviceArray, "empty", lambda *a, **k: counted("allocated", empty(*a, **k)))
    monkeypatch.setattr(DeviceArray, "__array__", lambda *a, **k: counted("downloaded", download(*a, **k)))
    return counts


@pytest.mark.parametrize(("step", "size"), [(same_size, 256), (changing_size, None)])
def test_a_loops_gradient_moves_bytes_in_proportion_to_its_iterations(step, size, moved):
    @paddle.jit.to_static(input_spec=[paddle.static.InputSpec([size])], full_graph=True)
    def looped(x):
        count = x[0].detach()
        _, y = paddle.static.nn.while_loop(
            lambda i, y: i < count, lambda i, y: (i + 1, step(y)), [count * 0, x]
        )
        return y.sum()

    def gradient(iterations, place):
        x = paddle.to_tensor([iterations, *np.linspace(0, 1, 255)], "float32", place, stop_gradient=False)
        moved.clear()
        looped(x).backward()
        return moved.copy(), x.grad.numpy()

    gradient(2, "gpu")
    (few, _), (many, found) = gradient(32, "gpu"), gradient(128, "gpu")
    assert few["allocated"] > 32 * 1024
    assert all(many[name] <= 4.5 * few[name] for name in many)
    np.testing.assert_allclose(found, gradient(128, "cpu")[1], rtol=1e-3, atol=1e-6)
