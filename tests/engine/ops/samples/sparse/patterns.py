import numpy as np

from engine.ops.sample import sample

sample("checked_coordinates", lambda x, _: x, np.array([[0, 2, 1], [3, 0, 3]]), (3, 4), unknown_dims=False)
sample("checked_coordinates", lambda x, _: x, np.array([[4, 0]], "int32"), (2, 5), unknown_dims=False)
sample("checked_crows", lambda x, *_: x, np.array([0, 2, 2, 0, 1, 3]), (2, 2, 7), 5)
sample(
    "compress_rows",
    lambda rows, count: np.array([(rows < row).sum() for row in range(count + 1)]),
    np.array([3, 0, 0, 3, 2]),
    5,
)
sample("expand_rows", lambda *_: np.array([1, 1, 3, 4, 4]), np.array([0, 0, 2, 2, 3, 5, 5]), 5)
