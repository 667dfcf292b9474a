import numpy as np
from scipy.ndimage import uniform_filter1d

from engine.ops.sample import noise, sample


def norm(x, axis, epsilon, _):
    length = np.sqrt((x**2).sum(axis, keepdims=True) + epsilon)
    return x / length, length


def rms_norm(x, scale, _, epsilon):
    factor = ((x**2).mean((1, 2)) + epsilon) ** -0.5
    return x * factor[:, None, None] * scale, factor


def lrn(x, n, k, alpha, beta, layout):
    energy = k + alpha * n * uniform_filter1d(x**2, n, layout.index("C"), mode="constant")
    return x / energy**beta, energy


sample("norm", norm, noise(2, 3), 1, 0.1, False)
sample("rms_norm", rms_norm, noise(2, 2, 3), noise(2, 3), (2, 3), 0.1)
sample("lrn", lrn, noise(1, 4, 1, 2), 3, 2.0, 0.5, 0.75, "NCHW")
sample("lrn", lrn, noise(1, 1, 2, 4), 2, 1.0, 0.5, 0.75, "NHWC")


def normalize(x, p, axis, epsilon):
    return x / np.maximum(np.linalg.norm(x, p, axis, keepdims=True), epsilon)


for p, axis in [(2, 1), (1, 0), (3, -1), (np.inf, 1)]:
    sample("normalize", normalize, noise(3, 4), p, axis, 1e-12)
sample("normalize", normalize, np.zeros((1, 2)), 2, 1, 0.5)
