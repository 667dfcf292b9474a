from itertools import pairwise

import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample

ROWS, COLUMNS, OFFSETS = np.array([2, 0, 2, 3, 2]), np.array([1, 0, 2, 2, 1]), np.array([0, 2, 2, 5])


def by_entries(rows, columns, values, x, height):
    out = np.zeros((height, x.shape[1]), x.dtype)
    for row, column, value in zip(rows, columns, values, strict=True):
        out[row] += value * x[column]
    return out


def by_rows(offsets, columns, values, x):
    return np.stack([values[a:b] @ x[columns[a:b]] for a, b in pairwise(offsets)])


for values, x in (
    (noise(5), noise(3, 4)),
    (noise(5), noise(3, 1)),
    (complex_noise(5), complex_noise(3, 2)),
    (integers(-3, 4, 5), integers(-3, 4, 3, 2)),
):
    order = 2 if x.dtype.kind != "i" else 0
    sample("coo_product", by_entries, ROWS, COLUMNS, values, x, 5, order=order)
    sample("csr_product", by_rows, OFFSETS, COLUMNS.astype("int32"), values, x, order=order)
sample("coo_product", by_entries, ROWS[:0], COLUMNS[:0], noise(0), noise(3, 2), 4, order=0)
for make in (noise, complex_noise):
    sample("sampled_product", lambda i, j, x, y: (x @ y.T)[i, j], ROWS, COLUMNS, make(4, 6), make(3, 6))
