"""The distributions of the functions that draw."""

import numpy as np
import pytest
from scipy.special import softmax

import paddle
import paddle.nn.functional as F

from engine.ops.sample import noise
from modes import assert_gives, assert_refuses, eagerly, gradient


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(3)


def test_rrelu_draws_slopes_only_in_training():
    slopes = -eagerly(lambda x: F.rrelu(x, 0.2, 0.6), -np.ones(2000))
    np.testing.assert_allclose(np.quantile(slopes, [0, 0.25, 1]), [0.2, 0.3, 0.6], atol=0.02)
    assert_gives([-0.4, 2], lambda x: F.rrelu(x, 0.2, 0.6, training=False), np.array([-1.0, 2]))
    assert_refuses(ValueError, "lower", lambda x: F.rrelu(x, 0.6, 0.2), noise(2))


def test_hard_gumbel_softmax_samples_the_classes():
    logits = np.tile([[0.0], [1], [2], [-np.inf]], 4000)
    chosen = eagerly(lambda x: F.gumbel_softmax(x, 0.5, hard=True, axis=0), logits)
    assert set(chosen.ravel()) == {0, 1} and (chosen.sum(0) == 1).all()
    np.testing.assert_allclose(chosen.mean(1), softmax(logits[:, 0]), atol=0.03)


def test_only_the_soft_gumbel_softmax_has_a_gradient():
    assert gradient(lambda x: F.gumbel_softmax(x)[:, 0], noise(3, 4)).all()
    assert not gradient(lambda x: F.gumbel_softmax(x, hard=True)[:, 0], noise(3, 4)).any()


def test_alpha_dropout_keeps_mean_and_variance():
    out = eagerly(lambda x: F.alpha_dropout(x, 0.3), noise(10000))
    np.testing.assert_allclose([out.mean(), out.var()], [0, 1], atol=0.05)
    assert_gives(noise(5), lambda x: F.alpha_dropout(x, training=False), noise(5))


@pytest.mark.parametrize("function", [F.dropout1d, F.feature_alpha_dropout])
def test_channels_are_dropped_whole(function):
    out = eagerly(function, np.ones((6, 5, 4)))
    assert (out == out[..., :1]).all() and len(np.unique(out)) == 2
    assert (out != out[:1]).any() and (out != out[:, :1]).any()


def test_fractional_windows_are_drawn_and_cover_the_input():
    line = np.arange(23.0).reshape(1, 1, 1, 23)
    ends = {tuple(eagerly(lambda x: F.fractional_max_pool2d(x, (None, 7)), line).ravel()) for _ in range(12)}
    assert len(ends) > 1
    assert all(end[-1] == 22 and set(np.diff([-1, *end])) == {3, 4} for end in ends)
