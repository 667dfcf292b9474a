import numpy as np
import pytest
from numpy import inf, nan

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, eagerly, gradient, ramp, statically

RECTIFIER = (0, inf), (0, 1)
LIMITS = {  # the values, then the slopes, at minus and plus infinity
    nn.ReLU(): RECTIFIER,
    nn.ReLU6(): ((0, 6), (0, 0)),
    nn.LeakyReLU(0.5): ((-inf, inf), (0.5, 1)),
    nn.LeakyReLU(0): RECTIFIER,
    nn.ThresholdedReLU(): RECTIFIER,
    nn.ELU(2.0): ((-2, inf), (0, 1)),
    nn.CELU(2.0): ((-2, inf), (0, 1)),
    nn.SELU(2.0, 3.0): ((-6, inf), (0, 2)),
    nn.GELU(): RECTIFIER,
    nn.GELU("tanh"): RECTIFIER,
    nn.Silu(): RECTIFIER,
    nn.Swish(): RECTIFIER,
    nn.Mish(): RECTIFIER,
    nn.Hardswish(): RECTIFIER,
    nn.Softplus(): RECTIFIER,
    nn.LogSigmoid(): ((-inf, 0), (1, 0)),
    nn.Sigmoid(): ((0, 1), (0, 0)),
    nn.Hardsigmoid(): ((0, 1), (0, 0)),
    nn.Tanh(): ((-1, 1), (0, 0)),
    nn.Hardtanh(): ((-1, 1), (0, 0)),
    nn.Softsign(): ((-1, 1), (0, 0)),
    nn.Hardshrink(): ((-inf, inf), (1, 1)),
    nn.Softshrink(): ((-inf, inf), (1, 1)),
    nn.Tanhshrink(): ((-inf, inf), (1, 1)),
}


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("layer", LIMITS, ids=repr)
def test_limits_and_nan(layer, dtype):
    values, slopes = LIMITS[layer]
    huge = np.finfo(dtype).max / 4
    out = eagerly(layer, np.array([-inf, inf, nan], dtype))
    assert out.dtype == dtype
    np.testing.assert_allclose(out, [*values, nan])
    found = gradient(layer, np.array([-inf, inf, -huge, huge], dtype))
    np.testing.assert_allclose(found, slopes * 2, atol=1e-7)


def test_mish_keeps_its_relative_accuracy_in_the_tail():
    x = np.array([-60, -20, -5], "float32")
    exact = x * np.tanh(np.log1p(np.exp(x.astype("float64"))))
    np.testing.assert_allclose(eagerly(F.mish, x), exact, rtol=1e-6)


def test_a_static_float16_gradient_is_computed_in_float32():
    def slope(x):
        x.stop_gradient = False
        return paddle.static.gradients([F.mish(x)], [x])[0]

    assert statically(slope, np.array([15], "float16")).tolist() == [1]


def test_softmax_of_masked_and_distant_logits():
    logits = np.array([[1000, 500, -inf]])
    assert_gives([[1, 0, 0]], nn.Softmax(), logits)
    assert_gives([[0, -500, -inf]], nn.LogSoftmax(), logits)
    assert gradient(lambda x: F.log_softmax(x)[:, 1], logits).round(9).tolist() == [[-1, 1, 0]]


def test_softmax_casts_first():
    assert_gives([0.5, 0.5], lambda x: F.softmax(input=x, dim=0, dtype="float64"), np.array([3, 3]))


def test_in_place_forms_keep_the_gradient():
    x = paddle.to_tensor([-1.0, 2.0], stop_gradient=False)
    y = x * 3
    assert F.leaky_relu_(y, 0.5) is y and F.silu(y * 0, inplace=True).tolist() == [0, 0]
    y.sum().backward()
    assert y.tolist() == [-1.5, 6] and x.grad.tolist() == [1.5, 3]


def test_relu_does_not_need_its_input_for_the_gradient():
    x = paddle.to_tensor([-1.0, 2.0], stop_gradient=False)
    hidden = x + 0
    out = F.relu(hidden)
    hidden.zero_()
    out.sum().backward()
    assert x.grad.tolist() == [0, 1]


def test_prelu_learns_a_slope_for_each_channel():
    layer = nn.PReLU(2, 0.5, data_format="NLC")
    out = layer(paddle.to_tensor([[[-2.0, -4.0], [inf, 1.0]]]))
    out.sum().backward()
    assert out.tolist() == [[[-1, -2], [inf, 1]]] and layer._weight.grad.tolist() == [-2, -4]


@pytest.mark.parametrize(
    ("error", "reason", "function"),
    [
        (TypeError, "mish: `x` is int32", lambda x: F.mish(x.astype("int32"))),
        (TypeError, "must be a Tensor, but got int", lambda x: F.relu(1)),
        (ValueError, "axis 2 is out of range", lambda x: F.softmax(x, 2)),
        (ValueError, "cannot be halved", F.glu),
        (ValueError, "needs 3 slopes", lambda x: F.prelu(x, paddle.ones([2]))),
        (ValueError, "must have 4 axes", nn.Maxout(2)),
        (ValueError, "`approximate` is 'erf'", nn.GELU("erf")),
        (ZeroDivisionError, "alpha", nn.CELU(0)),
    ],
)
def test_bad_input(error, reason, function):
    assert_refuses(error, reason, function, ramp(2, 3))


def test_hardshrink_keeps_the_threshold():
    assert_gives([-0.5, 0, 0.5], F.hardshrink, np.array([-0.5, 0.4, 0.5]))
