import numpy as np

from engine.ops.sample import integers, noise, sample

ROWS = np.array([3, 0, 3, 1, 3, 0])


def dense(rows, values, height):
    return np.eye(height)[rows].T @ values


def merged(rows, values):
    ordered = np.sort(rows)
    return ordered, dense(rows, values, 4)[ordered] * (np.diff(ordered, prepend=-1) > 0)[:, None]


sample("lookup_rows", lambda table, ids: table[ids], noise(4, 2), integers(0, 4, 2, 3))
sample("scatter_rows", dense, ROWS, noise(6, 2), 5)
sample("merge_rows", merged, ROWS, noise(6, 2))
sample("distinct_rows", lambda r, v: (np.unique(r), dense(r, v, 4)[np.unique(r)]), ROWS, noise(6, 2))
