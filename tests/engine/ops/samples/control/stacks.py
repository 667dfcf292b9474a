import numpy as np

from engine.ops.sample import noise, sample

X = noise(3)

sample("append", lambda flat, x: np.append(flat, x), X, noise(2, 2))
sample("append", lambda flat, x: np.append(flat, x), noise(0), noise())
sample("append_record", lambda *_: np.array([7, 3, 2, 4]), np.array([7]), X, noise(2, 4), order=0)
