import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, gradient, ramp


@pytest.mark.parametrize(
    ("rank", "settings"),
    [
        (1, {"stride": 2, "padding": [2, 0], "dilation": 2}),
        (1, {"stride": 3, "data_format": "NLC"}),
        (2, {"stride": [2, 1], "padding": 1, "groups": 2}),
        (2, {"padding": "VALID", "data_format": "NHWC"}),
        (3, {"stride": 2, "groups": 2}),
    ],
)
def test_it_is_the_gradient_of_the_convolution(rank, settings):
    image = (
        ramp(2, *[6] * rank, 2) if settings.get("data_format", "").endswith("C") else ramp(2, 2, *[6] * rank)
    )
    weight = ramp(4, 2 // settings.get("groups", 1), *[2] * rank)

    def convolve(x):
        return getattr(F, f"conv{rank}d")(x, paddle.to_tensor(weight), **settings)

    seed = ramp(*convolve(paddle.to_tensor(image)).shape)
    expected = gradient(lambda x: convolve(x) * paddle.to_tensor(seed), image)
    transposed = getattr(F, f"conv{rank}d_transpose")
    assert_gives(expected, lambda x, w: transposed(x, w, output_size=6, **settings), seed, weight, unknown=())


def test_a_layer_pads_its_output_unless_given_a_size():
    ones = nn.initializer.Constant(1.0)
    layer, x = (
        nn.Conv1DTranspose(1, 1, 2, 3, output_padding=1, weight_attr=ones, bias_attr=ones),
        paddle.to_tensor([[[1.0, 2.0]]]),
    )
    np.testing.assert_array_equal(layer(x).numpy(), [[[2, 2, 1, 3, 3, 1]]])
    assert layer(x, [5]).shape == [1, 1, 5]
    assert nn.Conv2DTranspose(4, 6, [1, 2], groups=2).weight.shape == [4, 3, 1, 2]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"output_size": 9}, "output_size"), ({"output_size": 4, "output_padding": 1}, "not both")],
)
def test_refusals(settings, reason):
    x = ramp(1, 1, 2, 2)
    assert_refuses(ValueError, reason, lambda x: F.conv2d_transpose(x, x, stride=2, **settings), x)


def test_an_empty_input_must_be_of_floats_too():
    with pytest.raises(TypeError, match="float"):
        F.conv2d_transpose(paddle.ones([1, 2, 0, 3], "bool"), paddle.ones([2, 2, 3, 3], "bool"))
