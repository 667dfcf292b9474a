import numpy as np

from engine.ops.sample import noise, sample

for before, after in [((2, 3, 2), (3, 4)), ((), (1, 1)), ((0, 3), (3, 0))]:
    sample("reshape_to", np.reshape, noise(*before), after)
sample("reshape", np.reshape, noise(2, 3, 2), (-1, 4))
sample("reshape", lambda x, shape: x.reshape(2, 6), noise(2, 3, 2), (0, -1))

sample("transpose", np.transpose, noise(2, 3, 4), (1, -1, 0))
sample("transpose", np.transpose, noise(), ())
sample("detach", lambda x: x, noise(2, 3), order=0)

sample("broadcast_to", np.broadcast_to, noise(3, 1), (2, 3, 4))
sample("broadcast_to", np.broadcast_to, noise(), (2, 0))

sample("extract_slice", lambda x, *_: x[1:3, 4::-2], noise(3, 5), (1, 4), (2, 3), (1, -2))
sample("extract_slice", lambda x, *_: x[:0], noise(3), (3,), (0,), (1,))


def replaced(x, part, *_):
    out = x.copy()
    out[1:3, 4::-2] = part
    return out


sample("insert_slice", replaced, noise(3, 5), noise(2, 3), (1, 4), (1, -2))
