import numpy as np

from paddlewheel.ops.optim.optimizers import MomentumRule

from engine.ops.sample import noise, sample

RATE, ROWS = np.array(0.25), np.array([3, 0, 3])

sample(
    "optimizer_row_step",
    lambda *args: [],
    *(MomentumRule(0.9, False), noise(4, 2), ROWS, noise(3, 2), RATE, None, None, noise(4, 2)),
    order=0,
)
