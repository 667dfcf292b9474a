import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import static

X = np.array([0.5, -1, 2])


def variable(name, shape):
    x = static.data(name, shape, "float64")
    x.stop_gradient = False
    return x


def test_gradients_of_any_order(run):
    x = variable("x", [None])
    derivatives = [x * x * x * x]
    for _ in range(3):
        derivatives += static.gradients(derivatives[-1], x)
    assert_allclose(run(derivatives, x=X), [X**4, 4 * X**3, 12 * X**2, 24 * X])


def test_weights_barriers_and_missing_gradients(run):
    x, unused, frozen = variable("x", [3]), variable("u", [3]), static.data("f", [3], "float64")
    square = x * x
    y = square * frozen + x
    weighted, *missing = static.gradients([y, x], [x, unused, frozen], [frozen, None])
    (blocked,) = static.gradients(y, "x", no_grad_set={square})
    assert missing == [None, None]
    assert_allclose(run([weighted, blocked], x=X, f=X), [(2 * X * X + 1) * X + 1, np.ones(3)])
    with pytest.raises(ValueError, match="its gradient is float32"):
        static.gradients(y, x, paddle.ones([3]))


@pytest.mark.parametrize(("left", "right"), [(3, 3), (1, 3), (3, 1), (1, 0)])
def test_two_unknown_sizes_broadcast(run, left, right):
    a, b = variable("a", [None]), variable("b", [None])
    product = a * b
    first, second = X[:left], X[:right] + 3
    out, by_a, by_b = run([product, static.gradients(product, [a, b])], a=first, b=second)
    wide_a, wide_b = np.broadcast_arrays(first, second)
    assert_allclose(out, first * second)
    assert_allclose(by_a, wide_b.sum(keepdims=True) if left == 1 else wide_b, strict=True)
    assert_allclose(by_b, wide_a.sum(keepdims=True) if right == 1 else wide_a, strict=True)


def test_unknown_sizes_that_do_not_broadcast(run):
    with pytest.raises(ValueError, match="do not broadcast"):
        run([variable("a", [None]) * variable("b", [None])], a=X, b=X[:2])


def test_gradient_through_a_write_to_a_slice(run):
    x = variable("x", [None])
    y = x * 1
    y[1:] = y[1:] * x[:1]
    assert_allclose(run(static.gradients(y, x), x=X)[0], [1 + X[1] + X[2], X[0], X[0]])


def test_append_backward_pairs_trainable_parameters(main, run):
    weight, frozen, _unused = (static.create_parameter([3], "float64") for _ in range(3))
    frozen.stop_gradient = True
    loss = (weight * static.data("x", [3], "float64") + frozen).sum()
    forward_ops = main.num_ops()
    ((parameter, gradient),) = static.append_backward(loss)
    assert parameter is weight and main.clone(for_test=True).num_ops() == forward_ops
    assert_allclose(run([gradient], x=X)[0], X)
    assert static.append_backward(loss, no_grad_set={weight.name}) == []
