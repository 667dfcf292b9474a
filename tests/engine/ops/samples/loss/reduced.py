import numpy as np
from scipy import special

from engine.ops.sample import noise, sample

X, Y, WEIGHT = noise(4, 3), noise(4, 3, seed=1), np.array([0.5, 1.0, 2.0])
HITS = (Y > 0).astype("int64")

sample("smooth_l1_loss", lambda x, y, *_: special.huber(0.75, x - y).mean(), X, Y, "mean", 0.75, True)
sample("smooth_l1_loss", lambda x, y, *_: special.huber(0.75, x - y) / 0.75, X, Y, "none", 0.75, False)
sample("smooth_l1_loss", lambda x, y, *_: abs(x - y).sum(), X, Y, "sum", 0.0, False)
sample(
    "binary_cross_entropy_with_logits",
    lambda x, y, weight, *_: ((np.logaddexp(0, x) - x * y) * weight).mean(),
    X,
    HITS,
    WEIGHT,
    "mean",
    None,
)
sample(
    "reduce_ctc_loss",
    lambda loss, lengths, *_: (loss[:, 0] / np.maximum(lengths, 1)).mean(),
    noise(3, 1),
    np.array([2, 0, 4]),
    "mean",
    True,
)
