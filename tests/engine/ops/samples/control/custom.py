import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.testing.executions import record

from engine.ops.sample import noise, sample

X = noise(3)


def sine(x):
    return [np.sin(x)]


def sine_gradient(x, y, g):
    return [g * np.cos(x)]


# Its gradient is by design not that of its values; tests/api/autograd checks it.
BACKWARD = record(lambda g: [g * 2], [X], unknown_dims=True)
sample(
    "custom_gradient", lambda values, *_: values, [X], [X * 2], [], BACKWARD, (True,), order=0, narrow=False
)
sample(
    "py_func",
    lambda x, *_: np.sin(x[0]),
    [X],
    (((None,), DType.FLOAT64),),
    sine,
    sine_gradient,
    order=1,
    precisions=["float64"],
)
