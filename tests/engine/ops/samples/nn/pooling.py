"""Power and fractional pooling. The other poolings are among the samples of windows."""

import itertools

import numpy as np

from engine.ops.sample import between, noise, sample


def over(*windows):
    """The oracle of max pooling, from the start and stop of each window on each axis."""

    def pool(x, *_):
        flat, places = x.ravel(), np.arange(x.size).reshape(x.shape[2:])
        boxes = [places[tuple(slice(*ends) for ends in box)].ravel() for box in itertools.product(*windows)]
        best = np.array([box[flat[box].argmax()] for box in boxes], "int32").reshape(1, 1, *map(len, windows))
        return flat[best], best

    return pool


def distinct(*shape):
    return noise(*shape).ravel().argsort().reshape(shape) / 4


sample(
    "fractional_max_pool2d",
    over([(0, 1), (1, 3), (3, 4), (4, 6), (6, 7)], [(0, 3)]),
    *(distinct(1, 1, 7, 3), (5, 1), (0, 0), 0.3),
)
sample(
    "fractional_max_pool3d",
    over([(0, 1)], [(0, 2)], [(0, 2), (1, 3), (2, 4), (4, 6), (5, 7)]),
    *(distinct(1, 1, 1, 3, 7), (1, 1, 5), (1, 2, 2), 0.3),
)

LP = False, True, "NHWC", "lp", False, False, "EXPLICIT"
sample(
    "lp_pool2d",
    lambda x, *_: np.cbrt((x**3).reshape(1, 1, 2, 2, 2, 2).sum((2, 4))),
    *(between(0.5, 2, 1, 2, 4, 2), (2, 2), (2, 2), (0, 0), *LP, 3.0),
)
sample(
    "lp_pool1d",
    lambda x, *_: np.hypot(x[:, :-1], x[:, 1:]),
    *(noise(1, 4, 2), (2,), (1,), (0,), (*LP, 2.0), 1),
)
