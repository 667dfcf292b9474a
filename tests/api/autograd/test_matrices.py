import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle.autograd import hessian, jacobian
from paddle.incubate.autograd import Hessian, Jacobian, jvp, vjp

A, X = np.arange(6.0).reshape(3, 2), np.array([0.5, -2.0])
J = A * np.cos(X)


def leaf(array):
    return paddle.to_tensor(array, stop_gradient=False)


def function(x):
    return paddle.to_tensor(A) @ x.sin()


@pytest.mark.parametrize(
    "index", [np.s_[:], -1, np.s_[::-2, 1], np.s_[..., 0], np.s_[1, 0], np.s_[2:1], [2, 0]]
)
def test_a_jacobian_is_indexed_as_a_tensor(index):
    x = leaf(X)
    assert_allclose(jacobian(function(x), x)[index].numpy(), J[index], strict=True)


def test_rows_are_computed_once_and_on_demand():
    x, passes = leaf(X), []
    y = function(x)
    y.register_hook(passes.append)
    matrix = jacobian(y, x)
    assert (matrix.shape, len(passes)) == ([3, 2], 0)
    assert_allclose(matrix[1] + matrix[1, 0], J[1] + J[1, 0])
    assert len(passes) == 1
    assert_allclose(matrix + matrix, 2 * matrix.numpy())
    assert len(passes) == 3
    with pytest.raises(IndexError, match="no row 3"):
        matrix[3]


def test_scalars_batches_and_sequences():
    x, z, batch = leaf(X), leaf(np.array(3.0)), leaf(A)
    (xx, xz), (zx, zz) = hessian((x * x).sum() * z, [x, z])
    for found, expected in ((xx, 6 * np.eye(2)), (xz, 2 * X), (zx, 2 * X), (zz, 0.0)):
        assert_allclose(found[...].numpy(), expected, strict=True)
    assert_allclose(jacobian((batch**2).sum(1), batch, 0)[:].numpy(), 2 * A[:, None], strict=True)
    assert_allclose(hessian((batch**3).sum(1), batch, 0)[:, 1], 6 * A * [0, 1])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: jacobian(x, x),
        lambda x: jacobian(x, x, 1),
        lambda x: jacobian(x[:2], x, 0),
        lambda x: hessian(x, x, 0),
    ],
)
def test_wrong_shapes_are_refused(call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call(leaf(A))


@pytest.mark.parametrize("mode", [lambda f: f, lambda f: paddle.jit.to_static(f, full_graph=True)])
def test_products_and_matrices_of_a_function(mode):
    u, v = paddle.to_tensor(A[:, 0]), paddle.to_tensor(A[1])
    weights = paddle.to_tensor(A)

    def everything(x):
        def f(x):
            return weights @ x.sin()

        second = Hessian(lambda a, b: (a * b * b).sum(), [x, x])
        return vjp(f, x, u)[1], jvp(f, x, v)[1], Jacobian(f, x)[:], second[2:]

    expected = A[:, 0] @ J, J @ A[1], J, np.hstack([np.diag(2 * X)] * 2)
    for found, wanted in zip(mode(everything)(paddle.to_tensor(X)), expected, strict=True):
        assert_allclose(found, wanted)


def test_a_product_can_be_differentiated():
    x = leaf(X)
    assert_allclose(paddle.grad(jvp(paddle.sin, x)[1], x)[0], -np.sin(X))
    with pytest.raises(RuntimeError, match="must have shapes"):
        vjp(function, x, x)
