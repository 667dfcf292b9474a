import numpy as np
import scipy.linalg

from engine.ops.sample import complex_noise, noise, sample

SINGULAR = np.array([[[1.0, 2, 3], [2, 4, 6], [1, 0, 1]], np.ones((3, 3)), np.zeros((3, 3)), np.eye(3)])


def cofactors(x):
    return np.cross(np.roll(x, -1, -2), np.roll(x, -2, -2))


def det(x):
    return (x * cofactors(x))[..., 0, :].sum(-1)


def slogdet(x):
    value = scipy.linalg.det(x)
    return value / abs(value), np.log(abs(value))


for x in (noise(2, 3, 3), complex_noise(3, 3), SINGULAR):
    sample("det", det, x, narrow=x is not SINGULAR)
sample("det", lambda x: np.ones(2), noise(2, 0, 0))
sample("cofactors", cofactors, SINGULAR * (1 + 1j), order=1)
sample("slogdet_v2", slogdet, complex_noise(2, 3, 3))
sample("slogdet", lambda x: np.stack(slogdet(x)), noise(2, 3, 3))
