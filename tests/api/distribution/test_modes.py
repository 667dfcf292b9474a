"""The same numbers eagerly, in a Program and under `to_static`, for batches of unknown size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import distribution as D
from paddle import static

MAKERS = {
    **{cls.__name__: cls for cls in (D.Bernoulli, D.Categorical, D.Chi2, D.ContinuousBernoulli, D.Dirichlet)},
    **{cls.__name__: cls for cls in (D.Exponential, D.Geometric, D.Poisson)},
    **{
        cls.__name__: lambda x, cls=cls: cls(x, 2)
        for cls in (D.Beta, D.Cauchy, D.Gumbel, D.Laplace, D.LogNormal, D.Normal, D.Uniform)
    },
    "Binomial": lambda x: D.Binomial(5, x),
    "Multinomial": lambda x: D.Multinomial(5, x),
    "MultivariateNormal": lambda x: D.MultivariateNormal(x, paddle.diag_embed(x)),
    "StudentT": lambda x: D.StudentT(x + 2, x, 2),
    "onion": lambda x: D.LKJCholesky(3, x + 1),
    "cvine": lambda x: D.LKJCholesky(3, x + 1, "cvine"),
    "shares": lambda x: D.StickBreakingTransform()(D.Normal(x, 1)),
}
X = np.array([[0.2, 0.5, 0.3], [0.6, 0.1, 0.8]], "float32")


def results(name, x):
    p = MAKERS[name](x)
    draws = p.sample([4])
    found = [draws, p._log_prob_of_draws(draws)]
    if name not in ("onion", "cvine", "shares"):
        found.append(p.entropy())
        if name not in ("Multinomial", "StudentT"):
            found.append(p.kl_divergence(MAKERS[name](x / 2)))
    return found


@pytest.mark.parametrize("name", MAKERS)
def test_modes_agree(name):
    def seeded(function, *arguments):
        paddle.seed(2)
        return function(*arguments)

    def with_gradient(function):
        x = paddle.to_tensor(X, stop_gradient=False)
        found = seeded(function, x)
        return [y.numpy() for y in (*found, *paddle.grad(found[1:], x))]

    eager = with_gradient(lambda x: results(name, x))
    spec = [static.InputSpec([None, 3])]
    traced = with_gradient(paddle.jit.to_static(lambda x: results(name, x), spec, full_graph=True))
    paddle.enable_static()
    try:
        with static.program_guard(program := static.Program()):
            fetched = results(name, static.data("x", [-1, 3]))
        run = seeded(static.Executor().run, program, {"x": X}, fetched)
    finally:
        paddle.disable_static()
    for found, expected in [*zip(traced, eager), *zip(run, eager)]:
        assert np.isfinite(expected).all()
        assert_allclose(found, expected, 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize("name", MAKERS)
def test_empty_batches_and_no_draws(name):
    assert all(y.size == 0 for y in results(name, paddle.zeros([0, 3])))
    p = MAKERS[name](paddle.to_tensor(X))
    assert p.sample([0]).shape == [0, *p.batch_shape, *p.event_shape]
