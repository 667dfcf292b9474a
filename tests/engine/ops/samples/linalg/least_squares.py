import numpy as np
import scipy.linalg

from engine.ops.sample import complex_noise, noise, sample

GRADED = np.stack([np.diag([1.0, -0.25, 0]), np.diag([8.0, 4, 0.5])])


def pinv(x, rcond, hermitian):
    return scipy.linalg.pinvh(x, rtol=rcond) if hermitian else scipy.linalg.pinv(x, rtol=rcond)


def lstsq(x, y, rcond, driver):
    solution, residuals, rank, values = np.linalg.lstsq(x, y, rcond)
    return solution, residuals, np.int32(rank), values


sample("matrix_rank", lambda *_: np.array([2, 3]), GRADED, 0.0, True, True)
sample("matrix_rank_tol", lambda *_: np.array([1, 2]), GRADED, np.array([0.5, 1]), False, False)
sample("matrix_rank_atol_rtol", lambda *_: np.array([1, 2]), GRADED, np.array(0.3), np.array(0.1), False)
sample("pinv", pinv, complex_noise(4, 2), np.array(1e-3), False, order=1)
sample("pinv", pinv, np.eye(2, 3), np.array(1e-3), False)
sample("pinv", pinv, np.diag([4.0, 2, 0.5]) + 0.1 * complex_noise(3, 3), np.array(0.3), False, order=1)
sample("pinv", pinv, noise(3, 3), np.array(1e-3), True, order=0)
sample("lstsq", lstsq, noise(4, 2), noise(4, 3), 1e-6, "gelsd", order=1)
sample("lstsq", lstsq, complex_noise(2, 3), complex_noise(2, 1), 1e-6, "gelss", order=1)
sample("lstsq", lstsq, np.ones((3, 2)), noise(3, 1), 1e-3, "gelsd", order=0)
