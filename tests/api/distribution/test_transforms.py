import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import paddle
from paddle import distribution as D


def tensor(x):
    return paddle.to_tensor(x, "float64")


AFFINE = D.AffineTransform(tensor(1), tensor(-2))
INJECTIVE = [
    AFFINE,
    D.ExpTransform(),
    D.PowerTransform(tensor([2, -0.5, 1])),
    D.SigmoidTransform(),
    D.TanhTransform(),
    D.StickBreakingTransform(),
    D.ReshapeTransform([2, 3], [6]),
    D.IndependentTransform(AFFINE, 2),
    D.ChainTransform([AFFINE, D.ReshapeTransform([3], [3, 1]), D.StickBreakingTransform()]),
    D.StackTransform([AFFINE, D.ExpTransform(), D.TanhTransform()], -1),
    D.StackTransform([D.StickBreakingTransform()] * 2, -2),
]


@pytest.mark.parametrize("transform", INJECTIVE, ids=lambda t: type(t).__name__)
def test_inverse_shapes_and_jacobian(transform):
    x = paddle.to_tensor([[0.2, 1.5, 0.7], [0.9, 0.1, 2]], "float64", stop_gradient=False)
    y = transform(x)
    assert_allclose(transform.inverse(y).numpy(), x.numpy())
    assert list(transform.forward_shape(x.shape)) == y.shape
    assert list(transform.inverse_shape(y.shape)) == x.shape
    assert transform._codomain.constraint(y).all()
    free = y if y.size == x.size else y[..., :-1]  # the last share follows from the others
    jacobian = [paddle.grad(each, x, retain_graph=True)[0].numpy().ravel() for each in free.flatten()]
    batch = x.shape[: 2 - transform._domain.event_rank]
    forward = transform.forward_log_det_jacobian(x).numpy()
    assert_allclose(np.broadcast_to(forward, batch).sum(), np.linalg.slogdet(jacobian)[1])
    assert_allclose(transform.inverse_log_det_jacobian(y).numpy(), -forward, atol=1e-12)


def test_jacobians_hold_where_the_map_saturates():
    far = paddle.to_tensor([-200.0, 200])
    assert_allclose(D.SigmoidTransform().forward_log_det_jacobian(far), -200)
    assert_allclose(D.TanhTransform().forward_log_det_jacobian(far), np.log(4) - 400)


def test_maps_that_are_not_injective():
    assert [x.item() for x in D.AbsTransform().inverse(D.AbsTransform()(tensor(-2)))] == [-2, 2]
    softmax = D.SoftmaxTransform()
    assert_allclose(softmax(softmax.inverse(tensor([0.2, 0.8]))), [0.2, 0.8])
    with pytest.raises(NotImplementedError, match="injective"):
        softmax.forward_log_det_jacobian(tensor([1, 2]))


def test_a_constant_jacobian_counts_for_each_element_of_an_event():
    shifted = AFFINE(D.Independent(D.Normal(np.zeros(3), 1), 1))
    assert (shifted.batch_shape, shifted.event_shape) == ((), (3,))
    assert_allclose(shifted.log_prob(tensor([0, 1, 4])), stats.norm(1, 2).logpdf([0, 1, 4]).sum())


def test_a_transform_can_turn_batch_axes_into_events():
    shares = D.StickBreakingTransform()(D.Normal(np.zeros((1, 1)), 1))
    assert (shares.batch_shape, shares.event_shape) == ((1,), (2,))
    first = (np.arange(1000) + 0.5) / 1000
    assert_allclose(shares.prob(tensor(np.stack([first, 1 - first], -1))).mean(), 1, 1e-6)


def test_members_that_a_transform_adds_are_drawn_independently():
    paddle.seed(0)
    wide = D.AffineTransform(tensor([0, 10, 20]), tensor(1))(D.Normal(np.array([[0.0], [5]]), 1))
    x = wide.sample([2000]).numpy()
    assert_allclose(x.mean(0), [[0, 10, 20], [5, 15, 25]], atol=0.1)
    assert_allclose(np.cov(x.reshape(-1, 6).T), np.eye(6), atol=0.1)
