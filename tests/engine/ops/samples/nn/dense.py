import numpy as np

from engine.ops.sample import noise, sample

X = noise(2, 4)

sample("linear_v2", lambda x, w, b, _: x @ w.T + b, X, noise(3, 4), noise(3), True)
sample(
    "bilinear",
    lambda x, y, w, b: np.einsum("bm,omn,bn->bo", x, w, y) + b,
    *(noise(2, 2), noise(2, 3), noise(2, 2, 3), noise(1, 2)),
)


sample("linear", lambda x, w, b: x @ w + b, noise(2, 3, 4), noise(4, 5), noise(5))
sample("linear", lambda x, w, b: x @ w, noise(3, 4), noise(4, 5), None)
