import numpy as np

from engine.ops.sample import noise, sample


def standardize(x, axes, epsilon):
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean, variance


sample("standardize", standardize, noise(3, 4, 5), (0, 2), 1e-3)
sample("standardize", standardize, noise(2, 7), (1,), 1e-5)
