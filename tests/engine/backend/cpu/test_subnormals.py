"""The gradients of convolutions flush subnormal numbers, and nothing else does."""

import numpy as np
import pytest

import paddle
from paddlewheel.backend.cpu.target import host


@pytest.mark.skipif(host().is_arm, reason="only x86 flushes")
def test_flushing_ends_with_the_kernel():
    x, weight = paddle.ones([2, 32, 64, 64]), paddle.ones([32, 32, 1, 1])
    x.stop_gradient = weight.stop_gradient = False
    tiny = paddle.to_tensor(np.full(x.shape, 2.0**-140, "float32"))
    gradients = paddle.grad(paddle.nn.functional.conv2d(x, weight), [x, weight], tiny)
    assert not any(gradient.numpy().any() for gradient in gradients)
    assert ((tiny * 2).numpy().view("int32") == 2**10).all()
    assert (tiny.numpy() * np.float32(2)).view("int32").min() == 2**10
