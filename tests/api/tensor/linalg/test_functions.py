"""The arguments of solvers, norms and histograms, and what they refuse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import qr
from scipy.spatial.distance import cdist

import paddle
from paddle import linalg

from engine.ops.sample import integers, noise
from modes import eagerly, in_both_modes, statically

STACK, TALL, RIGHT = noise(2, 3, 3), noise(5, 3), noise(5, 2)
(REFLECTORS, TAU), _ = qr(TALL, mode="raw")
CASES = {
    "solve a vector": (linalg.solve, lambda x, y: np.linalg.inv(x) @ y, STACK, noise(3)),
    "solve vectors": (linalg.solve, lambda x, y: np.vecdot(np.linalg.inv(x), y[:, None]), STACK, noise(2, 3)),
    "solve one number": (linalg.solve, lambda x, y: y / x[0], noise(1, 1, 1), noise(1)),
    "solve on the right": (
        lambda x, y: linalg.solve(A=x, B=y, left=False),
        lambda x, y: y @ np.linalg.inv(x),
        STACK,
        noise(1, 4, 3),
    ),
    "lu_solve": (lambda x, y: linalg.lu_solve(y, *x.lu()), np.linalg.solve, STACK, noise(3, 2)),
    "lstsq": (lambda x, y: x.lstsq(y, driver="gels")[1], lambda x, y: np.linalg.lstsq(x, y)[1], TALL, RIGHT),
    "wide lstsq": (
        lambda x, y: linalg.lstsq(x, y, driver="gelsd")[0],
        lambda x, y: np.linalg.pinv(x) @ y,
        noise(2, 2, 3),
        noise(2, 2, 1),
    ),
    "rank": (linalg.matrix_rank, lambda _: np.int64(2), (RIGHT @ RIGHT.T).astype("float32")),
    "rank by tol": (lambda x: linalg.matrix_rank(x, 1.5), lambda x: np.linalg.matrix_rank(x, 1.5), STACK),
    "rank of nothing": (linalg.matrix_rank, lambda _: np.zeros(2, "int64"), noise(2, 0, 3)),
    "nuclear norm": (lambda x: x.norm("nuc"), lambda x: np.linalg.norm(x, "nuc"), TALL),
    "spectral norm": (lambda x: x.norm(2, [1, 2]), lambda x: np.linalg.norm(x, 2, (1, 2)), STACK),
    "cond": (lambda x: x.cond(np.inf), lambda x: np.linalg.cond(x, np.inf), STACK),
    "multi_dot": (lambda x: x.reshape([2, 3, 3]).multi_dot(), np.linalg.multi_dot, STACK),
    "cdist": (paddle.cdist, cdist, noise(30, 3), TALL),
    "cov": (lambda x: x.cov(rowvar=False), lambda x: np.cov(x.T), TALL),
    "q": (linalg.householder_product, lambda *_: qr(TALL, mode="economic")[0], REFLECTORS, TAU),
    "bincount": (lambda x: x.bincount(minlength=9), lambda x: np.bincount(x, minlength=9), integers(0, 4, 6)),
    "histogram": (lambda x: x.histogram(5), lambda x: np.histogram(x, 5)[0], TALL),
    "histogramdd": (
        lambda x: paddle.histogramdd(x.reshape([-1, 2]), [2, 3], [-1, 1, -2, 2])[0],
        lambda x: np.histogramdd(x, [2, 3], [(-1, 1), (-2, 2)])[0],
        RIGHT,
    ),
}


@in_both_modes
@pytest.mark.parametrize("name", CASES)
def test_agrees_with_numpy(run, name):
    function, oracle, *arrays = CASES[name]
    assert_allclose(run(function, *arrays), oracle(*arrays), atol=1e-12, strict=True)


def test_least_squares_fits_an_ill_conditioned_system():
    x = np.vander(np.linspace(0, 1, 40), 12)
    y = x @ np.ones((12, 1))
    assert_allclose(x @ eagerly(linalg.lstsq, x, y)[0], y, atol=1e-12)


@pytest.mark.parametrize("mode", ["use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"])
def test_equal_points_far_from_the_origin_have_distances_and_gradients(mode):
    x = paddle.to_tensor([[1000.0, 1000], [1000, 1000.5]], stop_gradient=False)
    distances = paddle.cdist(x, x, compute_mode=mode)
    distances.sum().backward()
    assert distances.tolist() == [[0, 0.5], [0.5, 0]]
    assert_allclose(x.grad.numpy(), [[0, -2], [0, 2]], atol=1e-6)


def test_float8_products():
    x = paddle.to_tensor([[1.0, -2], [0.5, 4]]).astype("float8_e4m3fn")
    bias = paddle.ones([2], "float16")
    out = linalg.fp8_fp8_half_gemm_fused(x, x, transpose_y=True, bias=bias, scale=2.0, act="relu")
    assert out.dtype == paddle.float16 and out.tolist() == [[11, 0], [0, 33.5]]


def test_transposes():
    x = paddle.to_tensor(TALL)
    assert linalg.matrix_transpose(x).tolist() == TALL.T.tolist()
    assert x.t_() is x and x.tolist() == TALL.T.tolist()


@pytest.mark.parametrize("run", [eagerly, statically])
@pytest.mark.parametrize(
    ("function", "array", "reason"),
    [
        (linalg.inv, np.ones((2, 2)), "inverse: `x` is singular"),
        (linalg.cholesky, -np.eye(2), "not positive definite"),
        (linalg.det, TALL, "must be square"),
        (linalg.svd, noise(3), "at least 2 axes"),
        (linalg.matrix_rank, np.full((2, 2), np.nan), "must be finite"),
        (lambda x: linalg.solve(x, x[:2]), noise(3, 3), "right-hand sides of 3 rows"),
        (lambda x: linalg.lu_unpack(x, paddle.full([3], 4, "int32")), noise(3, 3), "from 1 to 3"),
        (lambda x: linalg.matrix_norm(x, 3), TALL, "`p` is 3.0"),
        (lambda x: linalg.cov(x, fweights=x[0].abs()), TALL, "whole numbers"),
        (lambda x: paddle.cross(x, x), RIGHT, "size 3"),
        (paddle.bincount, np.array([1, -1]), "must not be negative"),
        (paddle.histogram, np.array([1, np.nan]), "must be finite"),
    ],
)
def test_refusals_name_their_cause(run, function, array, reason):
    with pytest.raises(ValueError, match=reason):
        run(function, array)
