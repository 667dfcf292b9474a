"""In one process; tests/api/distributed runs them on several."""

import numpy as np
from scipy.special import log_softmax

from engine.ops.sample import noise, sample

for name in ("copy_to_ranks", "sum_over_ranks"):
    sample(name, lambda x, *_: x, noise(2, 3), 0)
for name in ("own_part", "join_parts", "join_for_ranks", "own_part_of_sum"):
    sample(name, lambda x, *_: x, noise(2, 3), 0, -1)


def own_embedding(weight, ids, start, count):
    table = np.zeros((count, weight.shape[1]), weight.dtype)
    table[start : start + len(weight)] = weight
    return table[ids]


def cross_entropy(logits, label, ring_id, ignored, with_softmax):
    picked = np.take_along_axis(log_softmax(logits, -1), label[:, None] % logits.shape[-1], -1)
    return (np.where(label[:, None] == ignored, 0, -picked),)


sample("own_embedding", own_embedding, noise(3, 2), np.array([[0, 3], [5, 8]]), 3, 9)
sample("split_cross_entropy", cross_entropy, noise(3, 4), np.array([3, -100, 0]), 0, -100, False)
