import itertools
import operator

import numpy as np
import scipy.special

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import complex_noise, integers, noise, sample

WITH_ZEROS = np.array([[2.0, 0, 3, 0, 1.5], [0, 0, 2, -1, 0.5], [1, 2, -2, 0.5, 0]])
WITH_TIES = np.array([[3.0, 1, 1, 3, np.nan, 5, np.nan], [-np.inf, -np.inf, 2, 2, 0, 4, 0]])


def cumsum(x, axis, flatten, exclusive, reverse):
    x = x.ravel() if flatten else x
    sums = np.flip(np.flip(x, axis).cumsum(axis), axis) if reverse else x.cumsum(axis)
    return sums - x if exclusive else sums


sample("cumsum", cumsum, noise(3, 4), 0, False, False, False)
sample("cumsum", cumsum, noise(3, 4), -1, False, True, True)
sample("cumsum", cumsum, noise(2, 3), -1, True, True, False)
sample("cumsum", cumsum, integers(-9, 9, 2, 0), 1, False, True, False)
sample("cumsum", lambda x, *_: x, noise(), 0, False, False, False)


def running(reduce):
    """Reduce each prefix, or each suffix, on its own."""

    def line(x, exclusive, reverse):
        parts = (x[i + exclusive :] if reverse else x[: i + 1 - exclusive] for i in range(len(x)))
        return np.array([reduce(part) for part in parts], x.dtype)

    return lambda x, axis=0, exclusive=False, reverse=False: np.apply_along_axis(
        line, axis, x, exclusive, reverse
    )


products = running(np.prod)
log_sums = running(lambda x: scipy.special.logsumexp(x) if len(x) else -np.inf)


def recurrence(factors, terms):
    steps = itertools.accumulate(zip(factors, terms), lambda out, step: step[0] * out + step[1], initial=0)
    return np.array(list(steps)[1:])


sample("recurrence", recurrence, noise(7, 2), noise(7, 2, seed=1))
sample("recurrence", recurrence, complex_noise(4), complex_noise(4, seed=1))
sample("running_product", products, noise(4, 2))
sample("running_logsumexp", log_sums, noise(4, 2))

sample("cumprod", products, WITH_ZEROS, 1)
sample("cumprod", products, WITH_ZEROS, -1, True, True)
sample("cumprod", products, complex_noise(3, 2), 0, False, True)
sample("cumprod", products, integers(-3, 4, 2, 5, dtype="int32"), 1)
sample("cumprod", lambda x, dim: x, noise(), 0)
sample("cumprod", lambda x, dim: x, noise(2, 0), 1)

sample("logcumsumexp", log_sums, noise(3, 4), 1)
sample("logcumsumexp", log_sums, np.array([-800.0, 0, 800, 799, -800]), narrow=False)
sample("logcumsumexp", lambda x, *_: log_sums(x.ravel()), noise(2, 3), -1, True)
sample("logcumsumexp", lambda x, *_: log_sums(x, 0, True, True), noise(3, 2), 0, False, True, True, order=0)


def leaders(x, axis, beats):
    def line(x):
        takes_over = lambda best, i: i if np.isnan(x[i]) or beats(x[i], x[best]) else best  # noqa: E731
        return list(itertools.accumulate(range(len(x)), takes_over))

    places = np.apply_along_axis(line, axis, x)
    return np.take_along_axis(x, places, axis), places


sample("running_leader", lambda x, *_: leaders(x, 0, operator.ge)[1], WITH_TIES.T, 0, True, order=0)
sample("running_extremum", lambda x, *_: leaders(x, 1, operator.le)[0], noise(3, 5), 1, False)
for name, beats in [("cummax", operator.ge), ("cummin", operator.le)]:
    sample(name, lambda x, axis, beats=beats: leaders(x, axis, beats), noise(4, 3), 0)
    sample(name, lambda x, axis, beats=beats: leaders(x, axis, beats), WITH_TIES, -1, order=0)
sample("cummax", lambda x, *_: (x, np.int32(0)), noise(), 0, DType.INT32)
sample("cummin", lambda x, axis: (x, x), integers(0, 9, 2, 0), 1)
