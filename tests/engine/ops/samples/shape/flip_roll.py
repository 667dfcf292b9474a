import numpy as np

from engine.ops.sample import noise, sample

sample("flip", np.flip, noise(2, 3, 2), (0, -2))
sample("flip", np.flip, noise(0, 2), (0,))
sample("roll", np.roll, noise(3, 4), (-1, 6), (0, 1))
sample("roll", lambda x, shifts, _: np.roll(x, shifts), noise(2, 3), (4,), ())
sample("roll", np.roll, noise(0, 2), (1,), (0,))
