import numpy as np

from paddlewheel.ops.math.transcendental import sin
from paddlewheel.testing.executions import record

from engine.ops.sample import noise, sample

X, H, W = noise(2, 3), noise(3), noise(3, seed=1)
FIRST = np.sin(H * W + X[0])
sample(
    "scan",
    lambda *_: (np.stack([H * X[0], FIRST * X[1]]), np.sin(FIRST * W + X[1])),
    *([X], [H], [W], record(lambda x, h, w: [h * x, sin(h * w + x)], [X[0], H, W], unknown_dims=True)),
    precisions=["float64"],
)
