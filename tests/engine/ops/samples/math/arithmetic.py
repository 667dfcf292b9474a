import math

import numpy as np

from engine.ops.sample import between, complex_noise, integers, noise, sample

SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 2.5, -0.5])
INT_MIN = np.iinfo(np.int64).min

for name in ("add", "subtract", "multiply", "divide"):
    oracle = getattr(np, name)
    sample(name, oracle, noise(2, 1, 3), between(0.5, 2, 4, 1))
    sample(name, oracle, complex_noise(3), complex_noise(seed=1))
sample("add", np.add, noise(0, 3), noise(3))
sample("add", np.add, integers(-9, 9, 3, dtype="int32"), integers(-9, 9, 3))
sample("subtract", np.subtract, 2, noise())
sample("multiply", np.multiply, noise(3), noise(3, seed=1) > 0)
sample("divide", np.divide, integers(-9, 9, 4), integers(1, 9, 4))
sample("divide", np.divide, SPECIAL, 0, order=0)

for name in ("floor_divide", "remainder"):
    oracle = getattr(np, name)
    sample(name, oracle, np.array([5.5, -5.5, 5.5, -5.5]), np.array([2.0, 2.0, -2.0, -2.0]))
    sample(name, oracle, np.array([7, -7, 7, -7, INT_MIN]), np.array([2, 2, -2, -2, -1]))


sample("sign", np.sign, noise(19) * 3, order=1)
sample("sign", np.sign, SPECIAL, order=0)
sample("sign", np.sign, np.array([-4, 0, 9]))


for name, oracle in [
    ("negative", np.negative),
    ("abs", np.abs),
    ("square", np.square),
    ("reciprocal", np.reciprocal),
    ("sqrt", np.sqrt),
    ("rsqrt", lambda x: x**-0.5),
]:
    sample(name, oracle, between(0.5, 2, 2, 3))
    sample(name, oracle, complex_noise(3))
sample("abs", np.abs, SPECIAL, order=0)
sample("abs", np.abs, integers(-9, 9, 5))

for name in ("maximum", "minimum"):
    oracle = getattr(np, name)
    sample(name, oracle, noise(2, 3), noise(3, seed=1))
    sample(name, oracle, SPECIAL, SPECIAL[::-1].copy(), order=0)
    sample(name, oracle, np.array([1, 200], np.uint8), np.array([130, 3], np.uint8))


def scale(x, factor, bias, after):
    return (x * factor + bias if after else (x + bias) * factor).astype(x.dtype)


sample("scale", scale, noise(3), 2.0, 0.5, True)
sample("scale", scale, noise(3), noise(1), 0.5, False)
sample("scale", lambda x, *_: x * 2 + 1, np.array([2**60 + 1]), 2.0, 1.0, True)

sample("clip", np.clip, noise(9), -0.5, 0.5)
sample("clip", np.clip, noise(9), None, noise())
sample("clip", np.clip, SPECIAL, -1, 1, order=0)


sample("lerp", lambda x, y, w: x + w * (y - x), noise(2, 3), noise(3), between(0, 1, 2, 3))
sample("increment", np.add, noise(1), 2.0)
sample("increment", lambda x, value: x + 1, np.array(2**60), 1.0)
sample("add_n", sum, [noise(2, 3, seed=seed) for seed in range(3)])
sample("add_n", sum, [noise()])

for name in ("fmax", "fmin", "heaviside"):
    sample(name, getattr(np, name), noise(2, 5), noise(5, seed=1))
    sample(name, getattr(np, name), SPECIAL[:, None], SPECIAL, order=0)
sample("heaviside", lambda x, y: np.array([0, 7, 1]), np.array([-2, 0, 3]), np.array(7))
for name in ("gcd", "lcm"):
    sample(name, np.vectorize(getattr(math, name)), integers(-20, 20, 9, 1), np.array([0, -6, 35]))
