import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import integers, sample

ROWS = np.array([[2.0, 1.0], [1.0, 3.0], [2.0, 1.0]])
BY_ROWS = np.array([1, 0]), np.array([1, 0, 1]), np.array([1, 2])
FLAT = [np.array(each, "int32") for each in ([1, 0, 3], [1, 0, 0, 2, 1, 0], [3, 2, 1])]

sample("distinct", lambda *_: BY_ROWS, ROWS, 0, order=0)
sample("distinct", lambda *_: (np.arange(3), np.arange(3), np.ones(3, "int64")), np.array([-4, 0, 90]), 0)
sample("unique", lambda x, *_: (x[:, [1, 0]], *BY_ROWS), ROWS.T, True, True, True, (-1,), order=0)
sample("unique", lambda x, *_: (x.ravel()[FLAT[0]], *FLAT), ROWS, True, True, True, (), DType.INT32, order=0)

RUNS = np.array([[1.0, 1, 1, 1], [2, 2, 3, 2]])
sample(
    "unique_consecutive",
    lambda x, *_: (x[:, [0, 2, 3]], np.array([0, 0, 1, 2]), np.array([2, 1, 1])),
    *(RUNS, True, True, (1,)),
    order=0,
)


def contained(x, test_x):
    return (x[..., None] == test_x.ravel()).any(-1)


sample("isin", contained, integers(0, 9, 3, 4), integers(0, 9, 2, 2, dtype="int32"))
sample("isin", contained, np.array([np.nan, 0.5, -0.0, 2]), np.array([np.nan, 0, 2]), order=0)
sample("isin", contained, integers(0, 9), integers(0, 9, 0))
