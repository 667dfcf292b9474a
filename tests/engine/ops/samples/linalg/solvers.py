import numpy as np

from engine.ops.sample import complex_noise, noise, sample

REAL, COMPLEX = noise(2, 3, 3) + 4 * np.eye(3), complex_noise(3, 3) + 4 * np.eye(3)


def triangular_solve(x, y, upper, transpose, unit):
    x = np.triu(x) if upper else np.tril(x)
    x = np.where(np.eye(3, dtype=bool) & unit, 1, x)
    return np.linalg.inv(x.mT if transpose else x) @ y


def factored(x, upper):
    lower = np.triu(x).conj().mT if upper else np.tril(x)
    return lower @ lower.conj().mT


sample("triangular_solve", triangular_solve, REAL, noise(3, 2), True, False, False)
sample("triangular_solve", triangular_solve, REAL, noise(2, 3, 0), False, False, True)
sample("triangular_solve", triangular_solve, COMPLEX, complex_noise(2, 3, 2), False, True, False)
sample("triangular_solve", triangular_solve, COMPLEX, complex_noise(3, 1), True, True, True)
sample("solve_matrices", lambda x, y: np.linalg.inv(x) @ y, COMPLEX, complex_noise(2, 3, 2))
sample("solve", lambda x, y: np.einsum("bij,bj->bi", np.linalg.inv(x), y), REAL, noise(2, 3))
sample("solve_on_side", lambda x, y, _: y @ np.linalg.inv(x), COMPLEX, complex_noise(2, 3), False)
sample("solve_on_side", lambda x, y, _: np.linalg.inv(x) @ y, REAL, noise(3), True)
sample("inverse", np.linalg.inv, REAL)
sample("inverse", np.linalg.inv, COMPLEX)
sample("cholesky_solve", lambda x, y, upper: np.linalg.solve(factored(y, upper), x), noise(3, 2), REAL, False)
sample("cholesky_inverse", lambda x, upper: np.linalg.inv(factored(x, upper)), np.triu(COMPLEX), True)
sample("cholesky_inverse", lambda x, upper: np.linalg.inv(factored(x, upper)), np.tril(REAL), False)
