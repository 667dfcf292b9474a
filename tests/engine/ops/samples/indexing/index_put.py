import numpy as np

from engine.ops.sample import noise, sample

MASK = np.array([True, False, True])


def index_put(x, indices, value, accumulate=False):
    out = x.copy()
    if accumulate:
        np.add.at(out, tuple(indices), value)
    else:
        out[tuple(indices)] = value
    return out


sample("index_put", index_put, noise(3, 4), [MASK, np.array([1, -1])], noise(2))
sample("index_assign", index_put, noise(3, 4), [MASK, np.array([1, -1])], noise(1, 2))
sample("index_put", index_put, noise(3, 2), [np.array([1, 1, 0])], noise(1, 2), True)
