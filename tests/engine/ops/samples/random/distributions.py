"""The oracles draw from the table's first key. tests/api/tensor/test_random.py checks the distributions."""

import numpy as np

from engine.ops.sample import between, integers, sample
from engine.ops.samples.random.generation import first_key, unit


def generator():
    return np.random.Generator(np.random.PCG64(first_key()))


def multinomial(weights, count, replacement):
    if replacement:
        shares = unit(first_key(), (len(weights), count), "float64")
        return np.array([np.digitize(u, row.cumsum() / row.sum()) for row, u in zip(weights, shares)])
    times = -np.log(1 - unit(first_key(), weights.shape, "float64")) / weights
    return times.argsort()[..., :count]


sample(
    "draw",
    lambda key, name, parameters: 1.0 * generator().poisson(*parameters),
    np.array(first_key(), np.uint64),
    "poisson",
    (between(0, 30, 2, 3),),
    order=0,
    precisions=["float64"],
)
sample(
    "poisson", lambda x: 1.0 * generator().poisson(x.clip(0)), np.array([[-1.0, 0, 2], [4, 32, 64]]), order=0
)
sample(
    "binomial",
    lambda n, p: generator().binomial(n, p),
    integers(0, 99, 2, 3),
    np.array([0, 0.25, 1]),
    order=0,
)
sample(
    "standard_gamma", lambda x: generator().standard_gamma(x), np.array([[0.5, 1, 2], [4, 8, 64]]), order=0
)
for replacement in (False, True):
    sample(
        "multinomial", multinomial, np.array([[1.0, 0, 2, 4, 1], [0, 3, 1, 1, 0]]), 3, replacement, order=0
    )
