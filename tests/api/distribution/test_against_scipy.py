"""Densities, moments, draws and divergences, with SciPy as the oracle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import paddle
from paddle import distribution as D


def tensor(x):
    return paddle.to_tensor(x, "float64")


def continuous_bernoulli(p):
    slope = special.logit(p)
    return stats.truncexpon(-slope, scale=-1 / slope)


# A class, its twin in SciPy, and the parameters of two distributions.
CONTINUOUS = [
    (D.Normal, stats.norm, (0.5, 2), (-1, 1.5)),
    (D.Laplace, stats.laplace, (0.5, 2), (-1, 1.5)),
    (D.Cauchy, stats.cauchy, (0.5, 2), (-1, 1.5)),
    (D.Gumbel, stats.gumbel_r, (0.5, 2), (-1, 1.5)),
    (D.StudentT, stats.t, (5, 0.5, 2), (3, -1, 1.5)),
    (D.Uniform, lambda a, b: stats.uniform(a, b - a), (0.5, 2), (-1, 3)),
    (D.LogNormal, lambda m, s: stats.lognorm(s, scale=np.exp(m)), (0.5, 0.7), (-1, 1.5)),
    (D.Exponential, lambda r: stats.expon(scale=1 / r), (0.5,), (3,)),
    (D.Gamma, lambda a, r: stats.gamma(a, scale=1 / r), (2.5, 2), (0.3, 1.5)),
    (D.Chi2, stats.chi2, (3,), (7.5,)),
    (D.Beta, stats.beta, (2.5, 2), (0.6, 1.5)),
    (D.ContinuousBernoulli, continuous_bernoulli, (0.2,), (0.4995,)),
]
DISCRETE = [
    (D.Bernoulli, stats.bernoulli, (0.3,), (0.8,)),
    (D.Geometric, lambda p: stats.geom(p, -1), (0.3,), (0.6,)),
    (D.Poisson, stats.poisson, (2.5,), (400,)),
    (D.Binomial, stats.binom, (7, 0.3), (900, 0.6)),
]
FINITE_OUTSIDE = D.Exponential, D.ContinuousBernoulli, *(case[0] for case in DISCRETE)


def each(cases):
    return pytest.mark.parametrize(("cls", "twin", "p", "q"), cases, ids=[c[0].__name__ for c in cases])


def batch_of(cls, *parameters):
    return cls(*map(tensor, zip(*parameters)))


@each(CONTINUOUS + DISCRETE)
def test_densities_and_moments(cls, twin, p, q):
    ours = batch_of(cls, p, q)
    for column, oracle in enumerate([twin(*p), twin(*q)]):
        x = np.append(oracle.ppf([1e-9, 0.2, 0.5, 0.999]), 0 if cls in FINITE_OUTSIDE else -2)
        value = tensor(x[:, None])
        log_prob = oracle.logpmf(x) if hasattr(oracle, "pmf") else oracle.logpdf(x)
        assert_allclose(ours.log_prob(value).numpy()[:, column], log_prob, 1e-8, 1e-10)
        assert_allclose(ours.entropy()[column], oracle.entropy(), 1e-6, 1e-10)
        if cls is not D.Cauchy:
            assert_allclose([ours.mean[column], ours.variance[column]], oracle.stats(), 1e-6)
        if hasattr(ours, "cdf"):
            assert_allclose(ours.cdf(value).numpy()[:, column], oracle.cdf(x), 1e-7)
        if hasattr(ours, "icdf"):
            assert_allclose(ours.icdf(tensor([[0.1], [0.8]])).numpy()[:, column], oracle.ppf([0.1, 0.8]))


@each(CONTINUOUS + DISCRETE)
def test_draws(cls, twin, p, q):
    paddle.seed(3)
    for draws, oracle in zip(batch_of(cls, p, q).sample([2000]).numpy().T, [twin(*p), twin(*q)]):
        levels = oracle.cdf(draws)
        if hasattr(oracle, "pmf"):  # spread each step of the distribution function evenly
            levels -= oracle.pmf(draws) * np.random.default_rng(0).random(len(draws))
        assert stats.kstest(levels, "uniform").pvalue > 1e-3


@each([case for case in CONTINUOUS if case[0] is not D.StudentT] + DISCRETE)
def test_divergence(cls, twin, p, q):
    a, b = twin(*p), twin(*q)
    if hasattr(a, "pmf"):
        k = np.arange(min(a.support()[1], 150) + 1)
        expected = a.pmf(k) @ (a.logpmf(k) - b.logpmf(k))
        expected *= p[0] if cls is D.Geometric else 1  # Paddle gives that of a single trial
    else:
        expected = integrate.tanhsinh(lambda u: a.logpdf(a.ppf(u)) - b.logpdf(a.ppf(u)), 0, 1).integral
    assert_allclose(D.kl_divergence(batch_of(cls, p), batch_of(cls, q)), [expected], 1e-6)


@each(CONTINUOUS)
def test_gradients_of_draws_estimate_those_of_a_mean(cls, twin, p, q):
    paddle.seed(5)
    leaves = [paddle.to_tensor(x, "float64", stop_gradient=False) for x in p]
    ours = cls(*leaves)
    assert ours.sample([2]).stop_gradient != (cls in (D.Normal, D.StudentT, D.Uniform, D.LogNormal))
    found = paddle.grad(paddle.tanh(ours.rsample([4000])).mean(), leaves)
    levels = (np.arange(500) + 0.5) / 500
    for step, gradient in zip(np.eye(len(p)) * 1e-4, found):
        above, below = (np.tanh(twin(*(p + s)).ppf(levels)).mean() for s in (step, -step))
        assert_allclose(gradient, (above - below) / 2e-4, 0.05, 0.015)


@pytest.mark.parametrize("cls", [D.Bernoulli, D.Exponential, D.Gamma, D.Beta, D.Dirichlet])
def test_exponential_families_agree_with_their_closed_forms(cls):
    leaf = paddle.to_tensor([[0.3, 0.6], [0.9, 0.2]], "float64", stop_gradient=False)
    p, q = (cls(*[x] * (2 if cls in (D.Gamma, D.Beta) else 1)) for x in (leaf, tensor([0.7, 0.4])))
    for general, closed in [
        (D.ExponentialFamily.entropy(p), p.entropy()),
        (D.kl._kl_expfamily_expfamily(p, q), p.kl_divergence(q)),
    ]:
        assert_allclose(general.numpy(), closed.numpy())
        assert_allclose(*(paddle.grad(y, leaf, retain_graph=True)[0].numpy() for y in (general, closed)))


def test_dirichlet():
    paddle.seed(1)
    alpha = np.array([0.4, 2, 3])
    ours, oracle = D.Dirichlet(alpha), stats.dirichlet(alpha)
    x = ours.sample([2000])
    assert stats.kstest(x.numpy()[:, 0], stats.beta(0.4, 5).cdf).pvalue > 1e-3
    assert_allclose(ours.log_prob(x), oracle.logpdf(x.numpy().T))
    assert_allclose([ours.mean, ours.variance], [oracle.mean(), oracle.var()])
    assert_allclose(ours.entropy(), oracle.entropy())


def test_multinomial():
    paddle.seed(1)
    weights = np.array([[1.0, 0, 2, 4, 3], [2, 2, 2, 3, 1]])
    ours, oracle = D.Multinomial(12, weights), stats.multinomial(12, weights / 10)
    x = ours.sample([500]).numpy()
    assert (x.sum(-1) == 12).all() and not x[:, 0, 1].any()
    assert stats.chisquare(x[:, 1].sum(0), weights[1] * 600).pvalue > 1e-3
    assert_allclose(x[:, 1].var(0), ours.variance[1], 0.2)
    assert_allclose(ours.log_prob(tensor(x)), oracle.logpmf(x))
    assert_allclose(ours.entropy(), oracle.entropy())


def test_categorical_draws_by_a_softmax_and_looks_up_by_weight():
    paddle.seed(1)
    logits = np.array([[-1.0, 0, 2], [3, 1, 1]])
    ours, probs = D.Categorical(logits), special.softmax(logits, -1)
    x = ours.sample([2000])
    for row in range(2):
        assert stats.chisquare(np.bincount(x.numpy()[:, row]), probs[row] * 2000).pvalue > 1e-3
    shares = logits / logits.sum(-1, keepdims=True)
    assert_allclose(ours.probs(paddle.to_tensor([-1, 0])), shares[:, [2, 0]])
    weighed = D.Independent(D.Categorical(probs * 3), 1)
    assert_allclose(weighed.prob(x), probs[[0, 1], x.numpy()].prod(-1))
    assert_allclose(ours.entropy(), stats.entropy(probs, axis=-1))
    assert_allclose(
        ours.kl_divergence(D.Categorical(logits[0])), stats.entropy(probs, probs[0], axis=-1)[:, None]
    )


@pytest.mark.parametrize("form", ["covariance_matrix", "precision_matrix", "scale_tril"])
def test_multivariate_normal(form):
    paddle.seed(1)
    loc, cov = np.array([1.0, -2]), np.array([[[2, 0.6], [0.6, 1]], [[1, -0.3], [-0.3, 0.5]]])
    forms = {
        "covariance_matrix": cov,
        "precision_matrix": np.linalg.inv(cov),
        "scale_tril": np.linalg.cholesky(cov),
    }
    ours = D.MultivariateNormal(loc, **{form: tensor(forms[form])})
    for name, matrix in forms.items():
        assert_allclose(getattr(ours, name), matrix, atol=1e-12)
    x = ours.sample([4000])
    for i in range(2):
        oracle = stats.multivariate_normal(loc, cov[i])
        assert_allclose(np.cov(x.numpy()[:, i].T), cov[i], atol=0.12)
        assert_allclose(ours.log_prob(x)[:, i], oracle.logpdf(x.numpy()[:, i]))
        assert_allclose(ours.entropy()[i], oracle.entropy())
    expected = (np.trace(cov, 0, 1, 2) + loc @ loc - 2 - np.log(np.linalg.det(cov))) / 2
    assert_allclose(ours.kl_divergence(D.MultivariateNormal(np.zeros(2), paddle.eye(2))), expected)


def test_complex_normal_is_two_real_ones():
    paddle.seed(1)
    p, q = D.Normal(1 + 2j, 2.0), D.Normal(0j, 3.0)
    p2, q2 = (D.Independent(D.Normal(m, s / 2**0.5), 1) for m, s in [([1, 2], 2), ([0, 0], 3)])
    x = p.sample([2000])
    assert stats.kstest(x.numpy().imag, stats.norm(2, 2**0.5).cdf).pvalue > 1e-3
    assert_allclose(p.log_prob(x), p2.log_prob(paddle.as_real(x)), 1e-5)
    assert_allclose([p.entropy(), p.kl_divergence(q)], [p2.entropy(), p2.kl_divergence(q2)], 1e-5)


@pytest.mark.parametrize("method", ["onion", "cvine"])
def test_every_lkj_correlation_is_a_beta(method):
    paddle.seed(1)
    factor = D.LKJCholesky(4, tensor([0.5, 3]), method).sample([1500]).numpy()
    assert not np.triu(factor, 1).any()
    matrix = factor @ factor.swapaxes(-1, -2)
    assert_allclose(matrix.diagonal(0, -2, -1), 1)
    for member, shape in enumerate([1.5, 4]):
        for i, j in zip(*np.tril_indices(4, -1)):
            assert stats.kstest(matrix[:, member, i, j], stats.beta(shape, shape, -1, 2).cdf).pvalue > 1e-3


def test_lkj_density_is_that_of_its_partial_correlations():
    a, b, c = 0.3, -0.5, 0.6
    left = np.sqrt(1 - b * b)
    factor = [[1, 0, 0], [a, np.sqrt(1 - a * a), 0], [b, c * left, left * np.sqrt(1 - c * c)]]
    expected = stats.beta.logpdf([a, b, c], [2.5, 2.5, 2], [2.5, 2.5, 2], -1, 2).sum() - np.log(left)
    assert_allclose(D.LKJCholesky(3, tensor(2)).log_prob(tensor(factor)), expected)
