"""Gradients at points where a function has no derivative."""

import math

import pytest

import paddle


@pytest.mark.parametrize("extremum", [paddle.maximum, paddle.minimum])
def test_a_tie_shares_the_gradient_and_a_nan_stops_it(extremum):
    x, y = (paddle.to_tensor(data, stop_gradient=False) for data in ([1, math.nan, 2], [1, 2, math.nan]))
    extremum(x, y).sum().backward()
    assert x.grad.tolist() == y.grad.tolist() == [0.5, 0, 0]
