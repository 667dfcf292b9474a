import numpy as np

from engine.ops.sample import sample


def by_dictionary(x, neighbors, count):
    nodes = list(dict.fromkeys([*x, *neighbors]))
    targets = np.repeat(np.arange(len(count)) % len(x), count)
    return np.array([nodes.index(node) for node in neighbors]), targets, np.array(nodes)


for count in ([2, 3, 2], [1, 0, 2, 3, 1, 0]):
    sample(
        "reindex_graph", by_dictionary, np.array([5, 1, 2]), np.array([8, 9, 0, 5, 7, 6, 7]), np.array(count)
    )
