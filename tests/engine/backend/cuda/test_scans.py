"""Running extrema and log-sum-exps, on lines that span several chunks and levels."""

import numpy as np
import pytest

import paddle

from engine.backend.cuda.agreement import assert_agrees, assert_stays_on_the_gpu
from engine.ops.sample import noise

LINES = [((1,), 0), ((32,), 0), ((33,), 0), ((40_000,), 0), ((3, 1057, 5), 1), ((300, 2, 65), 2)]


def extrema(x, axis=0):
    return [*paddle.cummax(x, axis), *paddle.cummin(x, axis)]


@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_extrema_with_ties(shape, axis):
    x = np.round(noise(*shape).cumsum(axis)).astype("float32")
    assert_agrees(lambda x: extrema(x, axis), x)


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float16"])
def test_extrema_of_other_types(dtype):
    assert_agrees(extrema, (abs(noise(100, 3)) * 20).astype(dtype))


def test_the_last_nan_leads():
    x = noise(2000, 3).astype("float32")
    x[[70, 1500], 0], x[0, 1], x[:40, 2], x[900, 2] = np.nan, np.nan, -np.inf, np.inf
    assert_agrees(extrema, np.asfortranarray(x))


@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_log_sums(shape, axis):
    x = (30 * noise(*shape)).astype("float32")
    assert_agrees(lambda x: [paddle.logcumsumexp(x, axis)], x, tolerance=1e-6)


def test_log_sums_of_infinities_and_nan():
    x = noise(1100, 3)
    x[:70, 0], x[[40, 41, 1090], 1], x[500, 2] = -np.inf, np.inf, np.nan
    assert_agrees(lambda x: [paddle.logcumsumexp(x, 0)], x, tolerance=1e-13)


def test_nothing_is_downloaded(traffic):
    x = noise(100, 3).astype("float32")
    assert_stays_on_the_gpu(traffic, lambda x: [*extrema(x), paddle.logcumsumexp(x, 0)], x)
