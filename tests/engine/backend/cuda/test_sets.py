"""`unique` and `repeat_interleave`."""

import numpy as np
import pytest

import paddle
from paddlewheel.ops.search.sets import distinct

from engine.backend.cuda.agreement import assert_agrees, assert_stays_on_the_gpu
from engine.ops.sample import integers, noise


@pytest.mark.parametrize("dtype", ["int64", "int32", "uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("size", [1, 70_000])
def test_distinct_elements(dtype, size):
    assert_agrees(lambda x: distinct(x, 0), np.round(noise(size) * 30).astype("int64").astype(dtype))


def test_zeros_are_equal_but_nans_and_tiny_numbers_are_not():
    x = np.array([np.nan, 0, 1e-44, -0.0, np.inf, -np.nan, 2e-44, 0, -np.inf, np.nan] * 60, "float32")
    _, _, counts = assert_agrees(lambda x: distinct(x, 0), x)
    assert counts[:5].tolist() == [60, 180, 60, 60, 60] and len(counts) == 5 + 180


@pytest.mark.parametrize(("shape", "axis"), [((900, 1), 0), ((900, 2), 0), ((7, 900), 1), ((2, 900, 3), 1)])
def test_distinct_slices(shape, axis):
    x = integers(-1, 2, *shape)
    assert_agrees(lambda x: distinct(x, axis), x)
    assert_agrees(
        lambda x: distinct(x, axis), np.where(noise(*shape) > 1.5, np.nan, x * noise(*shape).clip(0, 0))
    )
    assert_agrees(lambda x: distinct(x, axis), np.where(noise(*shape) > 1.5, np.nan, x))


@pytest.mark.parametrize("most", [0, 4])
def test_repeats_of_each_entry(most):
    repeats = integers(0, most + 1, 700).astype("int32")
    assert_agrees(lambda x, repeats: [paddle.repeat_interleave(x, repeats, 0)], noise(700), repeats)


def test_a_negative_repeat_is_refused():
    with pytest.raises(ValueError, match="holds -2"):
        paddle.repeat_interleave(paddle.ones([2]).cuda(), paddle.to_tensor([3, -2]).cuda())


def test_nothing_is_downloaded(traffic):
    def run(x):
        return [*paddle.unique(x, True, True, True), paddle.repeat_interleave(x, x)]

    assert_stays_on_the_gpu(traffic, run, integers(0, 9, 700))
