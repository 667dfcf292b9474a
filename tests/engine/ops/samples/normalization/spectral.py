import numpy as np

from engine.ops.sample import between, sample

WEIGHT = between(1, 2, 2, 3), between(1, 2, 3), between(1, 2, 2)
sample("spectral_norm", lambda w, *_: w / np.linalg.norm(w, 2), *WEIGHT, 1, 6, 0.0, order=0)
sample(
    "over_singular_value",
    lambda w, u, v, _: w / (v @ w @ u),
    WEIGHT[0],
    np.array([1, 2, 1]),
    np.array([2, 1]),
    1,
)
