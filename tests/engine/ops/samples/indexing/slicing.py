import numpy as np

from engine.ops.sample import integers, noise, sample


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

sample(
    "subscript",
    lambda x, _: x[::-2, None, -1, 1:],
    noise(3, 2, 3),
    ((None, None, -2), None, -1, (1, None, None)),
)
sample("pick", lambda x, i, _: x[:, i[0]], noise(2, 3), [integers(-3, 3, 4)], (1,))
sample(
    "pick",
    lambda x, i, _: x[i[0], :, i[1]],
    noise(3, 2, 4),
    [integers(0, 3, 2, 1), integers(-4, 4, 3)],
    (0, 2),
)
sample(
    "replace_picked",
    lambda x, i, _, value: assigned(x, np.s_[:, i[0]], value),
    *(noise(2, 3, 2), [np.array([2, 0, 2])], (1,), noise(3, 1)),
)
sample("crop", lambda x, *_: x[1:2, 2:], noise(3, 4), (1, -1), (1, 2))
