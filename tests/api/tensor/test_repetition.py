import numpy as np
import pytest

import paddle

from modes import assert_gives, ramp

X = ramp(2, 2)


def test_repeat_interleave():
    assert_gives(X.repeat(2), lambda x: x.repeat_interleave(2), X)
    assert_gives(X.repeat([0, 3], 1), lambda x, n: paddle.repeat_interleave(x, n, dim=1), X, np.array([0, 3]))


@pytest.mark.parametrize(
    ("repeats", "size", "reason"),
    [(-1, None, "negative"), ([1, -1], None, "negative"), (2, 5, "add up to 4"), ([1, 2], 5, "add up to 3")],
)
def test_bad_repeats(repeats, size, reason):
    repeats = paddle.to_tensor(repeats) if isinstance(repeats, list) else repeats
    with pytest.raises(ValueError, match=reason):
        paddle.repeat_interleave(paddle.to_tensor(X), repeats, 0, output_size=size)


def test_index_add_sums_repeated_indices():
    index = np.array([1, 1])
    assert_gives([[0, 1], [6, 11]], lambda x, index: x.index_add(index, 0, x, alpha=2), X, index)
    assert_gives([[0, 2], [2, 8]], lambda x, index: (x + 0).index_add_(1, index, x), X, index)


def test_index_sample():
    assert_gives([[1], [2]], paddle.index_sample, X, np.array([[1], [0]]))
    with pytest.raises(IndexError, match="index -1"):
        paddle.index_sample(paddle.to_tensor(X), paddle.to_tensor([[-1], [0]]))


def test_unique():
    x = np.array([[3, 1], [3, 2]])
    assert_gives([1, 2, 3], paddle.unique, x)
    assert_gives([1, 1, 2], lambda x: x.unique(return_counts=True)[1], x)
    assert_gives([1, 0], lambda x: paddle.unique(x, return_inverse=True, axis=1)[1], x)


def test_crop():
    assert_gives([[1], [3]], lambda x: paddle.crop(x, offsets=[0, 1]), X)
    with pytest.raises(IndexError, match="out of range"):
        paddle.crop(paddle.to_tensor(X), [2, 2], [0, 1])
