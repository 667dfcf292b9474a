import math

import numpy as np

from ops.sample import between, complex_noise, integers, noise, sample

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
