import math

import numpy as np

from engine.ops.sample import between, integers, noise, sample

SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 2.5, -0.5])

sample("signbit", np.vectorize(lambda x: math.copysign(1, x) < 0), SPECIAL, order=0)
sample("signbit", lambda x: x < 0, integers(-3, 3, 9))
sample("copysign", np.copysign, noise(2, 5), noise(5, seed=1))
sample("copysign", np.copysign, SPECIAL[:, None], SPECIAL, order=0)
sample("copysign", lambda x, y: -abs(x), integers(-9, 9, 5, dtype="int32"), -0.0)
sample("copysign", lambda x, y: x, noise(4) > 0, -1)
sample("nextafter", np.vectorize(math.nextafter), noise(2, 5), noise(5, seed=1))
sample("ldexp", lambda x, y: x * 2**y, noise(2, 5), noise(5, seed=1) * 2)
sample(
    "ldexp",
    lambda x, y: np.array([2.0**80, 0]),
    np.array([2.0**-120, 0]),
    np.array([200, 10**6]),
    order=0,
    narrow=False,
)
sample("binary_exponent", lambda x: np.floor(np.log2(x)) + 1, between(0.01, 50, 9))
sample("nan_to_num", lambda x, *given: np.nan_to_num(x, True, *given), SPECIAL, 1.0, 9.0, -7.0)
sample("nan_to_num", lambda x, *_: x, integers(-3, 3, 4), 0.0, None, None)
