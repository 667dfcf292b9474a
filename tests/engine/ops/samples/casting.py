import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import complex_noise, noise, sample


def cast(x, dtype):
    return (x if dtype.label.startswith(("complex", "bool")) else x.real).astype(dtype.label)


sample("cast", cast, noise(2, 3), DType.FLOAT64)
sample("cast", cast, noise(2, 3), DType.COMPLEX128)
sample("cast", cast, complex_noise(3), DType.FLOAT64)
sample("cast", cast, noise(19) * 9, DType.INT32)
sample("cast", cast, np.array([0.0, -0.0, 0.5, np.nan]), DType.BOOL, order=0)
sample("cast", cast, np.array([True, False]), DType.FLOAT32)
sample("cast", cast, np.array([-1, 255, 256]), DType.UINT8)
sample("cast", cast, np.array([0, 200, 255], np.uint8), DType.INT64)

sample("assign", np.copy, noise(2, 3))
sample("assign", np.copy, noise())
sample("assign", np.copy, noise(0, 2))
