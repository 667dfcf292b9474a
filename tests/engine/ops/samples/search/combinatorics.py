import numpy as np

from engine.ops.sample import integers, noise, sample


def contained(x, test_x):
    return (x[..., None] == test_x.ravel()).any(-1)


sample("isin", contained, integers(0, 9, 3, 4), integers(0, 9, 2, 2, dtype="int32"))
sample("isin", contained, np.array([np.nan, 0.5, -0.0, 2]), np.array([np.nan, 0, 2]), order=0)
sample("isin", contained, integers(0, 9), integers(0, 9, 0))
sample("combination_indices", lambda *_: np.array([[0, 1], [0, 2], [1, 2]]), 3, 2, False)
sample("combination_indices", lambda *_: np.array([[0, 0], [0, 1], [1, 1]]), 2, 2, True)
sample("combination_indices", lambda *_: np.zeros((0, 3), np.int64), 2, 3, False)
sample(
    "multiplex",
    lambda inputs, index: np.choose(index, inputs),
    (noise(3, 2), noise(3, 2, seed=1)),
    np.array([[1], [0], [1]], np.int32),
)
