"""Optimizers over many steps, against their papers. The samples of their ops check single steps."""

import numpy as np
import pytest

import paddle
from paddle import incubate, optimizer


def path(make, gradients, dtype="float64"):
    """The values that a weight takes after starting at 1."""
    w = paddle.nn.Parameter(paddle.ones([1], dtype))
    stepper, values = make(parameters=[w]), []
    for gradient in gradients:
        w.grad = paddle.full([1], gradient, dtype)
        stepper.step()
        values.append(w.item())
    return values


@pytest.mark.parametrize(
    ("kind", "options", "gradients", "expected"),
    [
        (optimizer.Adagrad, {"epsilon": 0, "initial_accumulator_value": 16}, [3, 12], [0.4, 0.4 - 12 / 13]),
        (optimizer.Adadelta, {"epsilon": 1, "rho": 0.5}, [4, 0], [-1 / 3, -1 / 3]),
        (optimizer.Adamax, {"beta1": 0.5, "beta2": 0.5}, [4, 1], [0, -1]),
        (optimizer.Rprop, {"etas": (0.25, 2)}, [1, 9, -1, -1, -1], [0, -2, -2, -1.5, -0.5]),
        (optimizer.ASGD, {"batch_num": 2}, [2, 4, 8], [-1, -4, -10]),
        (optimizer.Lamb, {}, [-3, -3], [2, 4]),
        (optimizer.Lamb, {"exclude_from_weight_decay_fn": lambda w: True}, [-3, -3], [2, 3]),
        (optimizer.Lamb, {"lamb_weight_decay": 0, "always_adapt": True}, [-3, -3], [2, 4]),
    ],
)
def test_steps(kind, options, gradients, expected):
    found = path(lambda parameters: kind(1.0, parameters=parameters, **options), gradients)
    assert found == pytest.approx(expected, abs=1e-5)


def test_radam_starts_to_adapt_at_the_sixth_step_in_float32():
    steps = -np.diff([1, *path(lambda **given: optimizer.RAdam(1.0, **given), [2] * 6, "float32")])
    span = 1999 - 12 * 0.999**6 / (1 - 0.999**6)
    assert steps == pytest.approx(
        [2] * 5 + [((span - 4) * (span - 2) / span * 1999 / 1995 / 1997) ** 0.5], 1e-3
    )


def test_nadam_keeps_to_its_schedule_once_the_power_has_underflowed():
    w, t = paddle.nn.Parameter(paddle.zeros([1])), 3000
    stepper = optimizer.NAdam(1.0, parameters=[w])
    state = {
        "momentum_decay_pow": 0,
        "beta2_pow": 0.999 ** (t - 1),
        "mu_product": 0,
        "moment1": 0,
        "moment2": 0,
    }
    stepper.set_state_dict({f"{w.name}_{key}_0": np.full(1, x, "float32") for key, x in state.items()})
    w.grad = paddle.ones([1])
    stepper.step()
    mu, next_mu = (0.9 * (1 - 0.96 ** (0.004 * n) / 2) for n in (t, t + 1))
    assert -w.item() == pytest.approx((0.1 * next_mu + 1 - mu) / (0.001 / (1 - 0.999**t)) ** 0.5, 1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_look_ahead(dtype):
    def make(parameters):
        return incubate.LookAhead(optimizer.SGD(1.0, parameters, multi_precision=True), 0.5, 3)

    assert path(make, [1] * 7, dtype) == [0, -1, -1, -2, -3, -2.5, -3.5]


def test_model_average():
    w, means = paddle.nn.Parameter(paddle.zeros([1])), []
    average = incubate.ModelAverage(0.5, [w], 2, 4)
    for value in range(8):
        w.set_value(paddle.full([1], float(value)))
        average.step()
        with average.apply():
            means.append(w.item())
        assert w.item() == value
    assert means == [0, 0.5, 1, 2.5, 3, 3.5, 5, 5.5]
