"""Factors multiply back, and what does not depend on their free signs has right derivatives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import linalg
from paddlewheel.testing.derivatives import pullback, random_cotangents, slope

from engine.ops.sample import complex_noise, noise
from modes import eagerly, in_both_modes, with_unknown_sizes

SHAPES = [(2, 4, 3), (2, 2, 3), (0, 3, 3), (2, 0, 3), (3, 0)]


def adjoint(x):
    return x.mT.conj()


def hermitian(x):
    return x @ adjoint(x) + paddle.eye(3, dtype="float64")


def from_svd(x):
    u, values, vh = linalg.svd(x)
    return (u * values.unsqueeze(-2)) @ vh


def from_lu(x):
    p, lower, upper = linalg.lu_unpack(*linalg.lu(x))
    return p @ lower @ upper


def from_qr(x):
    return paddle.matmul(*linalg.qr(x))


def from_whole_qr(x):
    return paddle.matmul(*linalg.qr(x, "complete"))


@in_both_modes
@pytest.mark.parametrize("rebuild", [from_svd, from_lu, from_qr, from_whole_qr])
def test_factors_multiply_back(run, rebuild):
    for shape in SHAPES:
        x = complex_noise(*shape)
        assert_allclose(run(rebuild, x), x, atol=1e-12, strict=True)


@in_both_modes
def test_eigenvectors_are_only_scaled(run):
    x = noise(2, 4, 4)
    for matrix, decompose in ((x, linalg.eig), (x + x.mT, linalg.eigh), (x[:, :0, :0], linalg.eig)):
        values, vectors = run(decompose, matrix)
        assert_allclose(matrix @ vectors, vectors * values[:, None], atol=1e-12)
        assert_allclose(np.linalg.norm(vectors, axis=-2), 1)


def null_space(x):
    rest = linalg.svd(x, True)[2][..., 2:, :]
    return adjoint(rest) @ rest


def polar_factor(x):
    u, _, vh = linalg.svd(x)
    return u @ vh


SMOOTH = {
    "cholesky": ((2, 3, 3), lambda x: linalg.cholesky(hermitian(x))),
    "upper cholesky": ((3, 3), lambda x: linalg.cholesky(hermitian(x), upper=True)),
    "eigh": ((2, 3, 3), lambda x: linalg.eigh(hermitian(x), "U")[1].abs()),
    "eigvalsh": ((3, 3), lambda x: linalg.eigvalsh(hermitian(x))),
    "eig": ((3, 3), lambda x: linalg.eig(x)[1].abs()),
    "polar factor": ((2, 4, 3), polar_factor),
    "square polar factor": ((3, 3), polar_factor),
    "null space": ((2, 4), null_space),
    "wide lu": ((2, 2, 3), lambda x: linalg.lu(x)[0]),
    "tall lu": ((2, 3, 2), lambda x: linalg.lu(x)[0]),
    "wide qr": ((2, 2, 3), lambda x: linalg.qr(x, "r")),
    "tall qr": ((2, 3, 2), lambda x: linalg.qr(x)[0]),
    "hermitian pinv": ((3, 3), lambda x: linalg.pinv(hermitian(x), 0.3, hermitian=True)),
    "lstsq": ((4, 3), lambda x: linalg.lstsq(x[:, :2], x[:, 2:])[0]),
}


@pytest.mark.parametrize("make", [noise, complex_noise])
@pytest.mark.parametrize("name", SMOOTH)
def test_two_derivatives_agree_with_differences(name, make):
    shape, smooth = SMOOTH[name]
    x, direction = make(*shape), make(*shape, seed=1)

    def function(x):
        return [smooth(x)]

    for _ in range(2):
        cotangents = random_cotangents(function, [x])
        expected = slope(function, [x], cotangents, 0, 1e-6 * direction) / 1e-6
        function = pullback(function, cotangents, [0], create_graph=True)
        assert_allclose(np.vdot(eagerly(function, x)[0], direction).real, expected, 1e-5)


@pytest.mark.parametrize("rebuild", [from_svd, from_lu, from_qr])
@pytest.mark.parametrize("shape", [(2, 4, 3), (2, 2, 3)])
def test_gradients_need_no_sizes(rebuild, shape):
    def gradient(x):
        x.stop_gradient = False
        return paddle.static.gradients((rebuild(x) ** 2).sum() / 2, x)[0]

    assert_allclose(with_unknown_sizes(gradient, noise(*shape)), noise(*shape), atol=1e-12)


def test_repeated_values_matter_only_if_their_vectors_do():
    x = paddle.to_tensor(np.diag([1.0, 1, 3]), stop_gradient=False)
    vectors = linalg.eigh(x)[1]
    (of_last,) = paddle.grad(vectors[0, 2], x, retain_graph=True)
    assert_allclose(abs(of_last.numpy()), [[0, 0, 0.25], [0, 0, 0], [0.25, 0, 0]])
    assert not paddle.grad(vectors[:, 0].sum(), x)[0].isfinite().all()


def test_a_singular_matrix_spoils_only_its_own_log_determinant():
    x = paddle.to_tensor(np.stack([np.ones((2, 2)), 2 * np.eye(2)]), stop_gradient=False)
    signs, logs = linalg.slogdet(x)
    assert_allclose([signs.numpy(), logs.numpy()], [[0, 1], [-np.inf, np.log(4)]])
    assert_allclose(paddle.grad(logs[1], x)[0].numpy(), [np.zeros((2, 2)), np.eye(2) / 2])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["cholesky", "eigvals", "eigvalsh", "svdvals", "pinv", "cond"])
def test_a_matrix_that_is_not_finite_gives_nan(name, bad):
    x = np.stack([np.eye(3), np.eye(3)])
    x[0, 0, 0] = bad
    spoilt, sound = eagerly(getattr(linalg, name), x)
    assert np.isnan(spoilt).all() and np.isfinite(sound).all()


def test_low_rank_estimates_recover_a_matrix_of_low_rank():
    x = noise(2, 9, 2) @ noise(2, 2, 7)
    for decompose, expected in ((linalg.svd_lowrank, x), (linalg.pca_lowrank, x - x.mean(1, keepdims=True))):
        u, values, v = (factor.numpy() for factor in decompose(paddle.to_tensor(x), q=3))
        assert_allclose((u * values[:, None]) @ v.mT, expected, atol=1e-12)


def test_svd_writes_to_out():
    out = [paddle.empty([0]) for _ in range(3)]
    linalg.svd(paddle.to_tensor([[0.0, 2], [3, 0]]), out=out)
    assert out[1].tolist() == [3, 2]
