import numpy as np

from engine.ops.sample import noise, sample


def assigned(x, index, value):
    out = x.copy()
    out[index] = value
    return out


sample("slice", lambda x, *_: x[-3:99, 1:-1], noise(4, 5), (0, -1), (-3, 1), (99, -1))
sample("slice", lambda x, *_: x[-1, 3:1], noise(4, 5), (0, 1), (-1, 3), (0, 1), (1, 1), (0,))
sample("strided_slice", lambda x, *_: x[9:-9:-2, 1::3], noise(5, 5), (0, 1), (9, 1), (-9, 5), (-2, 3))

sample(
    "set_value",
    lambda x, *_: assigned(x, np.s_[3:0:-2], [1.5, -2]),
    *(noise(4, 2), (3,), (0,), (-2,), (0,), (), (), (2,), (1.5, -2.0)),
)
sample(
    "set_value_with_tensor",
    lambda x, value, *_: assigned(x, np.s_[1:3, -1, None], value),
    *(noise(4, 2, 3), noise(2, 1, 1), (1, -1), (3, 0), (1, 1), (0, 1), (1,), (2,)),
)

sample("crop", lambda x, *_: x[1:2, 2:], noise(3, 4), (1, -1), (1, 2))
