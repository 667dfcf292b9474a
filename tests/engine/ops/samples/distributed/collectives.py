"""In one process; tests/api/distributed runs them on several."""

from engine.ops.sample import noise, sample


def itself(x, *attributes):
    return x


sample("all_reduce", itself, noise(2, 3), 0, 0)
sample("reduce", itself, noise(2, 3), 0, 0, 4)
sample("broadcast", itself, noise(2, 3), 0, 0)
sample("all_gather", itself, noise(2, 3), 0, 1)
sample("reduce_scatter", itself, noise(2, 3), 0, 1)
sample("all_to_all", itself, noise(2, 3), 0)
sample("all_gather_list", lambda x, *_: (x,), noise(2, 3), 0, "all_gather")
sample("reduce_scatter_list", lambda parts, *_: parts[0], [noise(2, 3)], 0, 0)
sample(
    "exchange", lambda sent, *_: tuple(sent), [noise(2, 3)], [noise(2, 3, seed=1)], 0, (0,), (0,), "gather"
)
