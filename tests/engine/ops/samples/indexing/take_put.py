import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample
from engine.ops.samples.indexing.scatter import COMBINERS, ROWS, row_by_row

sample(
    "take", lambda x, i, _: x[:, i[0], i[1]], noise(2, 3, 4, 2), [integers(-3, 3, 2, 1), integers(0, 4, 3)], 1
)
sample("take", lambda x, i, _: x[i[0]], noise(3), [np.array(-1)], 0)
sample("take", lambda x, i, _: x[i[0]], noise(0, 2), [integers(0, 1, 0)], 0)


def put_columns(x, indices, values, axis, combine):
    return row_by_row(x.T, indices[0], np.broadcast_to(values, (len(x), 3)).T, combine).T


for combine in COMBINERS:
    sample("put", put_columns, noise(2, 3), [ROWS], noise(2, 3, seed=1), 1, combine)
sample("put", put_columns, noise(2, 3), [ROWS], noise(), 1, "assign")
sample("put", put_columns, noise(2, 3), [ROWS], np.array([[0.0, 2, 3], [0, 0, 0]]), 1, "multiply")
sample("put", put_columns, complex_noise(2, 3), [ROWS], complex_noise(3), 1, "multiply")
sample("put", lambda x, *_: x, noise(2, 3), [integers(0, 1, 0)], noise(0, 3), 0, "add")
