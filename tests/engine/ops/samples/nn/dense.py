import numpy as np

from engine.ops.sample import between, noise, sample

X = noise(2, 4)

sample("linear_v2", lambda x, w, b, _: x @ w.T + b, X, noise(3, 4), noise(3), True)
sample(
    "bilinear",
    lambda x, y, w, b: np.einsum("bm,omn,bn->bo", x, w, y) + b,
    *(noise(2, 2), noise(2, 3), noise(2, 2, 3), noise(1, 2)),
)
sample("swiglu", lambda x, _: x[:, :2] / (1 + np.exp(-x[:, :2])) * x[:, 2:], X, None)
sample("label_smooth", lambda x, *_: 0.75 * x + 0.25 / 4, X, None, 0.25)
sample("label_smooth", lambda x, prior, _: 0.75 * x + 0.25 * prior, X, between(0, 1, 1, 4), 0.25)
