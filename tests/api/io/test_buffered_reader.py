import itertools

import pytest

import paddle


def test_samples_keep_their_order_and_errors_their_place():
    assert list(paddle.reader.buffered(lambda: [None, [], 0, 3], 2)()) == [None, [], 0, 3]
    samples = paddle.reader.buffered(lambda: (1 / n for n in (2, 0)), 5)()
    assert next(samples) == 0.5
    with pytest.raises(ZeroDivisionError):
        next(samples)


def test_reading_ahead_is_bounded():
    numbers = itertools.count()
    assert list(itertools.islice(paddle.reader.buffered(lambda: numbers, 3)(), 2)) == [0, 1]
    assert next(numbers) <= 5
