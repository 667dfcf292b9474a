import numpy as np

from engine.ops.sample import complex_noise, noise, sample


def reflections(x, tau):
    product = identity = np.eye(len(x))
    for vector, factor in zip((np.tril(x, -1) + np.eye(*x.shape)).T, tau):
        product = product @ (identity - factor * np.outer(vector, vector.conj()))
    return product


def ormqr(x, tau, y, left, transpose):
    q = reflections(x, tau).conj().T if transpose else reflections(x, tau)
    return q @ y if left else y @ q


sample("householder_product", lambda x, tau: reflections(x, tau)[:, :3], noise(4, 3), np.array([0.0, 1.2]))
for left, transpose in ((True, False), (True, True), (False, False)):
    sample("ormqr", ormqr, complex_noise(3, 2), complex_noise(2), complex_noise(3, 3), left, transpose)
