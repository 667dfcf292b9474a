"""Functions that make tensors of their own put them beside their input, whichever device is current."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F

from engine.ops.sample import between

CALLS = {
    "rand_like": paddle.rand_like,
    "randn_like": paddle.randn_like,
    "randint_like": lambda x: paddle.randint_like(x, 9),
    "normal": paddle.normal,
    "normal about a number": lambda x: paddle.normal(x.sum().cpu(), x),
    "uniform_": paddle.Tensor.uniform_,
    "log_normal_": paddle.log_normal_,
    "exponential_": paddle.Tensor.exponential_,
    "cauchy_": lambda x: x.cauchy_(x).clip(-3, 3),
    "bernoulli_": paddle.bernoulli_,
    "geometric_": lambda x: x.geometric_(0.5),
    "quantile": lambda x: paddle.quantile(x, [0.2, 0.5]),
    "block_diag": lambda x: paddle.block_diag([x, x]),
    "combinations": lambda x: paddle.combinations(x[0]),
    "put_along_axis": lambda x: paddle.put_along_axis(x, x.argmax(1, keepdim=True), 5.0, 1),
    "multi_margin_loss": lambda x: F.multi_margin_loss(x, x.argmax(1), reduction="none"),
    "pdist": F.pdist,
    "flashmask_attention": lambda x: F.flashmask_attention(*[x.reshape([1, 3, 2, 2])] * 3, causal=True),
}


@pytest.mark.parametrize(("current", "place"), [("cpu", "gpu"), ("gpu", "cpu"), ("gpu", "gpu")])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_result_is_beside_the_input(call, current, place):
    def result(place):
        paddle.seed(1)
        return call(paddle.to_tensor(between(0.1, 0.9, 3, 4), "float32", place))

    expected = result("cpu").numpy()
    paddle.set_device(current)
    found = result(place)
    assert found.is_cuda == (place == "gpu")
    np.testing.assert_allclose(found.numpy(), expected, rtol=1e-4, atol=1e-5)
