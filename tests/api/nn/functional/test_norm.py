import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, eagerly, gradient, ramp

COLUMN = ramp(4, 1).astype("float32")


@pytest.mark.parametrize(
    ("make", "training", "uses_batch"),
    [
        (lambda: nn.BatchNorm1D(1), True, True),
        (lambda: nn.BatchNorm1D(1), False, False),
        (lambda: nn.BatchNorm1D(1, use_global_stats=True), True, False),
        (lambda: nn.BatchNorm1D(1, use_global_stats=False), False, True),
        (lambda: nn.BatchNorm(1), False, False),
        (lambda: nn.BatchNorm(1, trainable_statistics=True), False, True),
    ],
)
def test_which_statistics_are_used_and_updated(make, training, uses_batch):
    layer = make().train(training)
    expected = (COLUMN - 1.5) / 1.25**0.5 if uses_batch else COLUMN
    np.testing.assert_allclose(eagerly(layer, COLUMN), expected, 1e-5)
    running = [0.15, 1.025] if uses_batch else [0, 1]
    assert [layer._mean.item(), layer._variance.item()] == pytest.approx(running)


def test_training_gradient_follows_the_batch_statistics():
    x, cotangent = np.random.default_rng(0).standard_normal((2, 3, 2, 2, 2), dtype="float32")

    def by_hand(x):
        centred = x - x.mean([0, 1, 2])
        return centred / ((centred**2).mean([0, 1, 2]) + 1e-5).sqrt() * cotangent

    layer = nn.BatchNorm2D(2, data_format="NHWC")
    np.testing.assert_allclose(gradient(lambda x: layer(x) * cotangent, x), gradient(by_hand, x), atol=1e-5)


def test_an_empty_batch_leaves_the_statistics_alone():
    layer = nn.BatchNorm1D(1)
    assert eagerly(layer, COLUMN[:0]).shape == (0, 1) and layer._variance.item() == 1


def test_state_and_activation_of_the_older_layer():
    layer = nn.BatchNorm(1, act="relu")
    trainable = {name: not p.stop_gradient for name, p in layer.state_dict().items()}
    assert trainable == {"weight": True, "bias": True, "_mean": False, "_variance": False}
    assert (eagerly(layer, COLUMN) > 0).ravel().tolist() == [False, False, True, True]


def test_layer_norm_far_from_zero():
    assert_gives([[[-1, 1]]], lambda x: nn.LayerNorm([1, 2], 0.0)(x), np.array([[[9999, 10001]]], "float32"))
    assert not nn.LayerNorm(2, elementwise_affine=False).parameters()


def test_normalize_at_extremes():
    assert_gives([[0.6, 0.8], [0, 0]], F.normalize, np.array([[3e30, 4e30], [0, 0]], "float32"))
    assert gradient(lambda x: F.normalize(x, epsilon=0.5), np.zeros((1, 2))).tolist() == [[2, 2]]


@pytest.mark.parametrize(
    ("reason", "function"),
    [
        ("must have 4 axes", lambda x: nn.BatchNorm2D(1)(x)),
        ("`mean` has shape", lambda x: nn.BatchNorm1D(2)(x)),
        ("`data_format` is 'NCL'", lambda x: nn.BatchNorm3D(1, data_format="NCL")),
        ("must end in", lambda x: F.layer_norm(x, 4)),
        ("`scale` has shape", lambda x: F.layer_norm(x, 1, paddle.ones([2]))),
        ("axis 2 is out of range", lambda x: F.normalize(x, axis=2)),
    ],
)
def test_bad_input(reason, function):
    assert_refuses(ValueError, reason, function, COLUMN)


def test_group_and_instance_norm_layers():
    x = np.sin(ramp(2, 4, 3)).astype("float32")
    expected = (x - x.mean(2, keepdims=True)) / np.sqrt(x.var(2, keepdims=True) + 1e-5)
    for layer, keys in [
        (nn.GroupNorm(4, 4), ["weight", "bias"]),
        (nn.GroupNorm(4, 4, affine=False), []),
        (nn.InstanceNorm1D(4), ["scale", "bias"]),
    ]:
        assert list(layer.state_dict()) == keys
        np.testing.assert_allclose(eagerly(layer, x), expected, atol=1e-5)
    for layer in (nn.GroupNorm(4, 4, data_format="NLC"), nn.InstanceNorm1D(4, data_format="NLC")):
        np.testing.assert_allclose(eagerly(layer, x.mT), expected.mT, atol=1e-5)


def test_batch_norm_passes_a_single_value_through():
    layer = nn.BatchNorm1D(2)
    out = layer(paddle.to_tensor([[3.0, 4]]))
    out.sum().backward()
    assert out.tolist() == [[3, 4]] and layer._mean.tolist() == [0, 0] and layer.bias.grad.tolist() == [0, 0]
    assert_gives([[3, 4]], lambda x: nn.BatchNorm1D(2)(x), np.float32([[3, 4]]))


def test_batch_norm_trains_scale_and_bias_together_or_not_at_all():
    layer = nn.BatchNorm1D(1)
    layer.bias.stop_gradient = True
    assert gradient(lambda x: layer(x)[0], COLUMN).any() and layer.weight.grad is None


@pytest.mark.parametrize("convert", [lambda layer: layer, paddle.jit.to_static])
@pytest.mark.parametrize(("training", "mean"), [(True, 0.15), (False, 0)])
def test_running_statistics_that_ask_for_a_gradient_get_none(training, mean, convert):
    layer = nn.BatchNorm1D(1).train(training)
    layer._mean.stop_gradient = layer._variance.stop_gradient = False
    gradient(convert(layer), COLUMN)
    assert layer._mean.item() == pytest.approx(mean) and layer._mean.grad is None


def test_instance_norm_without_parameters_has_its_channels_first():
    expected = eagerly(F.instance_norm, ramp(1, 2, 3, 4))
    assert_gives(
        expected, lambda x: F.instance_norm(x, use_input_stats=False, data_format="NHWC"), ramp(1, 2, 3, 4)
    )
