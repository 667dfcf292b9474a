import numpy as np

from engine.ops.sample import noise, sample


def repeat(x, repeats, axis, _size=-1):
    return np.repeat(x, repeats, axis)


sample("repeat_interleave", repeat, noise(2, 3), 2, -1)
sample("repeat_interleave", repeat, noise(2, 3), 0, 0, 0, order=0)
sample("repeat_interleave_with_tensor_index", repeat, noise(3, 2), np.array([2, 0, 1], "int32"), 0)
sample("repeat_interleave_with_tensor_index", repeat, noise(2, 3), np.array([2]), 1, 6)
sample("repeated_positions", lambda *_: np.array([0, 2, 2]), np.array([1, 0, 2]), -1, order=0)

for shape, counts in [((2, 3), (2,)), ((2,), (2, 1, 3)), ((2, 3), (0, 1))]:
    sample("tile", np.tile, noise(*shape), counts)
