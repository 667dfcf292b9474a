import numpy as np

from engine.ops.sample import sample

sample("combination_indices", lambda *_: np.array([[0, 1], [0, 2], [1, 2]]), 3, 2, False)
sample("combination_indices", lambda *_: np.array([[0, 0], [0, 1], [1, 1]]), 2, 2, True)
sample("combination_indices", lambda *_: np.zeros((0, 3), np.int64), 2, 3, False)
