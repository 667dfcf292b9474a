"""Layers hand their settings to the functions, under Paddle's names and PyTorch's."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn

from engine.ops.sample import noise
from modes import assert_gives, assert_refuses, gradient, ramp

MODES = {"Zero": "constant", "Reflection": "reflect", "Replication": "edge", "Circular": "wrap"}


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("kind", MODES)
def test_padding_layers(kind, rank):
    x = noise(2, 2, *(3,) * rank)
    expected = np.pad(x, [(0, 0)] * 2 + [(1, 2)] * rank, MODES[kind])
    assert_gives(expected, lambda x: getattr(nn, f"{kind}Pad{rank}d")([1, 2] * rank)(input=x), x)


@pytest.mark.parametrize(
    ("layer", "x", "expected"),
    [
        (nn.ConstantPad1D(1, 7.0, "NLC"), ramp(1, 1, 2), [[[7, 7], [0, 1], [7, 7]]]),
        (lambda x: F.zeropad2d(x, [1, 0, 0, 1]), np.ones((1, 1, 1, 1)), [[[[0, 1], [0, 0]]]]),
        (nn.LPPool1D(2, 2, 2, True), np.array([[[3.0, -4, 2]]]), [[[5, 2]]]),
        (nn.LPPool1D(1, 2, padding=1), np.array([[[3.0, -4, 2]]]), [[[3, -2]]]),
        (nn.LPPool2D(np.inf, (1, 2)), -ramp(1, 1, 1, 4), [[[[0, -2]]]]),
        (
            nn.FractionalMaxPool2D((1, 5), None, 0.3),
            np.array([[[[2.0, 4, 3, 1, 5, 2, 3]]]]),
            [[[[2, 4, 1, 5, 3]]]],
        ),
        (nn.LocalResponseNorm(2, 1.0, 1.0, 0.0), ramp(1, 2, 1) + 1, [[[2], [0.8]]]),
        (nn.Softmax2D(), np.log([[[1.0]], [[3.0]]]), [[[0.25]], [[0.75]]]),
        (lambda x: nn.PairwiseDistance(1, eps=0.5, keepdim=True)(x1=x, x2=x * 2), ramp(1, 3), [[2.5]]),
        (lambda x: nn.CosineSimilarity(dim=0, eps=100.0)(x, x), np.array([[3.0, 0], [4, 0]]), [0.25, 0]),
        (lambda x: F.pdist(x, 1), ramp(4, 1) ** 2, [1, 4, 9, 3, 8, 5]),
        (lambda x: F.rms_norm(x, 2, eps=0.0)[0], np.array([[1.0, 7]]), [[0.2, 1.4]]),
        (nn.Fold(output_size=2, kernel_size=1, stride=1), ramp(1, 1, 4), ramp(1, 1, 2, 2)),
    ],
)
def test_worked_examples(layer, x, expected):
    assert_gives(expected, layer, x)


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (nn.LPPool2D(0, 2), "norm_type"),
        (nn.FractionalMaxPool2D(4), "no room"),
        (nn.FractionalMaxPool2D(2, 3), "no room"),
        (nn.FractionalMaxPool2D(2, random_u=1.0), "random_u"),
        (nn.AlphaDropout(2), "between 0 and 1"),
        (nn.SpectralNorm([2, 3]), "matrix of shape"),
        (lambda x: F.rms_norm(x, [2]), "must end in"),
        (lambda x: F.bilinear(x[0, 0], x[0, 0], x), "outputs, m, n"),
    ],
)
def test_bad_settings_are_refused(layer, reason):
    assert_refuses(ValueError, reason, layer, noise(1, 1, 3, 3))


@pytest.mark.parametrize("layer", [nn.LPPool1D(2, 2), lambda x: F.cosine_similarity(x, x + 1, 2, 1.0) * x])
def test_the_gradient_at_zero_length_is_zero(layer):
    assert not gradient(layer, np.zeros((1, 1, 4))).any()


def test_spectral_norm_approaches_one():
    out = nn.SpectralNorm([2, 3, 2], dim=1, power_iters=30, dtype="float64")(paddle.to_tensor(ramp(2, 3, 2)))
    assert np.linalg.norm(out.numpy().swapaxes(0, 1).reshape(3, 4), 2) == pytest.approx(1)


def test_conversion_to_sync_batch_norm_keeps_tensors_and_behaviour():
    frozen = nn.BatchNorm1D(3, bias_attr=False, data_format="NLC", use_global_stats=True)
    model = nn.Sequential(frozen, nn.Sequential(nn.BatchNorm1D(2).eval()))
    x, state = paddle.to_tensor(noise(4, 2, 3), "float32"), model.state_dict()
    expected = model(x)
    model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
    assert type(model[0]) is type(model[1][0]) is nn.SyncBatchNorm
    assert all(model.state_dict()[key] is x for key, x in state.items())
    assert model[0].bias.stop_gradient and model[0].bias.tolist() == [0, 0, 0]
    assert paddle.equal_all(model(x), expected)


def test_an_alias_changes_the_setting():
    layer = nn.Hardshrink(lambd=5.0)
    layer.lambd = 1.0
    assert_gives([0, 1, 2], lambda x: layer(input=x), ramp(3))
    model = nn.ModuleList(modules=[layer])
    assert isinstance(model, nn.modules.Module) and model._modules["0"] is layer
    with pytest.raises(ValueError, match="gpu:99"):
        model.cuda(99)


def test_only_a_learning_rate_of_zero_freezes_a_group_norm():
    attrs = {
        "weight_attr": paddle.ParamAttr(trainable=False),
        "bias_attr": paddle.ParamAttr(learning_rate=0.0),
    }
    assert [x.trainable for x in nn.GroupNorm(1, 2, **attrs).parameters()] == [True, False]


def test_batch_norm_takes_the_older_names_of_activations():
    assert nn.BatchNorm(1, "hard_sigmoid", epsilon=0.0).eval()(paddle.ones([1, 1])).item() == pytest.approx(
        0.7
    )


def test_a_subclass_of_batch_norm_may_take_other_ranks():
    class AnyRank(nn.BatchNorm2D):
        def _check_input_dim(self, input):
            pass

    assert AnyRank(1, epsilon=0.0)(paddle.to_tensor([[1.0], [3]])).tolist() == [[-1], [1]]


def test_the_padding_of_a_1d_convolution_can_be_changed():
    layer = nn.Conv1D(1, 1, 3)
    layer._padding = 1
    assert layer(paddle.ones([1, 1, 4])).shape == [1, 1, 4]


def test_the_gradient_of_the_spectral_norm_layer_scales_each_element():
    weight = paddle.to_tensor([[2.0, 0], [0, 1]], stop_gradient=False)
    (nn.SpectralNorm([2, 2], power_iters=40)(weight) * paddle.to_tensor([[4.0, 2], [0, 6]])).sum().backward()
    np.testing.assert_allclose(weight.grad.numpy(), [[-1, 1], [0, 3]], atol=1e-5)
