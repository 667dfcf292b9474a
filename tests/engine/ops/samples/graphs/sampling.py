"""Calls whose results leave nothing to chance. tests/api/geometric has the distributions."""

import numpy as np

from engine.ops.sample import sample

ROW, COLPTR = np.array([3, 1, 0, 4, 1, 4, 2]), np.array([0, 2, 4, 5, 7, 7])
NODES, IDS = np.array([3, 4, 0, 2]), np.arange(7) + 100


def edges_to(nodes):
    return [list(range(COLPTR[node], COLPTR[node + 1])) for node in nodes]


def picked(edges):
    flat = np.concatenate(edges).astype("int64")
    return ROW[flat], np.array([len(each) for each in edges], "int32"), IDS[flat]


def heaviest(row, colptr, weights, nodes, *_):
    return picked([[edge for edge in edges if weights[edge]] for edges in edges_to(nodes)])


def two_hops(row, colptr, nodes, *_):
    reached = sorted(set(picked(edges_to(nodes))[0]) - set(nodes))
    sources, counts, ids = picked(edges_to([*nodes, *reached]))
    order = list(dict.fromkeys([*nodes, *sources]))
    columns = ([[order.index(n)] for n in each] for each in (sources, np.repeat([*nodes, *reached], counts)))
    return *map(np.array, columns), np.array(order), np.arange(len(nodes)), ids


def everything(key, sizes, most):
    return np.concatenate([np.arange(size) for size in sizes])


sample("random_subsets", everything, np.array(7, "uint64"), np.array([2, 0, 3]), 3)
for size in (-1, 2):
    arguments = ROW, COLPTR, NODES, IDS, None, size, True
    sample("graph_sample_neighbors", lambda *_: picked(edges_to(NODES)), *arguments)
weights = np.array([0.0, 2, 1, 0, 3, 1, 0])
sample("weighted_sample_neighbors", heaviest, ROW, COLPTR, weights, NODES, IDS, 1, True, order=0)
sample("graph_khop_sampler", two_hops, ROW, COLPTR, np.array([2, 0]), IDS, (-1, 2), True)
