import numpy as np
from scipy import special

from engine.ops.sample import noise, sample

LOGITS, WEIGHT = noise(4, 3), np.array([0.5, 1.0, 2.0])
SOFT = special.softmax(noise(4, 3, seed=1), 1)
REDUCE = {"mean": np.mean, "sum": np.sum, "none": np.asarray}

for reduction in ("mean", "none"):
    sample("mse_loss", lambda x, y, how: REDUCE[how]((x - y) ** 2), LOGITS, noise(3), reduction)
sample("l1_loss", lambda x, y, how: abs(x - y).sum(), LOGITS, SOFT, "sum")
sample("huber_loss", lambda x, y, delta: (special.huber(delta, y - x), y - x), LOGITS, SOFT, 0.75)
