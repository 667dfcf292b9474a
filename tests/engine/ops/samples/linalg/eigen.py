"""Phases are free and Hermitian matrices are read by half, so the API's tests have other derivatives."""

import numpy as np
import scipy.linalg

from engine.ops.sample import complex_noise, noise, sample


def hermitian(x, uplo, *_):
    return scipy.linalg.eigh(x, lower=uplo == "L", eigvals_only=True), None


sample("eigh", hermitian, noise(3, 3), "L", order=0)
sample("eigh", hermitian, complex_noise(3, 3), "U", order=0)
sample("eigvalsh", hermitian, noise(3, 3), "U", True, order=0)
sample("eigvalsh", hermitian, noise(3, 3), "L", False, order=0)
sample("eig", lambda x: (np.array([1 + 2j, 1 - 2j]), None), np.array([[1.0, -4], [1, 1]]), order=0)
sample("eigvals", scipy.linalg.eigvals, noise(3, 3), narrow=False)
sample("eigvals", scipy.linalg.eigvals, complex_noise(3, 3))
