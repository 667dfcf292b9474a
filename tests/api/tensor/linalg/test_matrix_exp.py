import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm, expm_frechet

import paddle
from paddle.linalg import matrix_exp

from engine.ops.control.agreement import assert_agrees

REAL, IMAGINARY = np.random.default_rng(0).standard_normal((2, 6, 5, 5))
SCALES = np.array([0, 1e-9, 0.05, 0.4, 2, 8])[:, None, None]


def exponential(array):
    return matrix_exp(paddle.to_tensor(array)).numpy()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "complex128"])
def test_each_matrix_of_a_batch_is_accurate_for_its_norm(dtype):
    x = (SCALES * (REAL + 1j * IMAGINARY if "complex" in dtype else REAL)).astype(dtype)
    x = x[:5] if dtype == "float16" else x
    actual, expected = exponential(x), expm(x.astype("complex128"))
    error = np.abs(actual - expected).max((1, 2)) / np.abs(expected).max((1, 2))
    assert actual.dtype == dtype
    assert (error < 8 * np.finfo(dtype).eps * (1 + np.abs(x).sum(2).max(1))).all()


@pytest.mark.parametrize("dtype, corner", [("float32", 1e5), ("float64", 1e12)])
def test_a_huge_norm_with_small_powers_is_not_overscaled(dtype, corner):
    expected = [[np.e, corner * np.sinh(1)], [0, 1 / np.e]]
    assert_allclose(
        exponential(np.array([[1, corner], [0, -1]], dtype)), expected, rtol=2e3 * np.finfo(dtype).eps
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_largest_finite_elements(dtype):
    large = np.finfo(dtype).max
    assert_array_equal(exponential(np.array([[-large, -large], [0, -large]], dtype)), 0)
    assert_allclose(exponential(np.array([[0, large], [0, 0]], dtype)), [[1, large], [0, 1]], rtol=1e-6)


@pytest.mark.parametrize("shape", [(), (1, 1), (3, 1, 1), (0, 0), (2, 0, 0), (0, 3, 3)])
def test_degenerate_shapes(shape):
    assert_allclose(exponential(np.full(shape, 0.5)), np.full(shape, np.exp(0.5)), strict=True)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_matrix_that_is_not_finite_spoils_only_itself(bad):
    x = REAL[:2].copy()
    x[0, 0, 0] = bad
    actual = exponential(x)
    assert not np.isfinite(actual[0]).all()
    assert_allclose(actual[1], expm(x[1]), rtol=1e-11)


def test_gradient():
    x = paddle.to_tensor(SCALES * REAL, stop_gradient=False)
    (actual,) = paddle.grad(matrix_exp(x), x, paddle.to_tensor(IMAGINARY))
    expected = [expm_frechet(a.T, seed)[1] for a, seed in zip(x.numpy(), IMAGINARY)]
    assert_allclose(actual.numpy(), expected, rtol=1e-9)


def test_second_derivative():
    a, t = paddle.to_tensor(REAL[0]), paddle.to_tensor(1.5, "float64", stop_gradient=False)
    (slope,) = paddle.grad(matrix_exp(t * a).sum(), t, create_graph=True)
    assert_allclose(float(paddle.grad(slope, t)[0]), (REAL[0] @ REAL[0] @ expm(1.5 * REAL[0])).sum())


def test_all_modes_agree():
    assert_agrees(matrix_exp, (REAL[:2],), (REAL[:1] / 100,), unknown=True)


@pytest.mark.parametrize(
    "x, error",
    [(np.ones(3), ValueError), (np.ones((2, 3)), ValueError), (np.ones((2, 2), "int32"), TypeError)],
)
def test_bad_input(x, error):
    with pytest.raises(error, match="matrix_exp"):
        exponential(x)
