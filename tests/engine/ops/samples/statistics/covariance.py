import numpy as np

from engine.ops.sample import between, complex_noise, integers, noise, sample


def cov(x, rowvar, ddof, fweights, aweights):
    return np.cov(x, rowvar=rowvar, ddof=ddof, fweights=fweights, aweights=aweights)


sample("cov", cov, noise(5, 3), False, 1, integers(1, 4, 5), between(0.5, 2, 5))
sample("cov", cov, complex_noise(2, 4), True, 0, None, None)
sample("cov", cov, noise(4), True, 1, None, None)
for x in (noise(3, 5), complex_noise(2, 4)):
    sample("corrcoef", lambda x, rowvar: np.corrcoef(x, rowvar=rowvar), x, True)
