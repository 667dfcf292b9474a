"""The oracles visit one window at a time, as do those of convolution and pooling, which build on them."""

import numpy as np

from paddlewheel.ops.nn.windows import Window

from engine.ops.sample import integers, noise, sample

PLAIN = Window((2, 2), (1, 1), (1, 1), (0, 0), (0, 0))
AWKWARD = Window((3, 2), (2, 1), (1, 2), (1, 0), (2, 1))
LINE = Window((3,), (2,), (1,), (1,), (1,))
CUBE = Window((2, 1, 2), (1, 2, 1), (1, 1, 1), (1, 0, 0), (1, 0, 0))
IMAGES, VOLUMES = noise(2, 2, 4, 4), noise(1, 2, 2, 3, 2)


def pooled_shape(spatial, window):
    return tuple((n + a + b - (k - 1) * d - 1) // s + 1 for n, k, s, d, a, b in zip(spatial, *window))


def visits(spatial, window):
    """(window, tap, input position) for every tap that is not padding."""
    for place in np.ndindex(pooled_shape(spatial, window)):
        for tap in np.ndindex(window.size):
            source = np.multiply(place, window.stride) + np.multiply(tap, window.dilation) - window.before
            if ((source >= 0) & (source < spatial)).all():
                yield place, tap, tuple(source)


def maxima(x, window):
    """The maxima, the numbers of their taps, and their flat indices in the input."""
    best = np.full((*x.shape[:2], *pooled_shape(x.shape[2:], window)), -np.inf)
    taps, indices = np.full((2, *best.shape), -1, np.int32)
    for place, tap, source in visits(x.shape[2:], window):
        wins = x[..., *source] > best[..., *place]
        best[..., *place][wins] = x[..., *source][wins]
        taps[..., *place][wins] = np.ravel_multi_index(tap, window.size)
        indices[..., *place][wins] = np.ravel_multi_index(source, x.shape[2:])
    return best, taps, indices


def gathered(x, chosen, window):
    out = np.zeros(chosen.shape)
    for place, tap, source in visits(x.shape[2:], window):
        out[..., *place] += x[..., *source] * (chosen[..., *place] == np.ravel_multi_index(tap, window.size))
    return out


def scattered(x, chosen, window, shape):
    out = np.zeros(shape)
    for place, tap, source in visits(shape[2:], window):
        out[..., *source] += x[..., *place] * (chosen[..., *place] == np.ravel_multi_index(tap, window.size))
    return out


for shape, window in [((2, 3, 4, 5), AWKWARD), ((1, 2, 6), LINE)]:
    pooled = (*shape[:2], *pooled_shape(shape[2:], window))
    chosen = integers(0, np.prod(window.size), *pooled, dtype="int32")
    sample("window_max", lambda x, window: maxima(x, window)[0], noise(*shape), window)
    sample("window_argmax", lambda x, window: maxima(x, window)[1], noise(*shape).round(), window)
    sample("window_gather", gathered, noise(*shape), chosen, window)
    sample("window_scatter", scattered, noise(*pooled), chosen, window, shape)
