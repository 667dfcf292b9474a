import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample


def dot(x, y):
    return np.einsum("...i,...i", x, y)


sample("bmm", np.matmul, noise(2, 3, 4), noise(2, 4, 2))
sample("dot", dot, noise(2, 3), noise(2, 3, seed=1))
sample("dot", dot, complex_noise(3), complex_noise(3, seed=1))
sample("dot", dot, integers(-9, 9, 0, dtype="int32"), integers(-9, 9, 0, dtype="int32"))
sample(
    "addmm",
    lambda z, x, y, beta, alpha: beta * z + alpha * x @ y,
    noise(2),
    noise(3, 4),
    noise(4, 2),
    0.5,
    2.0,
)
sample("outer", np.outer, noise(2, 2), noise(3))
sample(
    "baddbmm",
    lambda z, x, y, beta, alpha: beta * z + alpha * x @ y,
    noise(3, 1),
    noise(2, 3, 4),
    noise(2, 4, 2),
    0.5,
    -2.0,
)
sample("baddbmm", lambda z, x, y, beta: x @ y, np.array(np.nan), noise(2, 1, 3), noise(2, 3, 2), 0.0)
sample("kron", np.kron, noise(2, 3), noise(2, 2, 2))
sample("kron", np.kron, complex_noise(), complex_noise(3))
