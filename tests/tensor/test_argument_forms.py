import numpy as np
import pytest
from modes import assert_gives, ramp, statically

import paddle

X = ramp(2, 3)


@pytest.mark.parametrize("size", [lambda: 3.0, lambda: np.float32(3), lambda: paddle.to_tensor([3.7])])
def test_floats_as_sizes(size):
    assert_gives(np.eye(3), lambda: paddle.eye(size()))
    assert_gives(X.reshape(3, 2), lambda x: x.reshape([size(), 2]), X)


def test_a_count_loses_its_fraction_and_a_shape_must_have_none():
    assert_gives([0, 0.5, 1], lambda: paddle.linspace(0, 1, 3.7))
    assert_gives([[2], [5]], lambda x: x.topk(1.5)[0], X)
    with pytest.raises(TypeError, match="needs an integer"):
        paddle.zeros([2.5])


@pytest.mark.parametrize(
    "axis",
    [
        lambda: paddle.full([1], 1, "int32"),
        lambda: paddle.zeros([], "int64") + 1,
        lambda: paddle.assign(np.array([1])),
        lambda: [paddle.ones([1], "int64")],
    ],
)
def test_a_constant_tensor_is_an_axis_in_a_program(axis):
    assert_gives(X.sum(1), lambda x: x.sum(axis()), X)


def test_a_branch_takes_a_constant_from_outside_as_an_axis():
    def function(x):
        axis = paddle.ones([1], "int64")
        return paddle.static.nn.cond(x.sum() > 0, lambda: x.sum(axis), lambda: x.max(axis))

    assert_gives(X.sum(1), function, X)


def test_an_axis_cannot_be_fed_or_drawn():
    for axis in (lambda n: n, lambda n: paddle.randint(0, 2)):
        with pytest.raises(TypeError, match="unknown until"):
            statically(lambda x, n, axis=axis: x.sum(axis(n)), X, np.array([1]))
