import math

import numpy as np
import scipy.special

from engine.ops.sample import between, complex_noise, integers, noise, sample

SPECIAL = np.array([0.0, np.inf, -np.inf, np.nan, -2.0])

ORACLES = {
    name: getattr(np, name)
    for name in (
        "exp",
        "expm1",
        "log",
        "log2",
        "log10",
        "log1p",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
    )
}
ORACLES |= {"erf": np.vectorize(math.erf), "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2}

for name, oracle in ORACLES.items():
    sample(name, oracle, between(0.1, 0.9, 19))
    sample(name, oracle, SPECIAL, order=0, narrow=False)
for name in ("exp", "log", "sin", "tanh", "asin"):
    sample(name, ORACLES[name], complex_noise(3))
sample("exp", np.exp, integers(-3, 3, 4))
sample("exp", np.exp, noise())
sample("expm1", np.expm1, np.array([1e-12]), order=0, narrow=False)
sample("log1p", np.log1p, np.array([1e-12]), order=0, narrow=False)

sample("atan2", np.arctan2, noise(2, 5), noise(5, seed=1))

for name, points in [("asinh", noise(9)), ("acosh", between(1.1, 4, 9)), ("atanh", between(-0.9, 0.9, 9))]:
    sample(name, getattr(np, name), points)
    sample(name, getattr(np, name), complex_noise(4))
    sample(name, getattr(np, name), SPECIAL, order=0, narrow=False)

sample("hypot", lambda x, y: np.sqrt(x * x + y * y), noise(2, 5), noise(5, seed=1))
sample("hypot", lambda x, y: np.array([5e25]), np.array([3e25]), np.array([4e25]), order=0, narrow=False)
sample("logaddexp", np.logaddexp, noise(2, 5), noise(5, seed=1))
sample("logaddexp", np.logaddexp, noise(3), noise(3))
sample("logaddexp", np.logaddexp, SPECIAL[:, None], SPECIAL, order=0)
sample("logit", lambda x, eps: scipy.special.logit(x), between(0.1, 0.9, 9), 0.0)
sample("logit", lambda x, eps: scipy.special.logit(x.clip(eps, 1 - eps)), between(-1, 2, 19), 0.25)
sample("stanh", lambda x, a, b: b * np.tanh(a * x), noise(9), 0.5, 1.5)
sample("sinc", np.sinc, np.array([0, 1e-9, -0.03, 0.04, 0.5, -2.25]))
