import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Literal

from engine.ops.sample import noise, sample

sample("constant", lambda literal: literal.array, Literal(noise(2, 3)))
sample("size_as_tensor", np.int64, 5)
sample("iota", np.arange, 19)
sample("iota", np.arange, 0)


def full(shape, value, dtype):
    return np.full(shape, value, dtype.label)


sample("full", lambda *_: np.array(7.0), (), 7, DType.FLOAT64)
sample("full", full, (2, 3), 0.1, DType.FLOAT64)
sample("full", full, (), 2**62 + 1, DType.INT64)
sample("full", full, (0, 2), True, DType.BOOL)
sample("full", full, (2, 3), noise(1), DType.FLOAT64)
sample("full_like", np.full_like, noise(2, 3), 1.5, order=0)


sample(
    "full_batch_size_like",
    lambda *_: np.full((2, 3), 7, "int32"),
    np.ones((3, 1), bool),
    (2, -1),
    DType.INT32,
    7.0,
    0,
    1,
)
