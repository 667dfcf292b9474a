import numpy as np

from engine.ops.sample import integers, sample

sample("checked_index", lambda index, bound: index, integers(0, 5, 2, 3), np.array(5))

sample(
    "shard_index",
    lambda *_: np.array([[-1], [0], [3]], "int32"),
    np.array([[3], [4], [7]], "int32"),
    11,
    3,
    1,
)
