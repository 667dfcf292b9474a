import numpy as np

from paddlewheel.ops.nn.windows import Window

from engine.ops.sample import between, noise, sample
from engine.ops.samples.nn.convolution import convolve
from engine.ops.samples.nn.windows import (
    AWKWARD,
    CUBE,
    IMAGES,
    LINE,
    VOLUMES,
    maxima,
)


def sums(x, window):
    return convolve(x, np.ones((x.shape[1], 1, *window.size)), window, x.shape[1])


sample("window_sum", sums, IMAGES, AWKWARD)


def averages(x, window):
    return sums(x, window) / sums(np.ones_like(x), window)


def adaptively(x, sizes):
    """The means, the maxima and the flat indices of those."""
    means, best = np.zeros((2, *x.shape[:2], *sizes))
    indices = np.zeros(best.shape, np.int32)
    numbers = np.arange(np.prod(x.shape[2:])).reshape(x.shape[2:])
    for place in np.ndindex(*sizes):
        slices = tuple(slice(i * n // m, -(-(i + 1) * n // m)) for i, n, m in zip(place, x.shape[2:], sizes))
        part = x[..., *slices].reshape(*x.shape[:2], -1)
        means[..., *place], best[..., *place] = part.mean(-1), part.max(-1)
        indices[..., *place] = numbers[slices].ravel()[part.argmax(-1)]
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
