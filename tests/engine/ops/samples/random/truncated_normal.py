from statistics import NormalDist

import numpy as np
from scipy.stats import truncnorm

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import between, sample
from engine.ops.samples.random.generation import first_key, unit


def truncated(shape, mean, std, seed, a, b, dtype):
    drawn = unit(first_key(seed), shape, "float64")
    return truncnorm.ppf(drawn, (a - mean) / std, (b - mean) / std, mean, std)


sample("normal_quantile", np.vectorize(NormalDist().inv_cdf), between(0.05, 0.95, 2, 5))
sample("truncated_gaussian_random", truncated, (2, 9), 1.0, 2.0, 0, -1.0, 2.0, DType.FLOAT32)
sample("truncated_gaussian_random", truncated, (5,), 0.0, 1.0, 3, 9.0, 10.0, DType.FLOAT64)
