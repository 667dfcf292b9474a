import numpy as np

from engine.ops.sample import integers, noise, sample

GAPS = np.array([[3.0, np.nan, 1, 4, 2], [np.nan] * 5, [5, 2, 8, 1, 0]])
NAN = np.nan


def median(x, axis, keepdim, mode):
    method = "linear" if mode == "avg" else "lower"
    return np.quantile(x, 0.5, axis or None, method=method, keepdims=keepdim), None


def quantile(x, q, axis, keepdim, interpolation, skips_nan):
    return np.quantile(x, q, axis or None, method=interpolation, keepdims=keepdim)


for name in ("median", "nanmedian"):
    sample(name, median, noise(3, 4), (1,), False, "avg")
    sample(name, median, noise(2, 3, 2), (0, 2), True, "min")
    sample(name, median, noise(2, 3), (), False, "avg")
    sample(name, median, noise(), (), False, "min")
    sample(name, median, integers(-9, 9, 4, 3), (0,), False, "min")
    sample(name, lambda *_: (np.full(2, NAN), None), noise(0, 2), (0,), False, "avg", order=0)
sample("median", lambda *_: ([NAN, NAN, 2], [1, 0, 1]), GAPS, (1,), False, "min", order=0)
sample("nanmedian", lambda *_: ([2.5, NAN, 2], [[4, 0], [-1, -1], [1, 1]]), GAPS, (1,), False, "avg", order=0)

for method in ("linear", "lower", "higher", "midpoint", "nearest"):
    sample("quantile", quantile, noise(2, 6), np.array([0.125, 0.75]), (1,), False, method, False)
sample("quantile", quantile, noise(2, 3, 2), np.array(0.25), (0, 2), True, "linear", False)
sample("quantile", quantile, noise(5), np.array([0.0, 1]), (), False, "linear", False, order=0)
sample(
    "quantile",
    lambda *_: np.array([NAN, NAN, 1]),
    GAPS,
    np.array(0.25),
    (1,),
    False,
    "linear",
    False,
    order=0,
)
sample(
    "quantile",
    lambda *_: np.array([1.75, NAN, 1]),
    GAPS,
    np.array(0.25),
    (1,),
    False,
    "linear",
    True,
    order=0,
)
sample(
    "quantile",
    lambda *_: np.array([-np.inf, 1, np.inf, np.inf]),
    np.array([np.inf, 1, -np.inf]),
    np.array([0.125, 0.5, 0.875, 1]),
    (),
    False,
    "linear",
    False,
    order=0,
)
