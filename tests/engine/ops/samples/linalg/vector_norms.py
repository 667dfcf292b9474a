import numpy as np

from engine.ops.sample import complex_noise, noise, sample


def vector_norm(x, p, axes, keepdim):
    return np.linalg.vector_norm(x, ord=p, axis=axes or None, keepdims=keepdim)


def p_norm(x, p, axis, epsilon, keepdim, asvector):
    return vector_norm(x, p, () if asvector else (axis,), keepdim)


for p in (2, 1, 2.5, -1, np.inf):
    sample("vector_norm", vector_norm, noise(2, 3), p, (1,), False)
sample("vector_norm", vector_norm, complex_noise(2, 3), 2, (), True)
sample("vector_norm", vector_norm, np.array([0.0, 3.0]), 2, (), False)
sample("vector_norm", vector_norm, np.array([0.0, 3.0]), 0, (), False, order=0)
sample("vector_norm", vector_norm, np.array([[0.0, 3.0], [np.inf, np.inf]]), -2, (1,), False, order=0)
sample("vector_norm", vector_norm, np.array([200.0, 300.0]), 40, (), False, order=0)
sample("extreme_norm", vector_norm, noise(2, 3), -np.inf, (1,), False)
sample("extreme_norm", vector_norm, complex_noise(2, 3), np.inf, (), True)
sample("p_norm", p_norm, noise(2, 3), 3.0, 0, 1e-12, True, False)
sample("p_norm", p_norm, noise(), 2.0, -1, 1e-12, False, True)
sample("p_norm", lambda x, *_: np.zeros(3), noise(0, 3), np.inf, 0, 1e-12, False, False, order=0)
sample(
    "frobenius_norm", lambda x, axis, *_: np.linalg.norm(x, "fro", axis), noise(2, 3, 2), (0, 2), False, False
)
sample("l1_norm", lambda x: np.abs(x).sum(), noise(2, 3))
sample("squared_l2_norm", lambda x: [np.array([np.vdot(x, x)])], noise(2, 3))


def renorm(x, p, axis, max_norm):
    parts = np.unstack(x, axis=axis)
    return np.stack(
        [part * max_norm / max(max_norm, np.linalg.norm(part.ravel(), p)) for part in parts], axis
    )


sample("renorm", renorm, noise(2, 4, 3) * np.array([0, 0.1, 2])[None, None], 2.0, -1, 1.0)
sample("renorm", renorm, noise(3, 4), np.inf, 0, 0.5)
sample("renorm", renorm, noise(5), 1.0, 0, 0.5)
