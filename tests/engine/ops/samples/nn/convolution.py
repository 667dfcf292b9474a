import numpy as np

from paddlewheel.ops.nn.windows import Window

from engine.ops.sample import noise, sample
from engine.ops.samples.nn.windows import (
    AWKWARD,
    CUBE,
    IMAGES,
    LINE,
    PLAIN,
    VOLUMES,
    pooled_shape,
    visits,
)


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
