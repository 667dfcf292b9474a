import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Literal

from engine.ops.sample import integers, noise, sample

sample("constant", lambda literal: literal.array, Literal(noise(2, 3)))
sample("size_as_tensor", np.int64, 5)
sample("iota", np.arange, 19)
sample("iota", np.arange, 0)


def full(shape, value, dtype):
    return np.full(shape, value, dtype.label)


sample("full", full, (2, 3), 0.1, DType.FLOAT64)
sample("full", full, (), 2**62 + 1, DType.INT64)
sample("full", full, (0, 2), True, DType.BOOL)
sample("full", full, (2, 3), noise(1), DType.FLOAT64)
sample("full_like", np.full_like, noise(2, 3), 1.5, order=0)

for shape in [(2, 0, 3), (4, 2), ()]:
    sample("shape64", lambda x: np.array(x.shape, np.int64), integers(0, 9, *shape))
    sample("numel", np.size, integers(0, 9, *shape))
sample("shape", lambda x: np.array(x.shape, np.int32), integers(0, 9, 2, 3))
sample("full_int_array", lambda value, dtype: np.array(value, dtype.label), (2, -1), DType.INT32)


def arange(start, end, step, dtype):
    return np.arange(start, end, step, dtype.label)


sample("arange", arange, 2**62, 2**62 + 5, 2, DType.INT64)
sample("arange", arange, 5, -2, -3, DType.INT32)
sample("arange", arange, 3, 1, 1, DType.INT64)
sample("arange", arange, 0, 1, 0.3, DType.FLOAT64)
sample("arange", arange, np.array(7), 0, -2, DType.INT64)
sample("arange", arange, np.array(0.5), np.array(2.25), 0.5, DType.FLOAT64, order=1)


def linspace(start, stop, number, dtype):
    return np.linspace(start, stop, number, dtype=dtype.label)


for number in (0, 1, 7):
    sample("linspace", linspace, -1, 0.3, number, DType.FLOAT64)
sample("linspace", linspace, 0, 10, 4, DType.INT32)
sample("whole_linspace", linspace, 0, 10, 4, DType.INT32)
sample("linspace", linspace, noise(), noise(seed=1), 4, DType.FLOAT64)

sample("eye", lambda rows, columns, dtype: np.eye(rows, columns, dtype=dtype.label), 2, 3, DType.INT32)
for name in ("tril", "triu"):
    sample(name, getattr(np, name), noise(2, 3, 4), 1)
    sample(name, getattr(np, name), noise(3, 2) > 0, -1)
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

sample("logspace", lambda *_: np.logspace(-1, 2, 5, base=3), -1, 2, 5, 3.0, DType.FLOAT64)
sample("closed_range", lambda *_: np.array([1, 2.5, 4], "float32"), 1, 4, 1.5, DType.FLOAT32)
sample("closed_range", lambda *_: np.array([7, 4, 1]), np.array(7), 0, -3, DType.INT64)
