import numpy as np
import scipy.linalg

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import complex_noise, noise, sample

SQUARE = complex_noise(3, 3) + 3 * np.eye(3)
PIVOTS = np.array([3, 3, 3], np.int32)
PERMUTATION = np.eye(3)[[2, 0, 1]].T


def lu(x, pivot):
    packed, pivots = scipy.linalg.lu_factor(x)
    return packed, pivots + np.int32(1), np.zeros(x.shape[:-2], np.int32)


def lu_unpack(x, pivots, *_):
    return PERMUTATION.astype(x.dtype), np.tril(x[:, :3], -1) + np.eye(3), np.triu(x)


def lu_solve(b, packed, pivots, trans):
    return scipy.linalg.lu_solve((packed, pivots - 1), b, "NTC".index(trans))


def qr(x, mode):
    q, r = scipy.linalg.qr(x, mode="full" if mode == "complete" else "economic")
    return np.empty(0) if mode == "r" else q, r


# It reads half of a matrix and gives a Hermitian gradient, so tests/api/tensor/linalg has its derivatives.
sample(
    "cholesky",
    lambda x, upper: scipy.linalg.cholesky(x, not upper),
    noise(3, 3) + 5 * np.eye(3),
    False,
    order=0,
)
sample(
    "cholesky", lambda x, upper: scipy.linalg.cholesky(x, not upper), SQUARE @ SQUARE.conj().T, True, order=0
)
for x in (noise(3, 3), complex_noise(4, 2), complex_noise(2, 4)):
    sample("lu", lu, x, True, order=1)
    sample("qr", qr, x, "reduced", order=1)
sample("qr", qr, noise(3, 2), "complete", order=1)
sample("qr", qr, noise(3, 2), "r", order=1)
sample("permutation_matrix", lambda *_: PERMUTATION, PIVOTS, 3, DType.FLOAT64)
sample("lu_unpack", lu_unpack, noise(3, 4), PIVOTS, True, True)
for trans in "NTC":
    sample("lu_solve", lu_solve, complex_noise(3, 2), SQUARE, PIVOTS, trans)
