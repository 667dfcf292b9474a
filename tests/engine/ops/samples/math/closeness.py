import numpy as np

from engine.ops.sample import noise, sample

EDGES = np.array([0.0, 1.0, 1.0625, 1.5, np.inf, -np.inf, np.nan])

for equal_nan in (False, True):
    sample("isclose", np.isclose, EDGES[:, None], EDGES, 0.1, 1e-8, equal_nan, order=0)
    sample("allclose", np.allclose, EDGES, EDGES, 1e-5, 1e-8, equal_nan, order=0, narrow=False)
sample("isclose", np.isclose, np.array([3, 200], np.uint8), np.array([4, 100], np.uint8), 0.0, 1.0, False)

for other in (noise(2, 3), noise(2, 3, seed=1), noise(2, 3)[:1]):
    sample("equal_all", np.array_equal, noise(2, 3), other, order=0, narrow=False)
