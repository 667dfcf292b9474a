import numpy as np

from engine.ops.sample import noise, sample


def softmax_in_groups(x, groups, count):
    return np.stack([np.exp(row) / np.exp(x[groups == own]).sum(0) for row, own in zip(x, groups)])


for x in (noise(6), noise(6, 2)):
    sample("grouped_softmax", softmax_in_groups, x, np.array([3, 0, 3, 1, 0, 3]), 5)
