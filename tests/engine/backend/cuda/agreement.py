"""Comparing a function's results on the GPU with those of the CPU's interpreter."""

import numpy as np

import paddle
from paddlewheel.ir.graph import find
from paddlewheel.testing.executions import compiled_on_gpu, interpreted

from engine.ops.sample import between


def assert_agrees(function, *arrays, tolerance=0):
    """Returns the results, so that a test can see that its data reached the cases that it is after."""
    found = compiled_on_gpu(function, arrays)
    for ours, expected in zip(found, interpreted(function, arrays), strict=True):
        assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
        if tolerance and ours.dtype.kind == "f":
            np.testing.assert_allclose(ours, expected, tolerance, tolerance)
        else:
            np.testing.assert_array_equal(ours, expected)
    return found


def assert_stays_on_the_gpu(traffic, function, *arrays):
    """No more than a few counts may come down."""
    tensors = [paddle.to_tensor(array, place="gpu") for array in arrays]
    traffic.clear()
    assert all(result.is_cuda for result in function(*tensors))
    assert traffic["downloaded"] <= 64


def assert_is_beside_the_input(call, current, place):
    """`call` gives the CPU's results for a matrix on `place`, while another device may be `current`."""

    def tensors(place):
        paddle.seed(1)
        return find(paddle.Tensor, [call(paddle.to_tensor(between(0.1, 0.9, 3, 4), "float32", place))])

    expected = tensors("cpu")
    paddle.set_device(current)
    assert expected
    for found, wanted in zip(tensors(place), expected, strict=True):
        assert found.is_cuda == (place == "gpu")
        np.testing.assert_allclose(found.numpy(), wanted.numpy(), rtol=1e-3, atol=1e-4)
