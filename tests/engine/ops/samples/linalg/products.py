from functools import reduce

import numpy as np

from engine.ops.sample import complex_noise, noise, sample

sample("bmm", np.matmul, noise(2, 3, 4), noise(2, 4, 2))
sample(
    "addmm",
    lambda z, x, y, beta, alpha: beta * z + alpha * x @ y,
    noise(2),
    noise(3, 4),
    noise(4, 2),
    0.5,
    2.0,
)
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


sample("mv", np.matmul, noise(2, 3), noise(3))
sample("multi_dot", lambda x: reduce(np.matmul, x), [noise(5, 2), noise(2, 6), noise(6, 3), noise(3)])
sample("multi_dot", lambda x: reduce(np.matmul, x), [noise(2), noise(2, 3), noise(3)])


REAL, COMPLEX = noise(2, 3, 3) + 4 * np.eye(3), complex_noise(3, 3) + 4 * np.eye(3)
for n in (0, 1, 5, -2):
    sample("matrix_power", np.linalg.matrix_power, REAL / 4, n)
