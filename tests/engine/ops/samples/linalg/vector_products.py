import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample

sample("vecdot", lambda x, y, axis: np.vecdot(x, y), complex_noise(2, 3), complex_noise(3), (-1,))
sample("cross", lambda x, y, _: np.cross(x, y, axis=1), noise(2, 3, 3), noise(2, 3, 3, seed=1), 9)
sample("cross", np.cross, integers(-5, 5, 3, 3), integers(-5, 5, 3, 3, seed=1), -1)


def dot(x, y):
    return np.einsum("...i,...i", x, y)


sample("dot", dot, noise(2, 3), noise(2, 3, seed=1))
sample("dot", dot, complex_noise(3), complex_noise(3, seed=1))
sample("dot", dot, integers(-9, 9, 0, dtype="int32"), integers(-9, 9, 0, dtype="int32"))
sample("outer", np.outer, noise(2, 2), noise(3))
