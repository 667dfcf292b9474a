import numpy as np

from ops.sample import complex_noise, noise, sample


def vector_norm(x, p, axes, keepdim):
    return np.linalg.vector_norm(x, ord=p, axis=axes or None, keepdims=keepdim)


for p in (2, 1, 2.5, -1, np.inf):
    sample("vector_norm", vector_norm, noise(2, 3), p, (1,), False)
sample("vector_norm", vector_norm, complex_noise(2, 3), 2, (), True)
sample("vector_norm", vector_norm, np.array([0.0, 3.0]), 0, (), False, order=0)
sample("induced_norm", np.linalg.norm, noise(2, 3, 4), 1, (0, 2), False)
sample("induced_norm", np.linalg.norm, noise(2, 3), -np.inf, (1, 0), True)
