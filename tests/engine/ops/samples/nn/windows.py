"""Convolution and pooling. The oracles visit one window at a time."""

import numpy as np

from paddlewheel.ops.nn.windows import Window

from engine.ops.sample import integers, noise, sample

PLAIN = Window((2, 2), (1, 1), (1, 1), (0, 0), (0, 0))
AWKWARD = Window((3, 2), (2, 1), (1, 2), (1, 0), (2, 1))
LINE = Window((3,), (2,), (1,), (1,), (1,))


def pooled_shape(spatial, window):
    return tuple((n + a + b - (k - 1) * d - 1) // s + 1 for n, k, s, d, a, b in zip(spatial, *window))


def visits(spatial, window):
    """(window, tap, input position) for every tap that is not padding."""
    for place in np.ndindex(pooled_shape(spatial, window)):
        for tap in np.ndindex(window.size):
            source = np.multiply(place, window.stride) + np.multiply(tap, window.dilation) - window.before
            if ((source >= 0) & (source < spatial)).all():
                yield place, tap, tuple(source)


def block_diagonal(filter, groups):
    """The filter of a single group that does the same."""
    outputs, channels = filter.shape[0] // groups, filter.shape[1]
    dense = np.zeros((len(filter), channels * groups, *filter.shape[2:]))
    for output, row in enumerate(filter):
        dense[output, output // outputs * channels :][:channels] = row
    return dense


def convolve(x, filter, window, groups):
    out = np.zeros((len(x), len(filter), *pooled_shape(x.shape[2:], window)))
    for place, tap, source in visits(x.shape[2:], window):
        out[..., *place] += x[..., *source] @ block_diagonal(filter, groups)[..., *tap].T
    return out


def convolve_transposed(g, filter, window, groups, shape):
    out = np.zeros(shape)
    for place, tap, source in visits(shape[2:], window):
        out[..., *source] += g[..., *place] @ block_diagonal(filter, groups)[..., *tap]
    return out


def correlate(x, g, window, groups):
    dense = np.zeros((g.shape[1], x.shape[1], *window.size))
    for place, tap, source in visits(x.shape[2:], window):
        dense[..., *tap] += g[..., *place].T @ x[..., *source]
    return np.concatenate([np.split(rows, groups, 1)[n] for n, rows in enumerate(np.split(dense, groups))])


for shape, outputs, window, groups in [
    ((2, 3, 4, 5), 5, AWKWARD, 1),
    ((1, 4, 3, 3), 6, PLAIN, 2),
    ((2, 3, 6), 3, LINE, 3),
    ((0, 2, 3, 3), 2, PLAIN, 1),
]:
    x, filter = noise(*shape), noise(outputs, shape[1] // groups, *window.size, seed=1)
    g = noise(shape[0], outputs, *pooled_shape(shape[2:], window), seed=2)
    sample("convolve", convolve, x, filter, window, groups)
    sample("convolve_transposed", convolve_transposed, g, filter, window, groups, shape)
    sample("correlate", correlate, x, g, window, groups)


def convolving(window, groups=1, channel=1):
    return lambda x, filter, *_: np.moveaxis(
        convolve(np.moveaxis(x, channel, 1), filter, window, groups), 1, channel
    )


SAME = Window((3, 2), (1, 3), (1, 1), (1, 0), (1, 1))
CUBE = Window((2, 1, 2), (1, 2, 1), (1, 1, 1), (1, 0, 0), (1, 0, 0))
IMAGES, VOLUMES = noise(2, 2, 4, 4), noise(1, 2, 2, 3, 2)

sample("conv2d", convolving(AWKWARD), IMAGES, noise(3, 2, 3, 2), (2, 1), (1, 2, 0, 1), "EXPLICIT", (1, 2))
sample(
    "conv2d",
    convolving(SAME, 1, -1),
    noise(2, 3, 4, 2),
    noise(3, 2, 3, 2),
    (1, 3),
    (0, 0),
    "SAME",
    (1, 1),
    1,
    "NHWC",
)
sample("depthwise_conv2d", convolving(PLAIN, 2), IMAGES, noise(4, 1, 2, 2), (1, 1), (5, 5), "VALID", 2)
sample("conv3d", convolving(CUBE), VOLUMES, noise(2, 2, 2, 1, 2), (1, 2, 1), (1, 0, 0))
sample(
    "conv",
    lambda x, filter, bias, *_: convolving(LINE, 1, -1)(x, filter) + bias,
    *(noise(2, 6, 2), noise(3, 2, 3), noise(3), (2,), (1,), "EXPLICIT", (1,), 1, "NLC"),
)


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


def sums(x, window):
    return convolve(x, np.ones((x.shape[1], 1, *window.size)), window, x.shape[1])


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
sample("window_sum", sums, IMAGES, AWKWARD)


def averages(x, window):
    return sums(x, window) / sums(np.ones_like(x), window)


def adaptively(x, sizes):
    """The means, the maxima and the flat indices of those."""
    means, best = np.zeros((2, *x.shape[:2], *sizes))
    indices = np.zeros(best.shape, np.int32)
    numbers = np.arange(np.prod(x.shape[2:])).reshape(x.shape[2:])
    for place in np.ndindex(*sizes):
        box = tuple(slice(i * n // m, -(-(i + 1) * n // m)) for i, n, m in zip(place, x.shape[2:], sizes))
        part = x[..., *box].reshape(*x.shape[:2], -1)
        means[..., *place], best[..., *place] = part.mean(-1), part.max(-1)
        indices[..., *place] = numbers[box].ravel()[part.argmax(-1)]
    return means, best, indices


for shape, sizes in [((2, 2, 5, 4), (3, 2)), ((1, 2, 2), (5,))]:
    sample("adaptive_average", lambda x, sizes: adaptively(x, sizes)[0], noise(*shape), sizes)
    sample("adaptive_maximum", lambda x, sizes: adaptively(x, sizes)[1:], noise(*shape), sizes)


def settings(kind, *, ceil_mode=False, exclusive=True, layout="NCHW", whole=False, adaptive=False):
    return ceil_mode, exclusive, layout, kind, whole, adaptive, "EXPLICIT"


GEOMETRY = (3, 2), (2, 2), (1, 0)
ROUNDED_UP = Window((3, 2), (2, 2), (1, 1), (1, 0), (2, 0))

for oracle, attributes in [
    (lambda x: maxima(x, ROUNDED_UP)[0], settings("max", ceil_mode=True)),
    (lambda x: averages(x, ROUNDED_UP), settings("avg", ceil_mode=True)),
    (lambda x: sums(x, ROUNDED_UP) / [[6], [6], [4]], settings("avg", ceil_mode=True, exclusive=False)),
    (lambda x: x.mean((1, 2), keepdims=True), settings("avg", layout="NHWC", whole=True)),
    (lambda x: adaptively(x, (3, 2))[0], settings("avg", adaptive=True)),
]:
    sample("pool2d", lambda x, *_, oracle=oracle: oracle(x), IMAGES, *GEOMETRY, *attributes)
sample("pool1d", lambda x, *_: averages(x, LINE), noise(2, 2, 6), (3,), (2,), (1,), settings("avg"))
sample(
    "pool3d",
    lambda x, *_: maxima(x, CUBE)[0],
    VOLUMES,
    *CUBE[:2],
    CUBE.before,
    *settings("max", layout="NCDHW"),
)


sample(
    "max_pool1d_with_index",
    lambda x, *_: maxima(x, LINE)[::2],
    noise(2, 2, 6),
    (3,),
    (2,),
    (1,),
    *[False] * 3,
)
sample(
    "max_pool2d_with_index", lambda x, *_: maxima(x, ROUNDED_UP)[::2], IMAGES, *GEOMETRY, False, False, True
)
sample("max_pool3d_with_index", lambda x, *_: maxima(x, CUBE)[::2], VOLUMES, *CUBE[:2], CUBE.before)
sample("adaptive_max_pool", lambda x, _: x.max((2, 3), keepdims=True), IMAGES, (1, 1))
