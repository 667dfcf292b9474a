import numpy as np

from engine.ops.sample import noise, sample

MASK = np.array([True, False, True])

sample("checked_mask", lambda mask, *_: mask, MASK, (2, 3, 4), 1)
sample("masked_fill", lambda x, mask, value: np.where(mask, value, x), noise(2, 3), MASK, noise())
sample("masked_select", lambda x, mask: x[:, mask].ravel(), noise(2, 3), MASK)
sample("masked_select", lambda x, mask: x[[[0, 1], [0, 1]]].ravel(), noise(2), MASK[:, None])
sample("masked_select", lambda x, mask: x[mask], noise(), np.array(False))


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


def scattered(x, mask, value):
    out, mask = x.copy(), np.broadcast_to(mask, x.shape)
    out[mask] = value.ravel()[: mask.sum()]
    return out


sample("masked_scatter", scattered, noise(2, 3), np.array([True, False, True]), noise(5, 1))
