"""The kernels are SciPy's, so the oracles are series, integrals and the standard library."""

import math
import statistics

import numpy as np
import scipy.integrate
import scipy.special

from engine.ops.sample import between, integers, noise, sample

lgamma = np.vectorize(math.lgamma)
OFF_THE_POLES = np.array([-2.5, -0.625, 0.25, 1, 3.5, 20])


def bessel(order, scaled):
    def oracle(x):
        terms = (
            (x / 2) ** (2 * k + order) / math.factorial(k) / float(math.factorial(k + order))
            for k in range(30)
        )
        return sum(terms) * np.exp(-abs(x) * scaled)

    return oracle


def zeta(order, x):
    """A thousand terms, then Euler and Maclaurin's estimate of the rest."""
    head, end = ((x[..., None] + np.arange(1000)) ** -float(order)).sum(-1), x + 1000
    return head + end ** (1 - order) / (order - 1) + end**-order / 2 + order * end ** (-order - 1) / 12


def digamma(x):
    end = x + 1000
    return np.log(end) - 1 / (2 * end) - 1 / (12 * end**2) - (1 / (x[..., None] + np.arange(1000))).sum(-1)


@np.vectorize
def tail(shape, bound, power=0):
    def integrand(t):
        return math.log(t) ** power * math.exp((shape - 1) * math.log(t) - t - math.lgamma(shape))

    return scipy.integrate.quad(integrand, bound, shape + 150, epsabs=1e-12, epsrel=1e-12)[0]


for name, order, scaled in [("i0", 0, False), ("i0e", 0, True), ("i1", 1, False), ("i1e", 1, True)]:
    sample(name, bessel(order, scaled), noise(9) * 2)
sample("i1", bessel(1, False), np.zeros(1))
sample("i0", bessel(0, False), integers(-3, 3, 4))

sample(
    "erfinv",
    np.vectorize(lambda x: statistics.NormalDist().inv_cdf((x + 1) / 2) / math.sqrt(2)),
    between(-0.9, 0.9, 9),
)
sample("gammaln", lgamma, OFF_THE_POLES)
sample("lgamma", lgamma, between(0.2, 5, 2, 3))
sample("digamma", digamma, OFF_THE_POLES)
sample("hurwitz_zeta", zeta, 3, OFF_THE_POLES)
sample("polygamma", lambda x, n: digamma(x), between(0.5, 3, 4), 0)
sample("polygamma", lambda x, n: zeta(2, x), OFF_THE_POLES, 1)
sample("polygamma", lambda x, n: -24 * zeta(5, x), between(1, 3, 4), 4)
sample("multigammaln", scipy.special.multigammaln, between(1.5, 5, 2, 3), 3)

SHAPES, BOUNDS = np.array([[0.125], [1], [3.5], [40]]), np.array([0.25, 2, 38])
sample("gammaincc", tail, SHAPES, BOUNDS)
sample("gammainc", lambda x, y: 1 - tail(x, y), SHAPES, BOUNDS)
sample("gamma_tail_moment", tail, SHAPES, BOUNDS, 1)
sample(
    "saturated_erfinv",
    lambda x: scipy.special.erfinv(x.clip(-1, 1)),
    np.array([-2, -0.5, 0.25, 1.5]),
    order=0,
)
