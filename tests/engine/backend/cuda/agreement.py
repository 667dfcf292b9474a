"""Comparing a function's results on the GPU with those of the CPU's interpreter."""

import numpy as np

import paddle
from paddlewheel.testing.executions import compiled_on_gpu, interpreted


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
