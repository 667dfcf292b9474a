import numpy as np

from engine.ops.sample import noise, sample
from engine.ops.samples.indexing.segments import grouped

EDGES = np.array([0, 1, 3, 0]), np.array([1, 1, 0, 0])
OPERATIONS = {"ADD": np.add, "MUL": np.multiply}


def delivered(messages, targets, count, how):
    out, sizes = grouped(messages, targets, count, how)
    return out, sizes if how == "MEAN" else sizes[:0]


def received(x, sources, targets, how, size):
    return delivered(x[sources], targets, size[0] or len(x), how)


def joined(x, y, sources, targets, operation):
    return np.stack([OPERATIONS[operation](x[source], y[target]) for source, target in zip(sources, targets)])


def received_with_edges(x, y, sources, targets, operation, how, size):
    return delivered(joined(x, y, sources, range(len(y)), operation), targets, size[0] or len(x), how)


for size, how, operation in ((0, "MEAN", "ADD"), (3, "MAX", "MUL")):
    sample("send_u_recv", received, noise(4, 2, 3), *EDGES, how, (size,))
    sample("send_ue_recv", received_with_edges, noise(5, 2, 1), noise(4, 3), *EDGES, operation, how, (size,))
    sample("send_uv", joined, noise(4, 2, 1), noise(2, 3), *EDGES, operation)
