import numpy as np
import pytest
from numpy import inf, nan
from scipy.signal import correlate

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, eagerly, gradient, ramp

IMAGE, KERNEL = ramp(1, 1, 4, 5) ** 2, ramp(1, 1, 2, 3)
EVERY_AXIS = range(5)


@pytest.mark.parametrize(
    ("padding", "sides"),
    [
        (1, [(1, 1), (1, 1)]),
        ([1, 2], [(1, 1), (2, 2)]),
        ([1, 0, 2, 3], [(1, 0), (2, 3)]),
        ([[0, 0], [0, 0], [1, 0], [2, 3]], [(1, 0), (2, 3)]),
        ("same", [(0, 1), (1, 1)]),
        ("VALID", [(0, 0), (0, 0)]),
    ],
)
def test_padding_forms(padding, sides):
    expected = correlate(np.pad(IMAGE, [(0, 0), (0, 0), *sides]), KERNEL, "valid")
    assert_gives(
        expected, lambda x: F.conv2d(x, paddle.to_tensor(KERNEL), padding=padding), IMAGE, unknown=(0, 2, 3)
    )


@pytest.mark.parametrize(
    ("mode", "numpy_mode"), [("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")]
)
def test_padding_modes_with_channels_last(mode, numpy_mode):
    layer = nn.Conv2D(
        1,
        1,
        [2, 3],
        padding=[1, 2],
        padding_mode=mode,
        dtype="float64",
        data_format="NHWC",
        weight_attr=nn.initializer.Assign(KERNEL),
        bias_attr=nn.initializer.Constant(5),
    )
    expected = correlate(np.pad(IMAGE[0, 0], [(1, 1), (2, 2)], numpy_mode), KERNEL[0, 0], "valid") + 5
    np.testing.assert_allclose(eagerly(layer, IMAGE[0, ..., None])[0, ..., 0], expected)


def test_same_padding_drops_the_dilation():
    def convolve(x, w):
        return F.conv1d(x, w, padding="SAME", dilation=2)

    assert_gives([[[10, 21, 32, 43, 4]]], convolve, ramp(1, 1, 5), np.array([[[1.0, 10]]]), unknown=())


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("kind", ["", "_transpose"])
def test_same_padding_with_dilation_is_plain_padding(rank, kind):
    convolve, operands = getattr(F, f"conv{rank}d{kind}"), (ramp(1, 1, *[5] * rank), ramp(1, 1, *[3] * rank))
    expected = eagerly(lambda x, w: convolve(x, w, padding=1), *operands)
    assert_gives(expected, lambda x, w: convolve(x, w, padding="SAME", dilation=2), *operands)


@pytest.mark.parametrize("convolve", [F.conv1d, F.conv1d_transpose])
def test_one_bias_serves_all_channels_and_widens_the_result(convolve):
    out = eagerly(convolve, np.ones((1, 2, 1), "float16"), np.ones((2, 2, 1), "float16"), np.float32([1e5]))
    np.testing.assert_array_equal(out, np.float32([[[100002], [100002]]]), strict=True)


def test_conv_of_mixed_and_empty_operands():
    half = paddle.ones([1, 1, 1], "float16")
    out = F.conv1d(paddle.ones([1, 1, 1]), half, half[0, 0])
    assert out.dtype == paddle.float32 and out.item() == 2
    assert F.conv1d(paddle.ones([2, 0, 3]), paddle.ones([4, 0, 2]), paddle.ones([4])).shape == [2, 0, 2]


def test_generated_code_can_call_conv_nd():
    out = F.conv._conv_nd(
        paddle.ones([1, 1, 1, 2, 2]),
        paddle.ones([1, 1, 1, 2, 2]),
        None,
        1,
        [0] * 3,
        "SAME",
        data_format="NCDHW",
    )
    assert out.flatten().tolist() == [4, 2, 2, 1]


def test_conv_layers_start_with_he_initialisation():
    paddle.seed(0)
    layer = nn.Conv3D(16, 32, 3, bias=False)
    assert layer.bias is None and layer.weight.numpy().std() == pytest.approx((2 / 16 / 27) ** 0.5, rel=0.03)


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (nn.MaxPool1D(2), [1, 3]),
        (nn.MaxPool1D(2, 2, 1, ceil_mode=True), [0, 2, 4, -inf]),
        (nn.AvgPool1D(2, 2, 1, ceil_mode=True), [0, 1.5, 3.5, 0]),
        (nn.AvgPool1D(3, 3, "SAME"), [1, 3.5]),
        (nn.AvgPool1D(3, 3, "SAME", exclusive=False), [1, 3.5]),
        (nn.AvgPool1D(3, 1, [1, 2], exclusive=False), [1 / 3, 1, 2, 3, 7 / 3, 2]),
        (nn.AdaptiveAvgPool1D(1), [2]),
        (nn.AdaptiveAvgPool1D(3), [0.5, 2, 3.5]),
        (nn.AdaptiveMaxPool1D(2), [2, 4]),
        (lambda x: F.max_pool1d(x, 3, 2, "SAME", return_mask=True)[1], [2, 4]),
        (lambda x: F.max_pool1d(x, 2, 2, 1, True, True)[1], [0, 2, 4, -1]),
    ],
)
def test_pooling_a_sequence_of_unknown_shape(layer, expected):
    assert_gives([[expected]], layer, ramp(1, 1, 5), unknown=EVERY_AXIS)


def test_divisor_override_rescales_the_mean():
    assert_gives([[[[0, 3], [6, 9]]]], nn.AvgPool2D(2, 2, 1, divisor_override=2), ramp(1, 1, 2, 3))


def test_the_first_of_equal_maxima_gets_the_gradient():
    x = np.array([[[[0.0, 1], [1, 1]]]])
    assert gradient(nn.AdaptiveMaxPool2D(1), x).ravel().tolist() == [0, 1, 0, 0]
    assert gradient(nn.Maxout(4), x.reshape(1, 4, 1, 1)).ravel().tolist() == [0, 1, 0, 0]


def test_adaptive_maxima_are_saved_as_the_op_that_paddle_gets_right(tmp_path):
    paddle.jit.save(nn.AdaptiveMaxPool2D(2), str(tmp_path / "net"), [paddle.static.InputSpec([1, 1, 4, 3])])
    assert "max_pool2d_with_index" in (tmp_path / "net.json").read_text()


def test_unpooling_gives_a_gradient_to_each_window_that_names_a_place():
    places = paddle.to_tensor([[[1, 1]]], "int32")
    assert gradient(lambda x: F.max_unpool1d(x, places, 2, 1), np.ones((1, 1, 2))).tolist() == [[[1, 1]]]


def test_fractional_windows_are_placed_in_float32():
    assert_gives([[[[10, 12, 14, 17]]]], nn.FractionalMaxPool2D([1, 4], None, 0.8), ramp(1, 1, 2, 9))


def test_adaptive_size_of_none_keeps_the_input_size():
    x = ramp(1, 4, 3, 2)
    assert_gives(
        x.reshape(1, 2, 2, 3, 2).mean(2), nn.AdaptiveAvgPool2D([2, None], "NHWC"), x, unknown=EVERY_AXIS
    )


def test_nan_stays_in_its_adaptive_window():
    x = np.array([[[0, 1, nan, 3, 4]]])
    assert_gives([[[0.5, nan, 3.5]]], nn.AdaptiveAvgPool1D(3), x)
    assert_gives([[[1, nan, 4]]], nn.AdaptiveMaxPool1D(3), x)


def test_a_tie_sends_the_gradient_to_the_first_maximum():
    assert gradient(nn.MaxPool2D(2), np.ones((1, 1, 2, 2))).ravel().tolist() == [1, 0, 0, 0]


def test_pooling_without_channels():
    assert_gives(np.zeros((2, 0, 2)), nn.AvgPool1D(2), np.zeros((2, 0, 4)))


def ones(*shape):
    return paddle.ones(shape, "float64")


@pytest.mark.parametrize(
    ("reason", "function"),
    [
        ("has 1 channels", lambda x: F.conv2d(x, ones(1, 2, 1, 1))),
        ("does not fit", lambda x: F.conv2d(x, ones(1, 1, 5, 5))),
        ("stride is", lambda x: F.conv2d(x, ones(1, 1, 1, 1), stride=0)),
        ("`groups` is 0", lambda x: F.conv2d(x, ones(1, 1, 1, 1), groups=0)),
        ("`bias` has shape", lambda x: F.conv2d(x, ones(1, 1, 1, 1), ones(3))),
        ("must have 3 axes", lambda x: F.conv1d(x, ones(1, 1, 1))),
        ("`data_format` is 'NCL'", lambda x: F.conv2d(x, ones(1, 1, 1, 1), data_format="NCL")),
        ("must divide", lambda x: nn.Conv2D(3, 4, 1, groups=2)),
        ("'SAME' or 'VALID'", nn.MaxPool2D(2, padding="full")),
        ("one or two integers", nn.MaxPool2D(2, padding=[1, 1, 1])),
        ("cannot be padded", nn.MaxPool2D(2, padding=[[0, 0], [1, 1], [0, 0], [0, 0]])),
        ("padding is", nn.MaxPool2D(2, padding=-1, ceil_mode=True)),
        ("size is", nn.AvgPool2D(0, 1)),
        ("`ceil_mode`", nn.AvgPool2D(2, padding="VALID", ceil_mode=True)),
        ("`divisor_override` is 0", nn.AvgPool2D(2, divisor_override=0)),
        ("`return_mask`", nn.MaxPool2D(1, return_mask=True, data_format="NHWC")),
        ("output size is", nn.AdaptiveAvgPool2D(0)),
        ("must have 5 axes", nn.AdaptiveMaxPool3D(2)),
    ],
)
def test_bad_input(reason, function):
    assert_refuses(ValueError, reason, function, IMAGE)


@pytest.mark.parametrize(("pool", "expected"), [(F.max_pool2d, [5, 7]), (F.avg_pool2d, [2.5, 4.5])])
def test_a_first_window_may_overhang_by_less_than_a_stride(pool, expected):
    x = paddle.arange(8.0).reshape([1, 1, 2, 4])
    traced = paddle.jit.to_static(lambda x: pool(x, [3, 2]), [paddle.static.InputSpec([1, 1, -1, -1])])
    assert pool(x, [3, 2]).tolist() == traced(x).tolist() == [[[expected]]]
    with pytest.raises(ValueError, match="does not fit"):
        pool(x, [3, 2], 1)
