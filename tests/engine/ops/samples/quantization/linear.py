import numpy as np

from engine.ops.sample import sample

X = np.array([[7.0, 1.25, -3.25], [0.25, -1.75, 0.75]])
ZERO = np.zeros(1)

for scale, axis in ((np.array([1.75]), -1), (np.array([7.0, 1.75, 7.0]), 1)):
    arguments = X, scale, ZERO, ZERO, ZERO, axis, 4, -8, 7, 0, True, False
    sample(
        "quantize_linear",
        lambda x, s, *_: (np.clip(np.rint(x / s * 7), -8, 7), ZERO, ZERO, s),
        *arguments,
        order=0,
    )
    sample("dequantize_linear", lambda x, s, *_: (x * s / 7, ZERO, ZERO, s), *arguments, order=0)
sample(
    "quantize_linear",
    lambda x, *_: (np.rint(x), np.ones(1), np.array([7.0]), np.array([7.0])),
    *(X, ZERO, ZERO, ZERO, ZERO, -1, 4, -8, 7, 0, False, False),
    order=0,
)
