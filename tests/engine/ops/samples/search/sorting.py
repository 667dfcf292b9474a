import math

import numpy as np

from engine.ops.sample import noise, sample

AWKWARD = np.array([0.0, np.nan, 3, -np.inf, -0.0, 3, np.inf, -np.nan, -2, 3, -2])


def order(row, descending):
    keys = [(True, 0) if math.isnan(item) else (False, item) for item in row.tolist()]
    return np.array(sorted(range(len(row)), key=keys.__getitem__, reverse=descending), np.int64)


def topk(x, k, axis, largest):
    indices = np.apply_along_axis(order, axis, x, largest).take(range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def ranking(x, count, descending):
    return topk(x, count, -1, descending)[1]


for descending in (False, True):
    sample("ranking", ranking, AWKWARD, 4, descending)
    sample("ranking", ranking, AWKWARD, 11, descending)
sample("ranking", ranking, np.array([[-128, 127, 0, 127, -128, 0]], "int8"), 2, True)
sample("ranking", ranking, noise(2, 3), 0, True)
sample("ranking", lambda *_: np.zeros((0, 2), np.int64), noise(0, 9), 2, True)

sample("topk", topk, noise(7, 2), 2, 0, True)
sample("topk", lambda x: (x, np.array(0)), noise())
sample("argsort", lambda x, axis, descending: topk(x, 4, axis, descending), noise(4, 3), 0, False)


sample("kthvalue", lambda x, *_: (np.sort(x, 0)[1], x.argsort(0)[1]), noise(4, 3), 2, 0)
sample("kthvalue", lambda x: (x, np.array(0)), noise())
VOTES = np.array([[1.0, 2, 2, 1, 3], [3, 3, 1, 1, 3], [np.nan, np.nan, 4, 2, 5]])
sample("mode", lambda *_: (np.array([[1.0], [3], [2]]), np.array([[3], [4], [3]])), VOTES, -1, True, order=0)
