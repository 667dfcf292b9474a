import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.random.generation import uniform

from engine.ops.sample import noise, sample
from engine.ops.samples.random.generation import splitmix, unit

POSITION = np.array(splitmix(7, 0), np.uint64)
sample("stream_position", lambda: POSITION)
sample("skip_keys", lambda count: (), np.array(2, np.uint64))
sample("key_after", lambda *_: np.uint64(splitmix(int(POSITION), 4)), POSITION, np.array(3, np.uint64))
sample(
    "keyed",
    lambda *_: unit(splitmix(int(POSITION), 4), (5,), "float64"),
    POSITION,
    np.array(3, np.uint64),
    uniform,
    ((5,), DType.FLOAT64, 0.0, 1.0),
)
sample("overwritten", lambda x, value: value, noise(3), noise(3, seed=1), order=0)
