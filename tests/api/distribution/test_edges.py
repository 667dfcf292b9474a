"""Edges of supports, extreme parameters, and mistakes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import paddle
from paddle import distribution as D

EPS = 2.0**-23


@pytest.mark.parametrize(
    ("distribution", "value", "expected"),
    [
        (D.Gamma(1, 2), 0, np.log(2)),
        (D.Beta(1, 3), [0, 1], [np.log(3), -np.inf]),
        (D.Dirichlet([1, 2]), [0, 1], np.log(2)),
        (D.Binomial(3, [0, 1]), [[1], [4]], [[-14.843773, -30.786158], [-EPS, -EPS]]),
        (D.Poisson(0), [0, 1, -1], [0, -EPS, -EPS]),
        (D.Exponential(2), -1, np.log(2) + 2),
        (D.ContinuousBernoulli(0.3), -1, 1.241228),
        (D.Bernoulli(2), 0, np.log(EPS)),
        (D.Poisson(1e7), 1e7, stats.poisson.logpmf(1e7, 1e7)),
        (D.Geometric(1), [0, 1], [0, -np.inf]),
        (D.Uniform(0, 2), [0, 1, 2], [-np.inf, -np.log(2), -np.inf]),
        (D.LogNormal(0, 1), 0, -np.inf),
        (D.ContinuousBernoulli(0.5), [0, 1], 0),
        (D.Cauchy(0, 1), 1e30, stats.cauchy.logpdf(1e30)),
    ],
)
def test_log_prob(distribution, value, expected):
    assert_allclose(distribution.log_prob(paddle.to_tensor(value, "float32")), expected, 2e-5)


def test_certain_outcomes_have_no_entropy():
    for certain in [D.Poisson(0), D.Binomial(3, [0, 1]), D.Geometric(1), D.Categorical([0, -np.inf])]:
        assert_allclose(certain.entropy(), 0)
        assert_allclose(certain.kl_divergence(certain), 0)


def test_huge_counts_need_no_long_sum():
    assert_allclose(D.Poisson(1e9).entropy(), stats.norm(0, 1e9**0.5).entropy(), 1e-6)
    assert_allclose(D.Binomial(4e8, 0.5).entropy(), stats.norm(0, 1e4).entropy(), 1e-6)
    assert D.Multinomial(10**12, np.ones(3)).sample().sum() == 10**12


def test_divergence_is_infinite_where_the_support_is_not_covered():
    for p, q in [
        (D.Uniform(0, 2), D.Uniform(0, 1)),
        (D.Categorical([0, -200]), D.Categorical([0, -np.inf])),
    ]:
        assert D.kl_divergence(p, q) == np.inf


def test_gradients_stay_finite_beside_masks_and_removable_singularities():
    logits = paddle.to_tensor([0.3, -np.inf, 1], stop_gradient=False)
    D.Categorical(logits).entropy().backward()
    assert paddle.isfinite(logits.grad).all()
    half = paddle.to_tensor(0.5, stop_gradient=False)
    flat = D.ContinuousBernoulli(half)
    results = flat.mean, flat.icdf(0.5), D.Gamma(2 * half, 1).log_prob(2)
    slopes = [paddle.grad(y, half, retain_graph=True)[0] for y in results]
    assert_allclose(slopes, [1 / 3, 1 / 2, 2 * (np.log(2) + np.euler_gamma)], 1e-6)


def test_tiny_concentrations_draw_corners_with_finite_densities():
    paddle.seed(0)
    for tiny in [D.Dirichlet([1e-4, 3e-4]), D.Beta(1e-4, 3e-4)]:
        x = tiny.sample([2000])
        assert paddle.isfinite(tiny.log_prob(x)).all()
        assert_allclose(x.mean(0), tiny.mean, atol=0.04)


def test_numbers_take_the_dtype_of_tensors_without_rounding():
    assert D.Normal(paddle.zeros([2], "float64"), 0.1).scale.tolist() == [0.1, 0.1]


def test_tensor_parameters_of_a_normal_keep_their_shapes():
    scale = paddle.to_tensor([1.0, 2, 3])
    normal = D.Normal(paddle.zeros([2, 3]), scale)
    assert normal.scale is scale
    assert (normal.variance.shape, normal.entropy().shape) == ([3], [2, 3])


def test_parameters_that_a_network_may_give():
    assert_allclose(D.Normal(0, -2).kl_divergence(D.Normal(0, 1)), 1.5 - np.log(2), 1e-6)
    assert D.Dirichlet([0, 1]).sample()[0] < 1e-30 and D.Gamma(0, 1).sample() < 1e-30
    assert_allclose(D.Binomial(5, 0.2).kl_divergence(D.Binomial(3, 0.6)), 0.418, 1e-3)


def test_shapes_and_dtypes_that_paddle_gives():
    assert D.Beta(0.5, 2).sample([1]).shape == []
    value = paddle.to_tensor(0.4, "float64")
    found = [each.log_prob(value).dtype for each in (D.Gamma(1, 2), D.LogNormal(0, 1), D.Normal(0, 1))]
    assert found == [paddle.float64, paddle.float64, paddle.float32]
    assert_allclose(D.Dirichlet([0.5, 2, 3]).log_prob(value), 0.4016, 1e-3)
    shares = paddle.to_tensor([0.1, 0.25, 0.35])
    assert_allclose(D.StickBreakingTransform().inverse(shares), np.log([2 / 9, 5 / 13]), 1e-6)


def test_helpers_for_subclasses():
    base, probs = D.Distribution(), paddle.to_tensor([0.2, 0.8])
    for is_binary in (False, True):
        assert_allclose(
            base._logits_to_probs(base._probs_to_logits(probs, is_binary), is_binary), probs, 1e-6
        )
    assert [x.tolist() for x in base._to_tensor(1.0, [2.0, 3.0])] == [[1, 1], [2, 3]]
    assert base._validate_args(probs, probs) and not base._validate_args(1.0, 2.0)
    assert base._check_values_dtype_in_probs(probs, probs.astype("float64")).dtype == paddle.float32


def test_a_seed_repeats_draws():
    for seeded in [D.Normal(0, 1), D.Uniform(0, 1)]:
        assert seeded.sample([3], 7).tolist() == seeded.sample([3], 7).tolist() != seeded.sample([3]).tolist()


def test_the_nearest_registered_formula_is_used():
    class Special(D.Normal):
        pass

    assert D.kl_divergence(Special(0, 1), D.Normal(2, 1)) == 2
    D.register_kl(Special, D.Distribution)(lambda p, q: "special")
    assert Special(0, 1).kl_divergence(D.Normal(2, 1)) == "special"
    assert D.kl_divergence(D.Normal(2, 1), Special(0, 1)) == 2


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: D.Gamma(1, -1), ValueError, "`rate` must not be negative"),
        (lambda: D.Normal("0", 1), TypeError, "`loc` must be a number"),
        (lambda: D.Normal([0, 0], [1, 1, 1]), ValueError, "do not broadcast"),
        (lambda: D.Normal(0, 1).sample(3), TypeError, "sequence of integers"),
        (lambda: D.Geometric(1.5), ValueError, "between 0 and 1"),
        (lambda: D.LogNormal(1j, 1), TypeError, "must be real"),
        (lambda: D.Dirichlet([1, 2]).log_prob(paddle.ones([3])), ValueError, r"must end in \[2\]"),
        (lambda: D.Categorical([1, 2]).probs(paddle.to_tensor([2])), IndexError, "2"),
        (lambda: D.MultivariateNormal([0, 0]), ValueError, "exactly one"),
        (lambda: D.Cauchy(0, 1).mean, ValueError, "no mean"),
        (lambda: D.Poisson(1).rsample(), NotImplementedError, "rsample"),
        (lambda: D.kl_divergence(D.Gamma(1, 1), D.Beta(1, 1)), NotImplementedError, "Gamma and Beta"),
        (
            lambda: D.AbsTransform()(D.Normal(0, 1)).log_prob(paddle.ones([])),
            NotImplementedError,
            "injective",
        ),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
