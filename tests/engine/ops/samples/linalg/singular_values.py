import numpy as np
import scipy.linalg

from engine.ops.sample import complex_noise, noise, sample


def values_only(x, *_):
    """Each vector's sign is free; tests/api/tensor/linalg checks that the factors multiply back."""
    return None, scipy.linalg.svdvals(x), None


sample("svd", values_only, noise(4, 2), False)
sample("svd", values_only, noise(2, 3), True, order=1)
sample("svd", values_only, complex_noise(2, 3), False, order=0)
sample("svdvals", lambda x: np.sqrt(np.linalg.eigvalsh(x @ x.conj().mT))[..., ::-1], complex_noise(2, 2, 3))
sample("svd_lowrank", values_only, noise(4, 3), None, 1, order=0)
