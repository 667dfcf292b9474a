import numpy as np

from ops.sample import complex_noise, integers, noise, sample

sample("main_diagonal", lambda x: np.einsum("...ii->...i", x), noise(2, 3, 3))
for name in ("diagonal", "trace"):
    sample(name, getattr(np, name), noise(3, 2, 4), 1, 0, -1)
    sample(name, getattr(np, name), complex_noise(2, 3, 4), -1, 2, 1)
    sample(name, getattr(np, name), integers(-9, 9, 2, 3), 5, 0, 1)
