from functools import reduce

import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample

sample("mv", np.matmul, noise(2, 3), noise(3))
sample("vecdot", lambda x, y, axis: np.vecdot(x, y), complex_noise(2, 3), complex_noise(3), (-1,))
sample("cross", lambda x, y, _: np.cross(x, y, axis=1), noise(2, 3, 3), noise(2, 3, 3, seed=1), 9)
sample("cross", np.cross, integers(-5, 5, 3, 3), integers(-5, 5, 3, 3, seed=1), -1)
sample("multi_dot", lambda x: reduce(np.matmul, x), [noise(5, 2), noise(2, 6), noise(6, 3), noise(3)])
sample("multi_dot", lambda x: reduce(np.matmul, x), [noise(2), noise(2, 3), noise(3)])
