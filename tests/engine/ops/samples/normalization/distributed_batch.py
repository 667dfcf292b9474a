import numpy as np

from engine.ops.sample import between, noise, sample


def standardized(x, mean, variance, scale, bias, momentum, epsilon, data_format):
    return (x - x.mean(0)) / np.sqrt(x.var(0) + epsilon) * scale + bias


STATE = noise(3), between(1, 2, 3), noise(3, seed=1), noise(3, seed=2)
sample("batch_norm_over_ranks", standardized, noise(5, 3), *STATE, 0.9, 1e-5, "NCHW", order=0)
