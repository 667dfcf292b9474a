import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.math.arithmetic import divide, subtract

from engine.ops.sample import complex_noise, integers, noise, sample

NARROW = ["float16", "bfloat16"]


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

sample("where", np.where, noise(2, 3, seed=2) > 0, noise(3), noise(2, 1, seed=1))
sample("where", np.where, noise(5) > 0, integers(-9, 9, 5), 7)


def with_number(op, x, number, number_first):
    return op.array_kernel(number, x) if number_first else op.array_kernel(x, number)


for op, number_first in ((divide, False), (subtract, True)):
    sample(
        "with_number",
        with_number,
        op,
        noise(5),
        np.array(3, np.float32),
        number_first,
        precisions=NARROW,
        order=0,
    )
