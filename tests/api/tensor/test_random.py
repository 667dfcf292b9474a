"""Random tensors: their distributions against SciPy's, and one stream in every mode."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

import paddle
import paddle.nn.functional as F
from paddlewheel.runtime.plan_cache import plan_counts

from modes import eagerly, same, statically, with_unknown_sizes

N = 4000


def filled(value, dtype="float32"):
    return paddle.full([N], value, dtype)


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(11)


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda: paddle.standard_gamma(filled(0.3)), stats.gamma(0.3)),
        (lambda: paddle.standard_gamma(filled(50.0)), stats.gamma(50)),
        (lambda: paddle.log_normal(0.5, 0.25, [N]), stats.lognorm(0.25, scale=np.exp(0.5))),
        (lambda: filled(0).log_normal_(), stats.lognorm(2, scale=np.e)),
        (lambda: filled(0).exponential_(lambd=4), stats.expon(scale=0.25)),
        (lambda: filled(0, "float64").cauchy_(1, 3), stats.cauchy(1, 3)),
        (lambda: paddle.rand_like(filled(0, "int32"), dtype="float64"), stats.uniform()),
        (lambda: paddle.randn_like(filled(0)), stats.norm()),
        (lambda: paddle.tensor.random.gaussian([N], 2.0, 3.0), stats.norm(2, 3)),
    ],
)
def test_continuous_distributions(draw, law):
    assert stats.kstest(draw().numpy(), law.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda: paddle.poisson(filled(3.5)), stats.poisson(3.5)),
        (lambda: paddle.binomial(filled(40, "int32"), paddle.to_tensor(0.3)), stats.binom(40, 0.3)),
        (lambda: filled(0).geometric_(0.3).floor(), stats.geom(0.3, loc=-1)),
        (lambda: filled(0).bernoulli_(paddle.to_tensor([0.2])), stats.bernoulli(0.2)),
        (lambda: paddle.randint_like(filled(0), -2, 5), stats.randint(-2, 5)),
        (lambda: filled(0, "uint8").random_(), stats.randint(0, 256)),
        (lambda: paddle.multinomial(paddle.to_tensor([1.0, 2, 1, 0]), N, True), stats.binom(2, 0.5)),
        (lambda: paddle.multinomial(paddle.to_tensor([[1.0, 2, 1, 0]] * N), 2)[:, 0], stats.binom(2, 0.5)),
    ],
)
def test_discrete_distributions(draw, law):
    values, counts = np.unique(draw().numpy(), return_counts=True)
    assert (law.pmf(values) > 0).all()
    assert np.abs(counts.cumsum() / N - law.cdf(values)).max() < 2 / N**0.5


def test_odd_draws_are_as_in_paddle():
    assert abs(filled(0).geometric_(0.3).mean() + 1 / np.log(0.7)) < 0.2
    assert paddle.poisson(paddle.to_tensor([np.nan, -1.0])).tolist() == [0, 0]
    assert 0 < paddle.standard_gamma(paddle.zeros([1])).item() < 1e-30
    parts = paddle.rand([N], "complex64").as_real().numpy()
    assert np.abs(parts.mean(0) - 0.5).max() < 0.03 and abs(np.corrcoef(parts.T)[0, 1]) < 0.1
    assert paddle.normal(paddle.zeros([2]), paddle.ones([2], "float64")).dtype is paddle.float32


def test_multinomial_without_replacement_takes_each_possible_category_once():
    drawn = paddle.multinomial(paddle.to_tensor([[1e-30, 0, 1, 1e30]] * 50), 3).numpy()
    same(drawn, np.tile([3, 2, 0], (50, 1)))


@pytest.mark.parametrize("shape", [0.05, 0.7, 3.0, 1e4])
def test_a_gamma_draw_moves_with_its_quantile(shape):
    alpha = paddle.full([50], shape, "float64").requires_grad_()
    drawn = paddle.standard_gamma(alpha)
    drawn.sum().backward()
    share, step = special.gammainc(shape, drawn.numpy()), shape * 1e-6
    moved = special.gammaincinv(shape + step, share) - special.gammaincinv(shape - step, share)
    np.testing.assert_allclose(alpha.grad.numpy(), moved / (2 * step), rtol=1e-5)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_small_gamma_draws_stay_positive_and_differentiable(dtype):
    alpha = paddle.full([200], 1e-3, dtype).requires_grad_()
    drawn = paddle.standard_gamma(alpha)
    drawn.sum().backward()
    assert (drawn.numpy() > 0).all() and np.isfinite(alpha.grad.numpy()).all()


def test_counts_have_a_gradient_of_zeros():
    rates = paddle.to_tensor([-1.0, 5.0], stop_gradient=False)
    paddle.poisson(rates).sum().backward()
    same(rates.grad, np.zeros(2, np.float32))


def test_overwritten_elements_have_a_gradient_of_zeros():
    x = paddle.ones([2]).requires_grad_()
    (x * 2).exponential_().sum().backward()
    same(x.grad, np.zeros(2, np.float32))


def draws(x):
    return [
        paddle.poisson(x * 9),
        paddle.standard_gamma(x),
        paddle.binomial(paddle.full([], 20), x),
        paddle.multinomial(x, 2),
        paddle.multinomial(x, 5, True),
        paddle.randint_like(x, -5, 70),
        paddle.uniform([3], min=0.1, max=7.3),
        paddle.normal(0.1, 0.3, [3]),
        F.dropout(x, 0.3),
        x.clone().geometric_(x),
        x.clone().bernoulli_(0.4),
    ]


@pytest.mark.parametrize(
    "run", [statically, with_unknown_sizes, lambda f, x: eagerly(paddle.jit.to_static(f), x)]
)
def test_every_mode_draws_the_same_numbers(run):
    x, state = np.linspace(0.1, 0.9, 12, dtype=np.float32).reshape(3, 4), paddle.get_rng_state()
    expected = eagerly(draws, x)
    paddle.set_rng_state(pickle.loads(pickle.dumps(state)))
    same(list(run(draws, x)), expected)


@pytest.mark.parametrize(
    ("op", "call"),
    [
        ("uniform", lambda n: paddle.uniform([3], min=n / 7, max=9.0)),
        ("gaussian", lambda n: paddle.normal(n / 7, 2.0, [3])),
        ("randint", lambda n: paddle.randint(n)),
        ("dropout", lambda n: F.dropout(paddle.ones([3]), 1 / n)),
        ("dropout_along", lambda n: F.dropout(paddle.ones([3]), 1 / n, axis=0)),
        ("arange", lambda n: paddle.arange(n, n + 3)),
    ],
)
def test_a_changing_number_is_traced_once(op, call):
    call(2), call(9)  # the second shows which numbers vary
    signatures = plan_counts[op]
    for n in range(3, 9):
        call(n)
    assert plan_counts[op] == signatures


def test_the_generator_is_the_one_that_seed_restarts():
    generator = paddle.Generator()
    assert generator is paddle.seed(5) and generator.initial_seed() == 5
    state, first = generator.get_state(), paddle.rand([3])
    paddle.device.set_rng_state(state)
    same(paddle.rand([3]), first.numpy())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: paddle.multinomial(paddle.to_tensor([0.0, 1]), 2), "at least `num_samples`"),
        (lambda: paddle.multinomial(paddle.to_tensor([1.0, 1]), 3), "3 of 2"),
        (lambda: paddle.multinomial(paddle.zeros([2]), 2, True), "not 0"),
        (lambda: paddle.multinomial(paddle.to_tensor([-1.0, 2])), "not negative"),
        (lambda: paddle.poisson(filled(np.inf)), "outside"),
        (lambda: paddle.binomial(filled(3, "int64"), filled(1.5)), "outside"),
        (lambda: paddle.standard_gamma(filled(-1)), "positive"),
        (lambda: filled(0).geometric_(0), "probs"),
        (lambda: filled(0).exponential_(0), "lam"),
        (lambda: paddle.randint(4, 4), "between 1"),
        (lambda: paddle.set_rng_state([3]), "not the state"),
    ],
)
def test_bad_parameters_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
