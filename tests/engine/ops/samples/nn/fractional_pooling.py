import itertools

import numpy as np

from engine.ops.sample import noise, sample


def pooling_over(*windows):
    """The oracle of max pooling, from the start and stop of each window on each axis."""

    def pool(x, *_):
        flat, places = x.ravel(), np.arange(x.size).reshape(x.shape[2:])
        members = [
            places[tuple(slice(*ends) for ends in window)].ravel() for window in itertools.product(*windows)
        ]
        best = np.array([each[flat[each].argmax()] for each in members], "int32").reshape(
            1, 1, *map(len, windows)
        )
        return flat[best], best

    return pool


def distinct(*shape):
    return noise(*shape).ravel().argsort().reshape(shape) / 4


sample(
    "fractional_max_pool2d",
    pooling_over([(0, 1), (1, 3), (3, 4), (4, 6), (6, 7)], [(0, 3)]),
    *(distinct(1, 1, 7, 3), (5, 1), (0, 0), 0.3),
)
sample(
    "fractional_max_pool3d",
    pooling_over([(0, 1)], [(0, 2)], [(0, 2), (1, 3), (2, 4), (4, 6), (5, 7)]),
    *(distinct(1, 1, 1, 3, 7), (1, 1, 5), (1, 2, 2), 0.3),
)
