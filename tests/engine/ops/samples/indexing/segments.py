import numpy as np

from engine.ops.sample import noise, sample

REDUCTIONS = {"SUM": np.sum, "MEAN": np.mean, "MAX": np.max, "MIN": np.min}


def grouped(x, ids, count, how):
    groups = [x[ids == id] for id in range(count)]
    rows = [REDUCTIONS[how](group, 0) if len(group) else np.zeros(x.shape[1:]) for group in groups]
    return np.stack(rows), np.array([len(group) for group in groups], "int32")


def pooled(x, ids, how):
    out, sizes = grouped(x, ids, ids.max() + 1, how)
    return out, sizes[:, None].astype(float)


for how in REDUCTIONS:
    sample("segment_pool", pooled, noise(5, 3), np.array([0, 0, 2, 2, 3]), how)
