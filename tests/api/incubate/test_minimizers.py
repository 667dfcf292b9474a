"""BFGS, L-BFGS and LARS."""

import numpy as np
import pytest

import paddle
from paddle.incubate.optimizer import LarsMomentumOptimizer
from paddle.incubate.optimizer.functional import minimize_bfgs, minimize_lbfgs

from modes import converted, eagerly, statically

START = np.array([-1.2, 1.0])


def rosenbrock(x):
    return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2


@pytest.mark.parametrize(
    ("run", "minimize"), [(eagerly, minimize_bfgs), (statically, minimize_lbfgs), (converted, minimize_bfgs)]
)
def test_rosenbrock(run, minimize):
    converged, calls, position, value, gradient, *_ = run(
        lambda x: minimize(rosenbrock, x, dtype="float64"), START
    )
    assert converged.tolist() == [True] and 20 < calls[0] < 100 and value < 1e-12
    np.testing.assert_allclose([position, gradient], [[1, 1], [0, 0]], atol=1e-6)


def test_a_full_history_takes_the_steps_of_bfgs():
    start, estimate = paddle.to_tensor(START), paddle.to_tensor([[0.1, 0.02], [0.02, 0.2]], "float64")
    options = {"max_iters": 5, "initial_inverse_hessian_estimate": estimate, "dtype": "float64"}
    full = minimize_bfgs(rosenbrock, start, **options)
    assert not full[0] and start.tolist() == START.tolist()
    np.testing.assert_allclose(minimize_lbfgs(rosenbrock, start, **options)[2], full[2], rtol=1e-8)
    assert not np.allclose(minimize_lbfgs(rosenbrock, start, 1, **options)[2], full[2], rtol=1e-8)


def test_a_step_out_of_the_domain_is_shortened():
    found = minimize_bfgs(lambda x: (10 * x - x.log()).sum(), paddle.ones([1]))
    np.testing.assert_allclose(found[2], [0.1], rtol=1e-3)


def test_bad_arguments():
    x = paddle.ones([2])
    with pytest.raises(ValueError, match="`dtype` is float64"):
        minimize_bfgs(rosenbrock, x, dtype="float64")
    with pytest.raises(AssertionError, match="positive definite"):
        minimize_bfgs(rosenbrock, x, initial_inverse_hessian_estimate=-paddle.eye(2))
    with pytest.raises(ValueError, match="one element"):
        minimize_lbfgs(paddle.exp, x)


@pytest.mark.parametrize(
    ("excluded", "ratio", "decay"), [([], 0.5 * 5 / (26 + 0.2 * 5 + 1), 0.2), (["w_"], 1, 0)]
)
def test_lars(excluded, ratio, decay):
    weight = paddle.create_parameter(
        [2], "float32", default_initializer=paddle.nn.initializer.Assign([3.0, 4])
    )
    optimizer = LarsMomentumOptimizer(
        0.1, 0.9, 0.5, 0.2, [weight], exclude_from_weight_decay=excluded, epsilon=1, rescale_grad=2
    )
    (weight * paddle.to_tensor([5.0, 12])).sum().backward()
    optimizer.step()
    velocity = 0.1 * ratio * (np.array([10, 24]) + decay * np.array([3, 4]))
    np.testing.assert_allclose(weight, [3, 4] - velocity, rtol=1e-6)
    np.testing.assert_allclose(optimizer.state_dict()[f"{weight.name}_velocity_0"], velocity, rtol=1e-6)
