import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle.optimizer import LBFGS


def problem(loss_of, start, **options):
    x = paddle.to_tensor(start, "float64", stop_gradient=False)
    optimizer = LBFGS(parameters=[x], **options)

    def closure():
        optimizer.clear_grad()
        loss = loss_of(x)
        loss.backward()
        return loss

    return x, optimizer, closure


def rosenbrock(x):
    return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


def test_the_line_search_follows_a_curved_valley():
    x, optimizer, closure = problem(rosenbrock, [-1.2, 1], max_iter=60, line_search_fn="strong_wolfe")
    assert float(optimizer.step(closure)) == pytest.approx(24.2)
    assert_allclose(x, [1, 1], atol=1e-4)


def test_the_line_search_backs_away_from_nan():
    options = {"learning_rate": 50.0, "max_iter": 50, "line_search_fn": "strong_wolfe"}
    x, optimizer, closure = problem(lambda x: (x - x.log()).sum(), [3.0], **options)
    optimizer.step(closure)
    assert_allclose(x, [1], atol=1e-3)


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_weight_decay_has_no_effect(search):
    with pytest.warns(UserWarning, match="weight_decay"):
        x, optimizer, closure = problem(
            lambda x: ((x - 3) ** 2).sum(), [0, 9], weight_decay=1.0, line_search_fn=search
        )
    optimizer.step(closure)
    assert_allclose(x, [3, 3], atol=1e-6)


def test_a_saved_state_resumes_exactly(tmp_path):
    x, optimizer, closure = problem(rosenbrock, [-1.2, 1], max_iter=4, history_size=2)
    optimizer.step(closure)
    paddle.save(optimizer.state_dict(), path := str(tmp_path / "state"))
    y, resumed, other = problem(rosenbrock, x.numpy(), max_iter=4, history_size=2)
    resumed.set_state_dict(paddle.load(path))
    optimizer.step(closure), resumed.step(other)
    np.testing.assert_array_equal(x, y)
    with pytest.raises(ValueError, match="there are 3"):
        problem(rosenbrock, [0, 0, 0])[1].set_state_dict(paddle.load(path))


def test_the_rate_is_an_attribute():
    x, optimizer, closure = problem(lambda x: (x**2).sum() / 2, [0.5], max_iter=1)
    optimizer.learning_rate /= 4
    optimizer.step(closure)
    assert_allclose(x, [0.375])
