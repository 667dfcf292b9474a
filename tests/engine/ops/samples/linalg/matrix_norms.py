import numpy as np

from engine.ops.sample import complex_noise, noise, sample

sample("matrix_norm", np.linalg.norm, noise(2, 3, 4), 1, (2, 0), False)
sample("matrix_norm", np.linalg.norm, noise(2, 3), -np.inf, (1, 0), True)
sample("matrix_norm", np.linalg.norm, noise(2, 3, 4), "nuc", (0, 2), True)
sample("matrix_norm", np.linalg.norm, complex_noise(2, 3), -2, (0, 1), False)
sample("condition_number", np.linalg.cond, noise(2, 3, 4), 2)
sample("condition_number", np.linalg.cond, noise(3, 3), "fro")
sample("condition_number", np.linalg.cond, np.zeros((2, 2)), 2, order=0)
