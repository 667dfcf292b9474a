"""The oracle is SplitMix64 as published, on Python's integers. The table seeds the generator with 7."""

import math

import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import between, sample

MODULUS = 2**64


def splitmix(state, steps):
    z = (state + steps * 0x9E3779B97F4A7C15) % MODULUS
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % MODULUS
    z = (z ^ z >> 27) * 0x94D049BB133111EB % MODULUS
    return z ^ z >> 31


def first_key(seed=0):
    return splitmix(splitmix(seed or 7, 0), 1)


def words(key, shape):
    return np.array([splitmix(key, n) // 2 for n in range(math.prod(shape))], np.int64).reshape(shape)


def unit(key, shape, label):
    levels = 2**53 if label == "float64" else 2**24
    return words(key, shape) % levels / levels


def normal(key, shape, label):
    radius = np.sqrt(-2 * np.log(1 - unit(key, shape, label)))
    return radius * np.cos(2 * np.pi * unit(MODULUS - 1 - key, shape, label))


def uniform(shape, dtype, low, high, seed):
    return low + (high - low) * unit(first_key(seed), shape, dtype.label)


def gaussian(shape, mean, std, seed, dtype):
    key = first_key(seed)
    if dtype is DType.COMPLEX128:
        return mean + std * (normal(key, shape, "float64") + 1j * normal(key + 1, shape, "float64")) / 2**0.5
    return mean + std * normal(key, shape, dtype.label)


def randint(low, high, shape, dtype):
    """Rejection sampling: each element takes its first word below a whole multiple of the span."""
    span = high - low
    attempts = zip(*(words(first_key() + attempt, shape).ravel().tolist() for attempt in range(32)))
    accepted = [next(word for word in tried if word < 2**63 // span * span) for tried in attempts]
    return np.array([low + word % span for word in accepted], dtype.label).reshape(shape)


sample("random_key", lambda: np.uint64(first_key()))
sample(
    "random_word",
    lambda key, index: words(int(key), index.shape).astype(np.uint64),
    np.array(2**63 + 5, np.uint64),
    np.arange(5, dtype=np.uint64),
)
sample("uniform", uniform, (2, 19), DType.FLOAT32, -1.0, 3.0, 0)
sample("uniform", uniform, (), DType.FLOAT64, 0.0, 1.0, 5)
for dtype in (DType.FLOAT32, DType.FLOAT64, DType.COMPLEX128):
    sample("gaussian", gaussian, (2, 5), 1.0, 2.0, 0, dtype)
sample("randint", randint, -3, 4, (2, 5), DType.INT32)
sample("randint", randint, 0, 2**63 - 2**55, (2, 200), DType.INT64)
sample("randint", randint, -(2**63), 0, (3,), DType.INT64)
sample("randperm", lambda n, dtype: np.argsort(words(first_key(), (n,))), 9, DType.INT64)
sample("randperm", lambda n, dtype: np.arange(0), 0, DType.INT64)
for p in (np.array([0.0, 1.0] * 9), between(0, 1, 2, 9).astype(np.float32)):
    sample("bernoulli", lambda x: 1.0 * (unit(first_key(), x.shape, x.dtype.name) < x), p, order=0)
