import numpy as np

from engine.ops.sample import integers, noise, sample

sample("gather", lambda x, index, _: x[:, index[:, 0]], noise(2, 3), integers(0, 3, 4, 1, dtype="int32"), -1)
sample("gather", np.take, noise(3, 2), np.array(1), 0)
sample("index_select", np.take, noise(2, 3, 2), np.array([2, -1, 0]), 1)
sample(
    "gather_nd", lambda x, index: x[index[..., 0], index[..., 1]], noise(3, 3, 2), integers(-3, 3, 2, 2, 2)
)
sample("gather_nd", lambda x, index: np.stack([x, x]), noise(3), integers(0, 1, 2, 0))
sample(
    "take_along_axis",
    lambda x, i, axis: np.take_along_axis(x[:2], i, axis),
    noise(3, 4),
    integers(-4, 4, 2, 5),
    1,
)
sample("take_along_axis", lambda x, *_: x, noise(), np.array(0), 0)


sample("index_sample", lambda x, index: np.take_along_axis(x, index, 1), noise(2, 3), integers(0, 3, 2, 4))


sample(
    "multiplex",
    lambda inputs, index: np.choose(index, inputs),
    (noise(3, 2), noise(3, 2, seed=1)),
    np.array([[1], [0], [1]], np.int32),
)
