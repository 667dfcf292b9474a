import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import noise, sample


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

sample("logspace", lambda *_: np.logspace(-1, 2, 5, base=3), -1, 2, 5, 3.0, DType.FLOAT64)
sample("closed_range", lambda *_: np.array([1, 2.5, 4], "float32"), 1, 4, 1.5, DType.FLOAT32)
sample("closed_range", lambda *_: np.array([7, 4, 1]), np.array(7), 0, -3, DType.INT64)

sample("meshgrid", lambda vectors: tuple(np.meshgrid(*vectors, indexing="ij")), (noise(2), noise(3), noise()))
