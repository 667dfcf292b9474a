import numpy as np

from engine.ops.sample import integers, noise, sample
from engine.ops.samples.indexing.slicing import assigned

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
