"""Where mathematics leaves a choice, or Paddle makes its own. The values are those of Paddle 3.3.1."""

import numpy as np
import pytest

import paddle
from paddle import linalg

from modes import assert_gives, assert_refuses, gradient, same

TIED = np.array([[1.0, 3, -3], [2, 2, 2]])


def test_add_n_of_single_elements_and_after_empty_tensors():
    assert_gives([5], lambda *x: paddle.add_n(x), np.array(2.0), np.array([3.0]), unknown=())
    assert_gives([1, 1], lambda *x: paddle.add_n(x), np.ones(0), np.ones(2), unknown=())
    assert_refuses(ValueError, "one shape", lambda *x: paddle.add_n(x), np.array(2.0), np.ones(3))


def test_inner_with_one_element_scales():
    assert_gives(2 * TIED, paddle.inner, TIED, np.array([2.0]), unknown=())


def test_special_functions_at_the_ends_of_their_domains():
    assert_gives([np.inf, -np.inf], paddle.erfinv, np.array([1.5, -2]))
    assert_gives([0, 0], paddle.gammainc, np.zeros(2), np.array([0.0, 1]))
    assert_gives([1, 1], paddle.gammaincc, np.zeros(2), np.array([0.0, 1]))


def test_quantile_of_nothing_is_zero():
    assert_gives(0, lambda x: paddle.quantile(x, 0.4), np.ones(0))


def test_norm_on_two_axes_is_spectral_by_default():
    assert_gives(4, lambda x: linalg.norm(x, axis=[0, 1]), np.diag([3.0, 4]))
    assert_gives(5, linalg.norm, np.diag([3.0, 4]))


def test_one_row_is_one_variable():
    assert_gives(1, lambda x: linalg.cov(x, rowvar=False), np.array([[1.0, 2, 3]]), unknown=())


def test_eigenvalues_come_in_the_order_of_the_transpose():
    x = np.random.RandomState(1).randn(6, 6)
    found = linalg.eigvals(paddle.to_tensor(x)).numpy().real
    np.testing.assert_allclose(found, [2.0675, 2.0675, -1.389, 0.30205, 0.30205, -0.48905], atol=1e-3)


def test_histogram_ranges():
    assert_gives([1, 1, 0, 2], lambda x: paddle.histogram(x, 4, 5, 5), np.array([2, 2.6, 1.2, 3]))
    assert_gives([1, 1], lambda x: paddle.histogram(x, 2, 0.5, 2.5), np.array([0, 2, 3]))
    assert_gives([0, 2.5, 0], lambda x: paddle.histogram(x, 5, density=True)[1:4], np.ones(2))
    assert_gives([0, 0], lambda x: paddle.histogram(x, 2, density=True), np.ones(0))
    tenths = np.arange(11, dtype="float32") / 10
    assert_gives([1] * 9 + [2], lambda x: paddle.histogram(x, 10, 0, 1), tenths)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: linalg.norm(x, np.inf, 1), [[0, 1, -1], [1, 1, 1]]),
        (lambda x: paddle.dist(x, x.detach() * 0, np.inf), [[0, 1, -1], [0, 0, 0]]),
        (lambda x: linalg.vector_norm(x, np.inf, [0, 1]), [[0, 0.5, -0.5], [0, 0, 0]]),
        (lambda x: linalg.matrix_norm(x, 1), [[0, 0.5, -0.5], [0, 0.5, 0.5]]),
        (lambda x: x.median(1), [[1, 0, 0], [1 / 3, 1 / 3, 1 / 3]]),
    ],
)
def test_gradients_at_ties(function, expected):
    np.testing.assert_allclose(gradient(function, TIED), expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a: paddle.scale(x, a),
        lambda x, a: paddle.clip(x, max=a),
        lambda x, a: paddle.lerp(x, 2 * x, a),
        lambda x, a: paddle.gammainc(a, x),
        lambda x, a: x + paddle.nextafter(a, x),
        lambda x, a: x + linalg.eigvals(a.reshape([1, 1])).real(),
    ],
)
def test_arguments_without_a_gradient(function):
    x, a = (paddle.to_tensor(value, stop_gradient=False) for value in ([1.0, 3.0], 2.0))
    function(x, a).sum().backward()
    assert a.grad is None and x.grad is not None


def test_bounds_of_several_elements_have_a_gradient():
    same(gradient(lambda a: paddle.clip(paddle.ones([2], "float64"), a), np.array([0.0, 2])), [0.0, 1])
